//go:build peers

package e2e_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/fakeoauth"
	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/fakewebhook"
	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/testpeer"
	"github.com/parley/parley/wire"
)

const consoleConfig = `
providers = [{ name = "fake", kind = "openai", base_url = %q, max_concurrent = 1 }]
agents = [{ id = "assistant", model = "fake/small", models = ["fake/large"], tools = ["releases"] }]
prices = [{ model = "fake/small", input = 3, output = 15 }]
tools = [{ name = "releases", url = %q, overrides = [{ tool = "report", approval = "none" }] }, { name = "calendar", url = %q, oauth = "person" }]

[[channels]]
name = "support"
plugin = "webhook"
settings = { secret = %q, reply_url = %q }
pairing = { agent = "assistant" }
bindings = [{ direct = true, agent = "assistant", principals = [{ id = "ada", role = "operator" }] }]

[[channels]]
name = "telegram"
plugin = "telegram"
settings = { token = "1:revoked-token-of-the-tests-0123456789", api_url = %q }
bindings = [{ direct = true, agent = "assistant", principals = [{ id = "11", role = "operator" }] }]
`

const markdownReply = "Give each message an **ID of your own**, and send it until it is acknowledged. A repeat starts nothing.\n\n" +
	"```js\nconst message = { content: \"hello\", clientMessageId: crypto.randomUUID() };\nconst answer = await socket.timeout(5000).emitWithAck(\"message\", message);\n" +
	"if (answer.ok) console.log(\"stored as\", answer.messageId);\n```\n\n" +
	"| Answer | What to do |\n|---|---|\n| None in time | Send it again, with the same ID |\n| `overloaded`, `unavailable` | Wait, then send it again |\n" +
	"| Any other refusal | Show it to the sender |\n\nAfter a lost connection, watch from your last `cursor` to get exactly what you missed."

// stage is all that surrounds the gateway in the browser's tests, which are in console/test.
type stage struct {
	*world
	support *fakewebhook.Peer
	// config is the gateway's configuration, to which a test may add.
	config string
	// script may answer a request to the model, and says whether it did. It may be nil.
	script func(*fakemodel.Request, *fakemodel.Stream) bool
	// orders are what one suite can ask of the Go side, besides those of obey.
	orders map[string]func(value func(string) string) (answer any)
	// browser is chromium or firefox.
	browser string
	// certificate, if set, puts the gateway behind a proxy that ends TLS.
	certificate *testpeer.Certificate
	// upstream is the gateway's address, for the proxies, which start before it.
	upstream atomic.Value
	// releases lets one held reply finish.
	releases                  chan struct{}
	toolRuns, visitsElsewhere atomic.Int64
}

func TestConsoleInChromium(t *testing.T) {
	t.Parallel()
	newStage(t).play("tour/tour")
}

func TestConsoleInFirefoxOnPostgresBehindHTTPS(t *testing.T) {
	t.Parallel()
	harness.UseCluster(t)
	s := newStage(t)
	s.browser = "firefox"
	s.certificate = new(testpeer.NewCertificate(t))
	s.play("tour/tour")
}

// newStage starts all but the gateway.
func newStage(t *testing.T) *stage {
	s := &stage{world: &world{t: t}, support: fakewebhook.New(), browser: "chromium", releases: make(chan struct{}, 1)}
	t.Cleanup(s.support.Close)
	telegram := faketelegram.New()
	t.Cleanup(telegram.Close)
	s.model = fakemodel.New(t, func(req *fakemodel.Request, stream *fakemodel.Stream) {
		if s.script == nil || !s.script(req, stream) {
			s.answer(req, stream)
		}
	})
	s.config = fmt.Sprintf(consoleConfig, s.model.URL, s.serve(s.tools()), fakeoauth.Start(t).URL(), fakewebhook.Secret, s.support.Settings()["reply_url"], telegram.URL)
	return s
}

// play starts the gateway with the further fragments of configuration, and runs a module of console/test in the browser.
func (s *stage) play(module string, fragments ...string) {
	t := s.t
	env := append(os.Environ(), "PARLEY_BROWSER="+s.browser)
	var publicURL string
	if s.certificate != nil {
		publicURL = s.serveToBrowser(&httputil.ReverseProxy{Rewrite: s.forward})
		fragments = append(fragments, fmt.Sprintf(`server = { public_url = %q, trusted_proxies = ["127.0.0.1"] }`, publicURL))
		env = append(env, "NODE_EXTRA_CA_CERTS="+s.certificate.CertFile)
	}
	s.Gateway = harness.Start(t, append([]string{s.config}, fragments...)...)
	s.upstream.Store(s.Addr)

	// An order runs on the test's own goroutine, which alone may fail it.
	orders, answers := make(chan *url.URL), make(chan any, 1)
	backstage := s.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case orders <- r.URL:
		case <-r.Context().Done():
		}
		select {
		case answer := <-answers:
			_, _ = fmt.Fprint(w, answer)
		case <-r.Context().Done():
		}
	}))
	elsewhere := s.serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.visitsElsewhere.Add(1) }))
	cmd := exec.Command("node", "../console/test/run.js", module)
	cmd.Env = append(env, "PARLEY_URL="+cmp.Or(publicURL, s.URL), "PARLEY_SET_UP_LINK="+setUpLink(s.Gateway), "PARLEY_BACKSTAGE="+backstage,
		"PARLEY_ELSEWHERE="+elsewhere, "PARLEY_PROXY="+s.serveToBrowser(s.proxy())+"/parley/")
	browser := harness.Spawn(t, cmd)
	defer func() { t.Log(browser.Stdout()) }()
	for browser.Running() {
		select {
		case order := <-orders:
			answers <- s.obey(order.Path, order.Query().Get)
		case <-time.After(100 * time.Millisecond):
		}
	}
	equal(t, "the exit code", browser.Wait(), 0)
}

func (s *stage) serve(handler http.Handler) (url string) {
	return s.keep(httptest.NewServer(handler))
}

// serveToBrowser uses HTTPS if the stage has a certificate.
func (s *stage) serveToBrowser(handler http.Handler) (url string) {
	if s.certificate == nil {
		return s.serve(handler)
	}
	pair, err := tls.LoadX509KeyPair(s.certificate.CertFile, s.certificate.KeyFile)
	must(s.t, err)
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	return s.keep(server)
}

func (s *stage) keep(server *httptest.Server) (url string) {
	s.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func (s *stage) obey(order string, value func(string) string) (answer any) {
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	defer cancel()
	var err error
	switch order {
	case "/release":
		s.releases <- struct{}{}
	case "/kill":
		s.Kill()
	case "/start":
		s.Start()
	case "/model-calls":
		answer = s.calls(value("text"))
	case "/tool-runs":
		answer = s.toolRuns.Load()
	case "/visits-elsewhere":
		answer = s.visitsElsewhere.Load()
	case "/say":
		_, err = fakewebhook.Post(ctx, s.URL+"/hooks/support", rand.Text(), object{
			"channelId": cmp.Or(value("chat"), value("from")), "direct": value("chat") == "", "senderId": value("from"), "content": value("text"),
			"senderName": value("name"), "chatName": value("chatName"), "quotes": json.RawMessage(cmp.Or(value("quotes"), "[]")),
		})
	case "/await":
		_, err = s.support.Await(ctx, wire.ChannelID(value("chat")), value("text"))
	case "/refuse-next-delivery":
		s.support.Faults.Nth(1, func(fakewebhook.Reply) bool { return true }, fakeplatform.Fault{Status: http.StatusGone})
	default:
		own := s.orders[order]
		if own == nil {
			s.t.Fatalf("unknown order %s", order)
		}
		answer = own(value)
	}
	must(s.t, err)
	return answer
}

// proxy serves the gateway under /parley, and strips Upgrade.
func (s *stage) proxy() http.Handler {
	return http.StripPrefix("/parley", &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		s.forward(r)
		r.Out.Header.Del("Upgrade")
	}})
}

func (s *stage) forward(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host = "http", s.upstream.Load().(string)
	r.SetXForwarded()
}

func (s *stage) tools() http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: "releases"}, nil)
	server.AddTool(&mcp.Tool{Name: "deploy", InputSchema: object{"type": "object"}}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.toolRuns.Add(1)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "deployed to production"}}}, nil
	})
	addReportTool(s.t, server)
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
}

func (s *stage) answer(req *fakemodel.Request, stream *fakemodel.Stream) {
	last := req.Last()
	stream.Usage(120+len(last.Text), 64)
	switch word, rest, _ := strings.Cut(last.Text, " "); {
	case word == "Report":
		stream.ToolCall(fmt.Sprint("call_", req.Number), "report", "{}")
	case answersReport(req):
		stream.Text("Here is the report.")
		stream.Wait(s.releases)
	case last.Role == "tool" && word == "deployed":
		stream.Text("Version 2.4.0 is live.")
	case last.Role == "tool":
		stream.Text("I did not deploy it.")
	case word == "Deploy":
		stream.Thinking("The checks have passed.")
		stream.Text("I will deploy version 2.4.0.")
		stream.ToolCall(fmt.Sprint("call_", req.Number), "deploy", `{"version":"2.4.0","build":12345678901234567890}`)
	case word == "hold":
		stream.Text("first ")
		if stream.Wait(s.releases) {
			stream.Text("second")
		}
	case word == "repeat":
		// The pieces end inside tags.
		stream.Text(strings.SplitAfter(rest, "=")...)
	case word == "How":
		stream.Text(strings.SplitAfter(markdownReply, " ")...)
	default:
		s.world.answer(req, stream)
	}
}

func TestSetUpLinksOfTwoNodesWorkOnceBetweenThem(t *testing.T) {
	t.Parallel()
	harness.UseCluster(t)
	a := harness.Start(t, harness.Agent(fakemodel.New(t, fakemodel.Reply("unused")).URL))
	raceForSetUp(t, a, a.AddNode())
}
