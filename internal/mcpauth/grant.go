package mcpauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	offlineScope = "offline_access"
	// refreshMargin is how long before its expiry a token is renewed, unless that is over a quarter of its life.
	refreshMargin = time.Minute
)

// The refusals of the token endpoint that no later try can mend.
var (
	ErrGrantEnded    = errors.New("the authorization server has ended the grant")
	ErrClientUnknown = fmt.Errorf("%w, and does not accept the client", ErrGrantEnded)
)

// ErrRefused is wrapped by a refusal of the token endpoint that gives no known reason. Many servers say so that a grant has ended.
var ErrRefused = errors.New("the request for a token was refused")

// ScopesToAsk joins lists of scopes, and adds the one that brings a refresh token.
func (a Authority) ScopesToAsk(lists ...[]string) []string {
	scopes := slices.Concat(lists...)
	// On its own, it would take the place of the server's default scopes.
	if a.HasOfflineScope && len(scopes) > 0 {
		scopes = append(scopes, offlineScope)
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// SignIn is an authorization that has been begun. It holds secrets.
type SignIn struct {
	Authority   Authority `json:"authority"`
	Client      Client    `json:"client"`
	RedirectURL string    `json:"redirectUrl"`
	Scopes      []string  `json:"scopes"`
	Verifier    string    `json:"verifier"`
}

// NewSignIn makes no request.
func NewSignIn(a Authority, client Client, redirectURL string, scopes []string) SignIn {
	return SignIn{Authority: a, Client: client, RedirectURL: redirectURL, Scopes: scopes, Verifier: oauth2.GenerateVerifier()}
}

func (s SignIn) config() *oauth2.Config {
	return &oauth2.Config{
		ClientID: s.Client.ID, ClientSecret: s.Client.Secret, RedirectURL: s.RedirectURL, Scopes: s.Scopes,
		Endpoint: oauth2.Endpoint{AuthURL: s.Authority.AuthorizationURL, TokenURL: s.Authority.TokenURL, AuthStyle: s.Client.authStyle()},
	}
}

// URL is where the person's browser goes.
func (s SignIn) URL(state string) string {
	return s.config().AuthCodeURL(state, oauth2.S256ChallengeOption(s.Verifier), oauth2.SetAuthURLParam("resource", s.Authority.Resource))
}

// Finish trades the code with which the browser came back. issuer is that request's iss, and may be empty.
func (s SignIn) Finish(ctx context.Context, code, issuer string) (Grant, error) {
	if (issuer != "" || s.Authority.NamesItself) && issuer != s.Authority.Issuer {
		return Grant{}, fmt.Errorf("the code is not from the authorization server %s", s.Authority.Issuer)
	}
	grant := Grant{Authority: s.Authority, Client: s.Client, Scopes: s.Scopes}
	token, err := s.config().Exchange(grant.withClient(ctx), code, oauth2.VerifierOption(s.Verifier), oauth2.SetAuthURLParam("resource", s.Authority.Resource))
	return grant.with(token, err)
}

// Grant is a person's leave to use a server, with all that is needed to renew it. It holds secrets.
type Grant struct {
	Authority    Authority `json:"authority"`
	Client       Client    `json:"client"`
	Scopes       []string  `json:"scopes"`
	AccessToken  string    `json:"accessToken"`
	RefreshToken string    `json:"refreshToken,omitempty"`
	// These are zero for an access token that states no expiry.
	RefreshAt time.Time `json:"refreshAt,omitzero"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// Due reports whether it is time to renew the access token.
func (g Grant) Due() bool { return !g.RefreshAt.IsZero() && time.Now().After(g.RefreshAt) }

// Expired reports whether the access token's time is up.
func (g Grant) Expired() bool { return !g.ExpiresAt.IsZero() && time.Now().After(g.ExpiresAt) }

func (g Grant) withClient(ctx context.Context) context.Context {
	return context.WithValue(ctx, oauth2.HTTPClient, guardFor(g.Authority.Resource).client())
}

// with returns the grant as the token endpoint's answer leaves it.
func (g Grant) with(token *oauth2.Token, err error) (Grant, error) {
	if err != nil {
		return Grant{}, explain(err)
	}
	g.AccessToken = token.AccessToken
	g.RefreshToken = token.RefreshToken
	g.ExpiresAt = token.Expiry
	g.RefreshAt = token.Expiry
	if !token.Expiry.IsZero() {
		g.RefreshAt = token.Expiry.Add(-min(refreshMargin, time.Until(token.Expiry)/4))
	}
	return g, nil
}

// explain leaves out the body of a refusal, which may repeat what was sent.
func explain(err error) error {
	refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
	if !refused {
		return err
	}
	status := refusal.Response.StatusCode
	err = fmt.Errorf("the token endpoint answered HTTP %d, with the error %.64q", status, refusal.ErrorCode)
	switch refusal.ErrorCode {
	case "invalid_grant", "invalid_token", "bad_refresh_token", "invalid_refresh_token":
		return ErrGrantEnded
	case "invalid_client", "unauthorized_client":
		return ErrClientUnknown
	case "temporarily_unavailable", "server_error", "slow_down":
		return err
	}
	switch status {
	case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	return err
}

// Refresh renews the access token. The refresh token may work only once, so the result must replace the grant.
func (g Grant) Refresh(ctx context.Context) (Grant, error) {
	// Only this package of oauth2 can add the resource. It lets the grant's type be replaced, and keeps a refresh token that is not rotated.
	request := clientcredentials.Config{
		ClientID: g.Client.ID, ClientSecret: g.Client.Secret, TokenURL: g.Authority.TokenURL, AuthStyle: g.Client.authStyle(),
		EndpointParams: url.Values{"grant_type": {"refresh_token"}, "refresh_token": {g.RefreshToken}, "resource": {g.Authority.Resource}},
	}
	return g.with(request.Token(g.withClient(ctx)))
}

// Revoke asks the authorization server to end the grant, as in RFC 7009. It does nothing if the server has no way to.
func (g Grant) Revoke(ctx context.Context) error {
	if g.Authority.RevocationURL == "" {
		return nil
	}
	form := url.Values{"token": {g.RefreshToken}}
	if g.RefreshToken == "" {
		form.Set("token", g.AccessToken)
	}
	inHeader := g.Client.authStyle() == oauth2.AuthStyleInHeader
	if !inHeader {
		form.Set("client_id", g.Client.ID)
	}
	if !inHeader && g.Client.Secret != "" {
		form.Set("client_secret", g.Client.Secret)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, g.Authority.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if inHeader {
		req.SetBasicAuth(url.QueryEscape(g.Client.ID), url.QueryEscape(g.Client.Secret))
	}
	response, err := guardFor(g.Authority.Resource).client().Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the revocation endpoint answered HTTP %d", response.StatusCode)
	}
	return nil
}
