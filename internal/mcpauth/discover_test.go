package mcpauth

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
)

func TestDiscoveryBelievesOnlyMetadataThatFits(t *testing.T) {
	const issuer = `{"issuer":"HERE","authorization_endpoint":"HERE/a","token_endpoint":"HERE/t","code_challenge_methods_supported":["S256"]}`
	resource := func(name string) string { return `{"resource":"` + name + `","authorization_servers":["HERE"]}` }
	for _, c := range []struct{ name, resource, issuer, refusal string }{
		{"the address", resource("HERE/mcp"), issuer, ""},
		{"a trailing slash", resource("HERE/mcp/"), issuer, ""},
		{"the origin", resource("HERE/"), issuer, ""},
		{"a page in place of the resource's", "<html>", issuer, ""},
		{"another path", resource("HERE/m"), issuer, "describes another server"},
		{"another origin", resource("https://other.test/mcp"), issuer, "describes another server"},
		{"another issuer", resource("HERE/mcp"), strings.Replace(issuer, "HERE", "https://other.test", 1), "does not match"},
		{"weak PKCE", resource("HERE/mcp"), strings.Replace(issuer, "S256", "plain", 1), "lacks PKCE"},
		{"plain HTTP", resource("HERE/mcp"), strings.Replace(issuer, "HERE/t", "http://other.test/t", 1), "HTTPS"},
		{"a script", resource("HERE/mcp"), strings.Replace(issuer, "HERE/a", "javascript:a()", 1), "scheme"},
		{"no OAuth at all", "", "", "asks for no sign-in"},
	} {
		t.Run(c.name, func(t *testing.T) {
			documents := map[string]string{"/.well-known/oauth-protected-resource": c.resource, "/.well-known/openid-configuration": c.issuer}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", "application/json")
				if documents[r.URL.Path] == "" {
					w.WriteHeader(http.StatusNotFound)
				}
				_, _ = io.WriteString(w, strings.ReplaceAll(documents[r.URL.Path], "HERE", "http://"+r.Host))
			}))
			defer server.Close()
			authority, err := Discover(t.Context(), server.URL+"/mcp", nil)
			if c.refusal != "" {
				expect.Contains(t, fmt.Sprint(err), c.refusal)
				return
			}
			expect.NoError(t, err)
			expect.Equal(t, "the token endpoint", authority.TokenURL, server.URL+"/t")
		})
	}
}

func TestARemoteServerCannotPointAtLoopback(t *testing.T) {
	remote := guardFor("https://tools.test/mcp")
	for address, allowed := range map[string]bool{"https://login.test": true, "http://login.test": false, "http://localhost:1": false, "https://[::1]": false} {
		expect.Equal(t, address, remote.check(address) == nil, allowed)
	}
}
