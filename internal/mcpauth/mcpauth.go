// Package mcpauth is the client's side of MCP's OAuth, in steps that may run on different nodes: discovery, registration,
// the authorization code with PKCE, refreshing and revoking. It stores nothing.
//
// Guarantees:
//   - A request goes only over HTTPS, except between loopback addresses, and only a GET follows a redirect.
//   - Metadata counts only if it describes the server that was asked about.
//   - Every token is requested for that one server, as its resource.
//   - No error holds a token, a secret or the body of an answer.
package mcpauth

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/parley/parley/internal/origin"
)

const (
	// Timeout bounds each request.
	Timeout      = 15 * time.Second
	maxRedirects = 3
	maxBodyBytes = 1 << 20
)

// guard checks the addresses that a server's metadata names. Plain HTTP would let a remote server aim the gateway at its own machine.
type guard struct{ local bool }

func guardFor(resource string) guard {
	u, err := url.Parse(resource)
	return guard{local: err == nil && origin.IsLoopback(u)}
}

func (g guard) check(address string) error {
	u, err := url.Parse(address)
	if err != nil || !origin.IsSafe(u) || (origin.IsLoopback(u) && !g.local) {
		return fmt.Errorf("the address %.200q is not one of HTTPS on another machine", address)
	}
	return nil
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := g.check(req.URL.String()); err != nil {
		return nil, err
	}
	return http.DefaultTransport.RoundTrip(req)
}

func (g guard) client() *http.Client {
	return &http.Client{Transport: g, Timeout: Timeout, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if via[0].Method != http.MethodGet || len(via) > maxRedirects {
			return errors.New("the server redirects the request")
		}
		return nil
	}}
}
