package a2a

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/internal/outside"
)

func offer(address, binding, version string) string {
	return fmt.Sprintf(`{"url":%q,"protocolBinding":%q,"protocolVersion":%q}`, address, binding, version)
}

func cardOf(offers ...string) string {
	return `{"securitySchemes":{"odd":{"type":"odd"}},"supportedInterfaces":[` + strings.Join(offers, ",") + `]}`
}

// serveCard makes that the only document of the agent.
func (a *agent) serveCard(path, card string) {
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		if req.Method != http.MethodGet {
			return false
		}
		if req.URL.Path != path {
			w.WriteHeader(http.StatusNotFound)
			return true
		}
		_, _ = io.WriteString(w, card)
		return true
	})
}

func TestWhereTheCardIsFound(t *testing.T) {
	for configured, path := range map[string]string{
		"":               "/" + cardPath,
		"/":              "/" + cardPath,
		"/team/?key=1":   "/team/" + cardPath,
		"/" + cardPath:   "/" + cardPath,
		"/cards/my.json": "/cards/my.json",
		"/v1/card":       "/v1/card",
	} {
		a := startAgent(t, polling, done)
		a.serveCard(path, cardOf(offer(a.URL, "GRPC", "1.0"), offer(a.URL+"/old", "JSONRPC", "0.3"), offer(a.URL, "JSONRPC", "1.0.1")))
		newSession(t, a.URL+configured).want("go", "text Done.")
	}
}

func TestACardThatCannotBeUsedGetsAClearCause(t *testing.T) {
	for _, c := range []struct{ cause, card string }{
		{"0.3", `{"url":"/","protocolVersion":"0.3.0","preferredTransport":"JSONRPC"}`},
		{"0.3", cardOf(offer("/", "JSONRPC", "0.3"))},
		{"neither JSON-RPC", cardOf(offer("/", "GRPC", "1.0"), offer("/", "JSONRPC", "0.3"))},
		{"is not one", "<html>"},
		{"is not one", `{"supportedInterfaces":null}`},
		{"larger than 1 MB", strings.Repeat(" ", maxCardBytes+1)},
	} {
		a := startAgent(t, polling, done)
		a.serveCard("/"+cardPath, c.card)
		s := newSession(t, a.URL)
		_, err := s.say("go")
		wantFault(t, err, outside.Refused, c.cause)
		_, err = s.client.Check(t.Context())
		wantFault(t, err, outside.Refused, c.cause)
		_, err = newSession(t, a.URL+"/elsewhere").say("go")
		wantFault(t, err, outside.Refused, "no agent card")
		a.wantCounts(t, 0, 0)
	}
}

func TestWhichAddressACardMeans(t *testing.T) {
	for _, c := range []struct{ base, declared, want string }{
		{"https://agent.test/team", "https://agent.test/rpc", "https://agent.test/rpc"},
		{"https://u:p@agent.test", "/rpc", "https://u:p@agent.test/rpc"},
		{"http://agent:8000", "http://localhost:9999/", "http://agent:8000/"},
		{"http://agent:8000", "http://0.0.0.0:8000/a2a", "http://agent:8000/a2a"},
		{"https://agent.test", "http://agent.test/a2a", "https://agent.test/a2a"},
		{"https://proxy.test/team", "http://127.0.0.1:1/a2a", "https://proxy.test/team/a2a"},
		{"https://proxy.test/team", "http://[::1]:1/team", "https://proxy.test/team"},
		{"https://agent.test", "https://other.test/a2a", ""},
		{"https://agent.test", "https://agent.test.other.test/", ""},
	} {
		base, _ := url.Parse(c.base)
		var described card
		if err := json.Unmarshal([]byte(cardOf(offer(c.declared, "JSONRPC", "1.0"))), &described); err != nil {
			t.Fatal(err)
		}
		_, address, err := described.choose(base)
		if c.want == "" {
			wantFault(t, err, outside.Refused, "another host")
		} else if err != nil || address.String() != c.want {
			t.Errorf("%+v: got %v, %v", c, address, err)
		}
	}
}

func TestCredentialsGoOnlyToTheConfiguredOrigin(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another origin was called") }))
	defer other.Close()
	a := startAgent(t, polling, done)
	var redirects atomic.Bool
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		switch {
		case req.Method == http.MethodGet:
			_, _ = io.WriteString(w, cardOf(offer(other.URL, "JSONRPC", "1.0")))
		case req.Header.Get("Authorization") != "Bearer key" || req.Header.Get("A2A-Version") != "1.0":
			w.WriteHeader(http.StatusUnauthorized)
		case redirects.Load():
			http.Redirect(w, req, other.URL, http.StatusTemporaryRedirect)
		default:
			return false
		}
		return true
	})
	_, err := newSession(t, a.URL).client.Check(t.Context())
	wantFault(t, err, outside.Refused, "credentials")

	s := newSession(t, a.URL)
	s.client.transport = oncehttp.NewTransport(http.Header{"Authorization": {"Bearer key"}})
	s.want("go", "text Done.")
	redirects.Store(true)
	_, err = s.say("go")
	wantFault(t, err, outside.Refused, "redirect")
}

func TestTheCardIsKeptForAWhile(t *testing.T) {
	a := startAgent(t, polling, done)
	var reads atomic.Int32
	a.interceptWith(func(_ http.ResponseWriter, req *http.Request) bool {
		if req.Method == http.MethodGet {
			reads.Add(1)
		}
		return false
	})
	s := newSession(t, a.URL)
	s.want("one", "text Done.")
	s.want("two", "text Done.")
	s.client.timing.cardAge = 0
	s.want("three", "text Done.")
	if reads.Load() != 2 {
		t.Errorf("the card was read %d times", reads.Load())
	}
}
