package connection_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakeoauth"
)

// hosts serves the hosts that end in .test with no socket, so that tests can run in fake time.
type hosts struct {
	others   http.RoundTripper
	handlers sync.Map
	count    atomic.Int64
}

var network = &hosts{others: http.DefaultTransport}

func init() { http.DefaultTransport = network }

func (h *hosts) RoundTrip(req *http.Request) (*http.Response, error) {
	if !strings.HasSuffix(req.URL.Host, ".test") {
		return h.others.RoundTrip(req)
	}
	handler, found := h.handlers.Load(req.URL.Host)
	if !found {
		return nil, fmt.Errorf("there is no host %s", req.URL.Host)
	}
	served := httptest.NewRequest(req.Method, req.URL.String(), req.Body)
	served.Header = req.Header
	recorder := httptest.NewRecorder()
	handler.(http.Handler).ServeHTTP(recorder, served)
	return recorder.Result(), nil
}

// tokenLifetime is short, since even fake time costs the gateway's loops their rounds.
const tokenLifetime = 40 * time.Second

func newToolServer() *fakeoauth.Server {
	host := fmt.Sprintf("tools%d.test", network.count.Add(1))
	server := fakeoauth.New("https://" + host)
	server.Change(func(s *fakeoauth.Settings) { s.TokenLifetime = tokenLifetime })
	network.handlers.Store(host, server)
	return server
}

// world is a gateway whose assistant has the tool server "crm".
type world struct {
	*chattest.Gateway
	t   *testing.T
	crm *fakeoauth.Server
}

func run(t *testing.T, keys string, test func(*testing.T, world)) {
	crm := newToolServer()
	configuration := fmt.Sprintf(`
[server]
public_url = "https://parley.test"
[security]
secret = "the-secret-of-the-gateway-in-these-tests"
[[tools]]
name = "crm"
url = %q
approval = "none"
%s
`, crm.URL(), keys)
	chattest.Run(t, configuration, func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig(`tools = ["office"]`, `tools = ["office", "crm"]`)
		test(t, world{g, t, crm})
	})
}

const perPerson = `oauth = "person"`

// intercept has handler answer one kind of request to the tool server, such as "POST /token". It returns their count.
func (w world) intercept(pattern string, handler http.HandlerFunc) *atomic.Int64 {
	var count atomic.Int64
	mux := http.NewServeMux()
	mux.Handle("/", w.crm)
	mux.HandleFunc(pattern, func(rw http.ResponseWriter, r *http.Request) {
		count.Add(1)
		handler(rw, r)
	})
	network.handlers.Store(chattest.Must(url.Parse(w.crm.URL())).Host, mux)
	return &count
}

func tokenIn(text string) string {
	_, token, _ := strings.Cut(text, "https://parley.test/#/connect/")
	return token
}

func (w world) link(who auth.Principal) string {
	return tokenIn(chattest.Must(w.Chat.NewConnectLink(w.t.Context(), who, "crm")).URL)
}

// signIn spends a link, and signs in at the tool server. It returns what the browser comes back with. user is nil for a guest.
func (w world) signIn(token string, user *auth.Principal, as string) (chat.SignInAnswer, chat.Browser) {
	w.t.Helper()
	address, mark, err := w.Chat.StartConnecting(w.t.Context(), token, chat.Browser{User: user})
	expect.NoError(w.t, err)
	return chattest.Must(visit(address + "&as=" + as)), chat.Browser{User: user, Mark: mark}
}

// visit opens an authorization server's page, and reads where it redirects to.
func visit(address string) (chat.SignInAnswer, error) {
	response, err := network.RoundTrip(chattest.Must(http.NewRequest(http.MethodGet, address, nil)))
	if err != nil {
		return chat.SignInAnswer{}, err
	}
	defer response.Body.Close()
	back, err := url.Parse(response.Header.Get("Location"))
	if err != nil || back.Path != chat.ConnectCallbackPath {
		return chat.SignInAnswer{}, fmt.Errorf("HTTP %d, to %v", response.StatusCode, back)
	}
	query := back.Query()
	return chat.SignInAnswer{State: query.Get("state"), Code: query.Get("code"), Issuer: query.Get("iss"), Error: query.Get("error")}, nil
}

func (w world) finish(answer chat.SignInAnswer, browser chat.Browser) error {
	return chattest.Err(w.Chat.FinishConnecting(w.t.Context(), answer, browser))
}

func (w world) connect(who auth.Principal, as string) {
	w.t.Helper()
	expect.NoError(w.t, w.finish(w.signIn(w.link(who), &who, as)))
}

// call has the model call a tool for a user, and returns the result.
func (w world) call(who auth.Principal, name string) string {
	w.Send(who, "c", "call "+name)
	history := w.History(who, "c")
	return strings.TrimPrefix(history[len(history)-1], "Looking.\n\ngot: ")
}

func (w world) state(who auth.Principal) string {
	return string(chattest.Must(w.Chat.Connections(w.t.Context(), who))[0].State)
}

const noSuchTool = "There is no such tool."
