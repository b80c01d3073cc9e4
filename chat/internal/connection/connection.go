// Package connection keeps people's accounts at the tool servers that use OAuth: it connects them, and hands out their tokens.
//
// Guarantees:
//   - A grant is stored encrypted, and opens only for its own tenant, person, server and address.
//   - A refresh token is spent by one node at a time, and its successor is stored before any new token is used.
//   - A node that cannot store the successor keeps it and goes on trying. It does not spend the old token again.
//   - Every token is read from the database, so a disconnection holds at once on every node.
//   - A link works once and for ten minutes. If its person is a user, it works only with their session.
//   - A person's account serves a channel only if they have connected it by a link that was asked for there.
//   - A sign-in counts only in the browser that began it, so nobody can be led to finish another's.
package connection

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"slices"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/mcpauth"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// revokeTimeout is short, because the answer to a disconnection waits for it.
const revokeTimeout = 3 * time.Second

// Service connects and disconnects accounts. It is safe for concurrent use, and its callers check a token's scopes.
type Service struct {
	Config config.Config
	Store  *store.Store
	Bus    *bus.Bus
	Audit  *auth.Audit
	Vault  *Vault
	Logger *slog.Logger
}

// State is how an account stands.
type State string

// The states. An account that is limited works, but the server has asked for more than it allows. One that has expired works no more.
const (
	Disconnected State = "disconnected"
	Connected    State = "connected"
	Limited      State = "limited"
	Expired      State = "expired"
)

// Connection is a tool server that uses OAuth, and the account that someone has there.
type Connection struct {
	Server string
	Shared bool
	State  State
	// ConnectedAt is zero while it is Disconnected.
	ConnectedAt time.Time
}

// List returns the connections that the sender may change: their own, and for an admin the shared ones too.
func (s *Service) List(ctx context.Context, sender people.Sender) (list []Connection, err error) {
	for _, entry := range s.Config.Tools() {
		if entry.OAuth == "" || (entry.OAuth == config.OAuthShared && !sender.IsGatewayAdmin()) {
			continue
		}
		c := Connection{Server: entry.Name, Shared: entry.OAuth == config.OAuthShared, State: Disconnected}
		account, found, err := s.accountOf(ctx, sender, entry)
		if found {
			c.ConnectedAt = account.CreatedAt
			c.State, err = s.Vault.stateOf(entry, account)
		}
		if err != nil {
			return nil, err
		}
		list = append(list, c)
	}
	return list, nil
}

// accountOf finds the account that serves the sender where they are writing.
func (s *Service) accountOf(ctx context.Context, sender people.Sender, entry config.Tool) (account store.ToolAccount, found bool, err error) {
	account, err = s.Store.ToolAccount(ctx, keyOf(entry, sender.Tenant, sender.Person))
	if store.IsNotFound(err) {
		return account, false, nil
	}
	return account, err == nil && (sender.Origin == nil || servesChannel(account, sender.Origin.Route.ChannelName)), err
}

func keyOf(entry config.Tool, tenant, person string) store.ToolAccountKey {
	if entry.OAuth == config.OAuthShared {
		person = ""
	}
	return store.ToolAccountKey{Tenant: tenant, Person: person, Server: entry.Name}
}

func (s *Service) entry(name string) (config.Tool, error) {
	entries := s.Config.Tools()
	i := slices.IndexFunc(entries, func(entry config.Tool) bool { return entry.Name == name && entry.OAuth != "" })
	if i < 0 {
		return config.Tool{}, wire.Errorf(wire.CodeNotFound, "no tool server of that name takes an account")
	}
	return entries[i], nil
}

// entryFor returns a server whose connection the sender may change.
func (s *Service) entryFor(sender people.Sender, name string) (config.Tool, error) {
	entry, err := s.entry(name)
	if entry.OAuth == config.OAuthShared && !sender.IsGatewayAdmin() {
		return entry, errNeedsAdmin
	}
	return entry, err
}

var errNeedsAdmin = wire.Errorf(wire.CodeForbidden, "everyone shares that account, so only an admin may change it")

// Link is an address at which one person can connect one account. Only its digest is stored, so it cannot be shown again.
type Link struct {
	URL string
	// For names its person.
	For       string
	Shared    bool
	ExpiresAt time.Time
}

// PlanLink returns a new link, and the change that makes it work. That change ends the sender's earlier link for the server.
func (s *Service) PlanLink(sender people.Sender, server string) (Link, store.ToolChange, error) {
	entry, err := s.entryFor(sender, server)
	if err != nil {
		return Link{}, store.ToolChange{}, err
	}
	token := rand.Text()
	row := store.ToolLink{
		Digest: auth.Digest(token), Tenant: sender.Tenant, Person: sender.Person, Name: sender.Person,
		Server: entry.Name, Shared: entry.OAuth == config.OAuthShared,
	}
	if sender.Origin != nil {
		row.Channel = sender.Origin.Route.ChannelName
	}
	if sender.User != nil {
		row.UserID = sender.User.UserID
		row.Name = cmp.Or(sender.User.Email, row.Name)
	}
	// A fragment is sent to no server, so neither a proxy's log nor a chat's preview of the link gets the token.
	link := Link{URL: s.Config.Server().BaseURL() + "/#/connect/" + token, For: row.Name, Shared: row.Shared, ExpiresAt: time.Now().Add(store.ToolLinkTTL)}
	return link, store.ToolChange{Issue: &row}, nil
}

// Disconnection is one that has been checked but not stored.
type Disconnection struct {
	Change store.ToolChange
	Audit  *store.AuditEntry
	// AfterCommit must be called once the change is stored. It asks the server to end the grant, and only logs a failure.
	AfterCommit func()
}

// PlanDisconnect refuses if there is no such account.
func (s *Service) PlanDisconnect(ctx context.Context, sender people.Sender, server string) (Disconnection, error) {
	entry, err := s.entryFor(sender, server)
	if err != nil {
		return Disconnection{}, err
	}
	account, found, err := s.accountOf(ctx, sender, entry)
	if err == nil && !found {
		return Disconnection{}, wire.Errorf(wire.CodeNotFound, "no account is connected to %s", entry.Name)
	}
	if err != nil {
		return Disconnection{}, err
	}
	return Disconnection{
		Change: store.ToolChange{Disconnect: &account.ToolAccountKey}, Audit: new(auditEntry(sender.Subject(), "connection.revoke", entry)),
		AfterCommit: func() { s.revoke(ctx, entry, account) },
	}, nil
}

func (s *Service) revoke(ctx context.Context, entry config.Tool, account store.ToolAccount) {
	grant, err := s.Vault.grantOf(entry, account)
	if err != nil {
		// It has ended already, or cannot be read.
		return
	}
	revokeGrant(ctx, s.Logger.With("server", entry.Name), grant)
}

// revokeGrant only logs a failure, since the grant is deleted here already.
func revokeGrant(ctx context.Context, logger *slog.Logger, grant mcpauth.Grant) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), revokeTimeout)
	defer cancel()
	if err := grant.Revoke(ctx); err != nil {
		logger.Warn("a grant was deleted here, but its server did not revoke it", "event", "connection.unrevoked", "error", err)
	}
}

// auditEntry goes in a bucket, since people may connect as often as they like.
func auditEntry(who auth.Subject, action string, entry config.Tool) store.AuditEntry {
	e := who.Entry(action, entry.Name)
	e.Detail = string(entry.OAuth)
	e.Bucket = "connections:" + e.UserID
	return e
}
