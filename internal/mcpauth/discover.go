package mcpauth

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/parley/parley/internal/origin"
)

// Authority is the authorization server of one MCP server. It is stored with each grant.
type Authority struct {
	// Resource names the MCP server in each request.
	Resource         string `json:"resource"`
	Issuer           string `json:"issuer"`
	AuthorizationURL string `json:"authorizationUrl"`
	TokenURL         string `json:"tokenUrl"`
	RegistrationURL  string `json:"registrationUrl,omitempty"`
	RevocationURL    string `json:"revocationUrl,omitempty"`
	// Scopes are those that the MCP server asks for.
	Scopes      []string `json:"scopes,omitempty"`
	AuthMethods []string `json:"authMethods,omitempty"`
	// NamesItself says that each answer to a sign-in carries the issuer, as in RFC 9207.
	NamesItself bool `json:"namesItself,omitempty"`
	// HasOfflineScope says that a refresh token is had by asking for offline_access.
	HasOfflineScope bool `json:"hasOfflineScope,omitempty"`
}

// Discover finds where people sign in to the MCP server at serverURL. The headers go to that server alone.
func Discover(ctx context.Context, serverURL string, headers map[string]string) (Authority, error) {
	server, err := url.Parse(serverURL)
	if err != nil {
		return Authority{}, err
	}
	challenge, err := provoke(ctx, server, headers)
	if err != nil {
		return Authority{}, err
	}
	guard := guardFor(serverURL)
	resource, err := findResource(ctx, guard.client(), server, challenge.MetadataURL)
	if err != nil {
		return Authority{}, err
	}
	issuer := origin.Of(server)
	if len(resource.AuthorizationServers) > 0 {
		issuer = resource.AuthorizationServers[0]
	}
	meta, err := findIssuer(ctx, guard.client(), issuer)
	switch {
	case err != nil:
		return Authority{}, err
	case meta == nil && !challenge.refused && len(resource.AuthorizationServers) == 0:
		return Authority{}, errors.New("the server asks for no sign-in, and describes none")
	case meta == nil:
		// MCP 2025-03-26 prescribes these for a server with no metadata.
		base := strings.TrimSuffix(issuer, "/")
		meta = &oauthex.AuthServerMeta{Issuer: issuer, AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token", RegistrationEndpoint: base + "/register"}
	case !slices.Contains(meta.CodeChallengeMethodsSupported, "S256"):
		return Authority{}, fmt.Errorf("the authorization server %s lacks PKCE with S256", issuer)
	}
	a := Authority{
		Resource: resource.Resource, Issuer: meta.Issuer, AuthorizationURL: meta.AuthorizationEndpoint, TokenURL: meta.TokenEndpoint,
		RegistrationURL: meta.RegistrationEndpoint, RevocationURL: meta.RevocationEndpoint,
		Scopes: challenge.Scopes, AuthMethods: meta.TokenEndpointAuthMethodsSupported,
		NamesItself: meta.AuthorizationResponseIssParameterSupported, HasOfflineScope: slices.Contains(meta.ScopesSupported, offlineScope),
	}
	if len(a.Scopes) == 0 {
		a.Scopes = resource.ScopesSupported
	}
	return a, cmp.Or(guard.check(a.AuthorizationURL), guard.check(a.TokenURL))
}

// findResource reads the server's metadata of RFC 9728. For a server that has none, it returns only the Resource.
// The SDK's function wants the resource to equal the server's address, and servers also give their origin, or add a slash.
func findResource(ctx context.Context, client *http.Client, server *url.URL, named string) (oauthex.ProtectedResourceMetadata, error) {
	wellKnown := origin.Of(server) + "/.well-known/oauth-protected-resource"
	addresses := []string{named, wellKnown + strings.TrimSuffix(server.EscapedPath(), "/"), wellKnown}
	for _, address := range slices.Compact(addresses) {
		if address == "" {
			continue
		}
		var found oauthex.ProtectedResourceMetadata
		exists, err := getJSON(ctx, client, address, &found)
		switch {
		case err != nil:
			return found, err
		case !exists || found.Resource == "":
		case !covers(found.Resource, server):
			return found, fmt.Errorf("the server's metadata describes another server, %.200q", found.Resource)
		default:
			return found, nil
		}
	}
	return oauthex.ProtectedResourceMetadata{Resource: origin.Of(server) + server.EscapedPath()}, nil
}

// covers reports whether the server's address is the resource, or lies below it.
func covers(resource string, server *url.URL) bool {
	u, err := url.Parse(resource)
	return err == nil && origin.Same(u, server) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// getJSON reports that a document does not exist if the server refuses it, or sends a page in its place.
func getJSON(ctx context.Context, client *http.Client, address string, into any) (exists bool, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return false, err
	}
	req.Header.Set("Accept", "application/json")
	response, err := client.Do(req)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError {
		return false, fmt.Errorf("%s answered HTTP %d", address, response.StatusCode)
	}
	return response.StatusCode == http.StatusOK && json.NewDecoder(io.LimitReader(response.Body, maxBodyBytes)).Decode(into) == nil, nil
}

// findIssuer reads an authorization server's metadata, of RFC 8414 or OpenID Connect. It returns nil if there is none.
// A server with a path for each tenant may give its bare origin as the issuer.
func findIssuer(ctx context.Context, client *http.Client, issuer string) (*oauthex.AuthServerMeta, error) {
	u, err := url.Parse(issuer)
	if err != nil {
		return nil, err
	}
	base := origin.Of(u)
	path := strings.TrimSuffix(u.EscapedPath(), "/")
	var firstErr error
	for _, address := range slices.Compact([]string{
		base + "/.well-known/oauth-authorization-server" + path,
		base + "/.well-known/openid-configuration" + path,
		base + path + "/.well-known/openid-configuration",
	}) {
		meta, err := oauthex.GetAuthServerMeta(ctx, address, issuer, client)
		firstErr = cmp.Or(firstErr, err)
		if err != nil && path != "" {
			meta, _ = oauthex.GetAuthServerMeta(ctx, address, base, client) // The first error says more.
		}
		if meta != nil {
			return meta, nil
		}
	}
	if firstErr != nil {
		return nil, fmt.Errorf("could not read the metadata of the authorization server %.200q: %w", issuer, firstErr)
	}
	return nil, nil
}
