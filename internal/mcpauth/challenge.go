package mcpauth

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/parley/parley/internal/origin"
)

// Challenge is what a server says when it refuses a request's token.
type Challenge struct {
	MetadataURL string
	Scopes      []string
	// LacksScope says that the token is good, but does not allow this request.
	LacksScope bool
	// refused says that a request with no token was turned away, with or without a challenge.
	refused bool
}

// ChallengeOf reads a response's WWW-Authenticate. It is the zero Challenge if that has none for bearer tokens.
func ChallengeOf(response *http.Response) Challenge {
	challenges, _ := oauthex.ParseWWWAuthenticate(response.Header.Values("WWW-Authenticate")) // A malformed one counts as none.
	for _, c := range challenges {
		if c.Scheme == "bearer" {
			return Challenge{MetadataURL: c.Params["resource_metadata"], Scopes: strings.Fields(c.Params["scope"]), LacksScope: c.Params["error"] == "insufficient_scope"}
		}
	}
	return Challenge{}
}

// provoke makes requests with no token, to hear the server's challenge: a POST, and then a GET, as HTTP+SSE begins.
// It asks for the tools, since some servers let anyone initialize.
func provoke(ctx context.Context, server *url.URL, headers map[string]string) (Challenge, error) {
	client := guardFor(server.String()).client()
	client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || !origin.Same(req.URL, server) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	for _, probe := range []struct{ method, body string }{{http.MethodPost, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`}, {http.MethodGet, ""}} {
		req, err := http.NewRequestWithContext(ctx, probe.method, server.String(), strings.NewReader(probe.body))
		if err != nil {
			return Challenge{}, err
		}
		req.Header.Set("Content-Type", "application/json")
		req.Header.Set("Accept", "application/json, text/event-stream")
		for name, text := range headers {
			req.Header.Set(name, text)
		}
		response, err := client.Do(req)
		if err != nil {
			return Challenge{}, err
		}
		_ = response.Body.Close() // It is not read.
		if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
			challenge := ChallengeOf(response)
			challenge.refused = true
			return challenge, nil
		}
		if response.StatusCode == http.StatusOK {
			break
		}
	}
	return Challenge{}, nil
}
