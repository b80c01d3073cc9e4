package mcpauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// The ways in which a client proves itself at the token endpoint.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
)

// ErrNoRegistration says that a client must be made by hand at the authorization server.
var ErrNoRegistration = errors.New("the authorization server does not register clients by itself")

// Client is the gateway, as an authorization server knows it.
type Client struct {
	ID         string `json:"id"`
	Secret     string `json:"secret,omitempty"`
	AuthMethod string `json:"authMethod"`
}

func (c Client) authStyle() oauth2.AuthStyle {
	if c.Secret != "" && c.AuthMethod != authPost {
		return oauth2.AuthStyleInHeader
	}
	return oauth2.AuthStyleInParams
}

// firstOffered returns the first of the methods that the server has, or else RFC 8414's default.
func (a Authority) firstOffered(methods ...string) string {
	for _, method := range methods {
		if slices.Contains(a.AuthMethods, method) {
			return method
		}
	}
	return authBasic
}

// KnownClient is a client that was made by hand. Its secret may be empty.
func (a Authority) KnownClient(id, secret string) Client {
	return Client{ID: id, Secret: secret, AuthMethod: a.firstOffered(authPost, authBasic)}
}

// Register makes a client, as in RFC 7591. It asks for one with no secret if it may, since a secret can expire before the grants do.
func (a Authority) Register(ctx context.Context, redirectURL string, scopes []string) (Client, error) {
	if a.RegistrationURL == "" {
		return Client{}, ErrNoRegistration
	}
	asked := &oauthex.ClientRegistrationMetadata{
		ClientName: "Parley", RedirectURIs: []string{redirectURL}, ApplicationType: "web",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
		TokenEndpointAuthMethod: a.firstOffered(authNone, authPost, authBasic), Scope: strings.Join(scopes, " "),
	}
	if guardFor(redirectURL).local {
		asked.ApplicationType = "native"
	}
	made, err := oauthex.RegisterClient(ctx, a.RegistrationURL, asked, guardFor(a.Resource).client())
	_, refused := errors.AsType[*oauthex.ClientRegistrationError](err)
	_, unreachable := errors.AsType[*url.Error](err)
	if refused || unreachable {
		return Client{}, err
	}
	if err != nil {
		// The SDK's other errors quote the answer, which may hold a secret.
		return Client{}, fmt.Errorf("%w: %s gave no client", ErrNoRegistration, a.RegistrationURL)
	}
	return Client{ID: made.ClientID, Secret: made.ClientSecret, AuthMethod: cmp.Or(made.TokenEndpointAuthMethod, asked.TokenEndpointAuthMethod)}, nil
}
