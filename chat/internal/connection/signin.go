package connection

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/mcpauth"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	// CallbackPath is where an authorization server sends the browser back to.
	CallbackPath    = "/api/connect/callback"
	startsPerMinute = 10
	startTimeout    = 30 * time.Second
)

var (
	errSpent        = wire.Errorf(wire.CodeNotFound, "this link is used, expired or wrong: ask for a new one")
	errOtherBrowser = wire.Errorf(wire.CodeForbidden, "this sign-in began in another browser, or cookies are off: ask for a new link, and stay in one browser")
)

// Browser is who makes a request in the course of a sign-in.
type Browser struct {
	// User is the one whose session it has, or nil.
	User *auth.Principal
	// Mark is what Start gave it to keep, if anything.
	Mark string
}

// Invitation is what a link is for.
type Invitation struct {
	Server, For string
	Shared      bool
	// Channel is the one on which the account will work too, if any.
	Channel string
	// UserID is whose session the link needs. It is empty for a guest.
	UserID    wire.UserID
	ExpiresAt time.Time
}

func invitationOf(link store.ToolLink) Invitation {
	return Invitation{Server: link.Server, For: link.Name, Shared: link.Shared, Channel: link.Channel, UserID: link.UserID, ExpiresAt: link.ExpiresAt}
}

// pending is what is sealed in a link that has started.
type pending struct {
	SignIn mcpauth.SignIn `json:"signIn"`
	Mark   string         `json:"mark"`
}

// Describe says what a link's token is for, and does not spend it.
func (s *Service) Describe(ctx context.Context, token string) (Invitation, error) {
	link, _, err := s.find(ctx, token, store.ToolLinkIssued)
	return invitationOf(link), err
}

// find refuses a link that was issued before its server's entry changed its kind of account.
func (s *Service) find(ctx context.Context, token string, stage store.ToolLinkStage) (store.ToolLink, config.Tool, error) {
	link, err := s.Store.ToolLink(ctx, auth.Digest(token), stage)
	if err != nil {
		return link, config.Tool{}, explainSpent(err)
	}
	entry, err := s.entry(link.Server)
	if err != nil || link.Shared != (entry.OAuth == config.OAuthShared) {
		return link, entry, errSpent
	}
	return link, entry, nil
}

func explainSpent(err error) error {
	if store.IsNotFound(err) {
		return errSpent
	}
	return err
}

func (b Browser) mayUse(link store.ToolLink) error {
	switch {
	case link.UserID == "":
		return nil
	case b.User == nil:
		return wire.Errorf(wire.CodeUnauthorized, "this link is for %s, who must be signed in", link.Name)
	case b.User.UserID != link.UserID:
		return wire.Errorf(wire.CodeForbidden, "this link is for %s, and you are signed in as someone else", link.Name)
	case link.Shared && b.User.Require(auth.ScopeAdmin) != nil:
		return errNeedsAdmin
	}
	return nil
}

// Start spends a link. It returns where the browser must go to sign in, and a mark that it must show to Finish.
// A refusal leaves the link as it was.
func (s *Service) Start(ctx context.Context, token string, browser Browser) (signInURL, mark string, err error) {
	link, entry, err := s.find(ctx, token, store.ToolLinkIssued)
	if err != nil {
		return "", "", err
	}
	if err := browser.mayUse(link); err != nil {
		return "", "", err
	}
	if !s.Bus.Allow(ctx, text.JoinKey("connect", link.Tenant, link.Person), startsPerMinute) {
		return "", "", wire.Errorf(wire.CodeRateLimited, "too many tries to connect: wait a minute")
	}
	signIn, err := s.prepare(ctx, entry, link.AccountKey())
	if err != nil {
		return "", "", s.failure(entry, "could not begin a sign-in", err)
	}
	state := rand.Text()
	p := pending{SignIn: signIn, Mark: rand.Text()}
	sealed, err := s.Vault.seal(p, signInPurpose, entry, link.AccountKey())
	if err != nil {
		return "", "", err
	}
	if err := s.Store.AdvanceToolLink(ctx, link, store.ToolLink{Digest: auth.Digest(state), Stage: store.ToolLinkStarted, Sealed: sealed}); err != nil {
		return "", "", explainSpent(err)
	}
	return signIn.URL(state), p.Mark, nil
}

func (s *Service) prepare(ctx context.Context, entry config.Tool, key store.ToolAccountKey) (mcpauth.SignIn, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	authority, err := mcpauth.Discover(ctx, entry.URL, entry.Headers)
	if err != nil {
		return mcpauth.SignIn{}, err
	}
	scopes := entry.Scopes
	if scopes == nil {
		earlier, err := s.Vault.scopesOf(ctx, entry, key)
		if err != nil {
			return mcpauth.SignIn{}, err
		}
		scopes = append(earlier, authority.Scopes...)
	}
	scopes = authority.ScopesToAsk(scopes)
	redirectURL := s.Config.Server().BaseURL() + CallbackPath
	client, err := s.Vault.clients.get(ctx, entry, authority, redirectURL, scopes)
	return mcpauth.NewSignIn(authority, client, redirectURL, scopes), err
}

// failure logs the cause, which is for an operator, and words the refusal.
func (s *Service) failure(entry config.Tool, what string, cause error) error {
	s.Logger.Warn(what, "event", "connection.failed", "server", entry.Name, "error", cause)
	return wire.Errorf(wire.CodeUnavailable, "the gateway %s at %s: try again, or ask an admin to look at its log and run parley doctor", what, entry.Name)
}

// Answer is what an authorization server sends back with the browser.
type Answer struct{ State, Code, Issuer, Error string }

// Finish stores the account of a sign-in that Start began. The answer works once, unless it comes from the wrong browser.
func (s *Service) Finish(ctx context.Context, answer Answer, browser Browser) (Invitation, error) {
	link, entry, err := s.find(ctx, answer.State, store.ToolLinkStarted)
	if err != nil {
		return Invitation{}, err
	}
	var p pending
	if s.Vault.open(link.Sealed, &p, signInPurpose, entry, link.AccountKey()) != nil {
		return Invitation{}, errSpent
	}
	if !auth.SameSecret(p.Mark, browser.Mark) {
		return Invitation{}, errOtherBrowser
	}
	if err := browser.mayUse(link); err != nil {
		return Invitation{}, err
	}
	// The code works once, so from here on a browser that leaves must not lose it.
	ctx = context.WithoutCancel(ctx)
	if err := s.Store.AdvanceToolLink(ctx, link, store.ToolLink{Digest: link.Digest, Stage: store.ToolLinkReturned}); err != nil {
		return Invitation{}, explainSpent(err)
	}
	if answer.Error != "" || answer.Code == "" {
		return Invitation{}, wire.Errorf(wire.CodeInvalidRequest, "%s did not allow the connection (%.64q)", entry.Name, answer.Error)
	}
	if err := s.redeem(ctx, link, entry, p.SignIn, answer); err != nil {
		return Invitation{}, err
	}
	record := auditEntry(auth.Subject{Tenant: link.Tenant}, "connection.create", entry)
	record.Actor = link.Name
	record.UserID = string(link.UserID)
	record.Bucket += record.UserID
	s.Audit.Record(ctx, record)
	return invitationOf(link), nil
}

func (s *Service) redeem(ctx context.Context, link store.ToolLink, entry config.Tool, signIn mcpauth.SignIn, answer Answer) error {
	grant, err := signIn.Finish(ctx, answer.Code, answer.Issuer)
	if errors.Is(err, mcpauth.ErrClientUnknown) {
		s.Vault.clients.forget(signIn.Client)
	}
	if err != nil {
		return s.failure(entry, "could not finish the sign-in", err)
	}
	sealed, err := s.Vault.seal(grant, grantPurpose, entry, link.AccountKey())
	if err != nil {
		return err
	}
	return explainSpent(s.Store.CompleteToolLink(ctx, link, sealed))
}
