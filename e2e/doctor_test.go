package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/fakewebhook"
	"github.com/parley/parley/internal/testing/harness"
)

// doctorSays maps each check with that status to its details.
func doctorSays(t *testing.T, g *harness.Gateway, status string) map[string]string {
	t.Helper()
	run, details, failed := g.Run("doctor", "--json"), map[string]string{}, false
	code := run.Wait()
	for _, f := range parse[[]struct{ Check, Status, Detail string }](t, run.Stdout()) {
		if failed = failed || f.Status == "failed"; f.Status == status {
			details[f.Check] += f.Detail + "\n"
		}
	}
	equal(t, "whether doctor exits with an error", code != 0, failed)
	return details
}

func TestDoctorNamesEachRemedy(t *testing.T) {
	t.Parallel()
	model := fakemodel.New(t, func(_ *fakemodel.Request, s *fakemodel.Stream) { s.Fail(401, "bad key "+harness.APIKey) })
	tg, hooked := newTelegram(t), newTelegram(t)
	hooked.SetWebhook("https://example.com/hook")
	occupant := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(occupant.Close)
	g := harness.New(t, harness.Agent(model.URL), telegramChannel("hooked", hooked, 11),
		strings.Replace(telegramChannel("mistyped", tg, 11), faketelegram.Token, "1:wrong", 1), fmt.Sprintf(`
server.listen = %q
tools = [{ name = "files", command = ["no-such-mcp-server"] }]
plugins = [{ name = "sms", command = ["./no-such-plugin"] }]
channels = [{ name = "sms", plugin = "sms" }]`, occupant.Listener.Addr()))
	must(t, os.Mkdir(filepath.Join(g.Dir, "data"), 0o700))
	must(t, os.WriteFile(filepath.Join(g.Dir, "data", "parley.db"), []byte(strings.Repeat("not a database ", 100)), 0o600))

	failed := doctorSays(t, g, "failed")
	for check, remedy := range map[string]string{
		"storage": "parley restore", "gateway": "server.listen", "model fake/small": "correct api_key", "tools files": "run its command",
		"channel hooked": "webhook", "channel mistyped": "token", "channel sms": "correct its command",
	} {
		contains(t, failed[check], remedy)
	}
	if strings.Contains(fmt.Sprint(failed), harness.APIKey) {
		t.Errorf("doctor shows a secret: %v", failed)
	}
}

func TestDoctorWarnsOfHistoryThatDoesNothing(t *testing.T) {
	w := newStoppedWorld(t)
	peer := fakewebhook.New()
	t.Cleanup(peer.Close)
	w.Configure(harness.Agent(w.model.URL), fmt.Sprintf(`
[[channels]]
name = "hook"
plugin = "webhook"
settings = { secret = %q, reply_url = %q }
bindings = [{ channel = "lobby", agent = "assistant", history = 30 }, { channel = "plain", agent = "assistant" }]

[[channels]]
name = "sound"
plugin = "telegram"
settings = { token = %[3]q, api_url = %[4]q }
bindings = [{ channel = "-100", agent = "assistant", history = 30 }]

[[channels]]
name = "outside"
plugin = "discord"
external = true
service_token = "the-service-token-of-the-outside-bot"
bindings = [{ workspace = "1", channel = "2", agent = "assistant", history = 30 }, { direct = true, agent = "assistant", history = 5 }]
`, fakewebhook.Secret, peer.Settings()["reply_url"], faketelegram.Token, newTelegram(t).URL))
	warned := doctorSays(t, w.Gateway, "warning")
	equal(t, "channels with a warning", len(warned), 2)
	contains(t, warned["history hook"], "chat lobby", "plugin webhook", "remove it")
	contains(t, warned["history outside"], "direct binding", "remove it")
	equal(t, "warnings", strings.Count(warned["history hook"]+warned["history outside"], "\n"), 2)
}

func TestDoctorListsTools(t *testing.T) {
	w := newToolWorld(t)
	contains(t, doctorSays(t, w.Gateway, "ok")["tools office"], "tools offered")
}

func TestDoctorTellsACompetingPollerFromTheGateways(t *testing.T) {
	tg := faketelegram.New()
	b := newBot(t, onTelegram(tg))
	contains(t, doctorSays(t, b.Gateway, "ok")["channel telegram"], "connected")
	probes := tg.Calls.Where(func(c faketelegram.Call) bool { return c.Params.Get("timeout") == "3" })
	equal(t, "doctor's polls beside the gateway", len(probes), 0)

	b.channel.Until("the competitor to be noticed", func(s harness.ChannelStatus) bool {
		tg.Compete()
		return s.Status == "degraded"
	})
	contains(t, doctorSays(t, b.Gateway, "failed")["channel telegram"], "another program")

	b.Stop()
	run := b.Run("doctor")
	harness.Eventually(t, "doctor to end", func() bool {
		tg.Compete()
		return !run.Running()
	})
	run.Fail()
	contains(t, run.Stdout(), "another program")
}

// faultyProxy stands before a gateway, and has a fault for as long as it is switched on.
type faultyProxy struct {
	URL                    string
	stripsUpgrade, buffers atomic.Bool
}

func newFaultyProxy(t *testing.T, g *harness.Gateway) *faultyProxy {
	p := &faultyProxy{}
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(&url.URL{Scheme: "http", Host: g.Addr})
			if p.stripsUpgrade.Load() {
				r.Out.Header.Del("Upgrade")
			}
		},
		ModifyResponse: func(r *http.Response) error {
			if !p.buffers.Load() || r.StatusCode != http.StatusOK {
				return nil
			}
			defer r.Body.Close()
			whole, err := io.ReadAll(r.Body)
			r.Body = io.NopCloser(strings.NewReader(string(whole)))
			return err
		},
	})
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.URL = server.URL
	return p
}

func TestDoctorTriesThePublicURL(t *testing.T) {
	w := newStoppedWorld(t)
	proxy := newFaultyProxy(t, w.Gateway)
	w.Configure(harness.Agent(w.model.URL), fmt.Sprintf("server.public_url = %q", proxy.URL))
	contains(t, doctorSays(t, w.Gateway, "skipped")["public_url"], "start the gateway")
	w.open()
	contains(t, w.Run("doctor").Succeed(), "upgrades pass", "events pass unbuffered")

	proxy.stripsUpgrade.Store(true)
	proxy.buffers.Store(true)
	failed := doctorSays(t, w.Gateway, "failed")
	equal(t, "failed checks", len(failed), 2)
	contains(t, failed["public_url websocket"], "does not pass WebSocket upgrades", "Upgrade and Connection headers")
	contains(t, failed["public_url events"], "buffers server-sent events")

	w.Configure(harness.Agent(w.model.URL), fmt.Sprintf("server.public_url = %q", proxy.URL+"/elsewhere"))
	contains(t, doctorSays(t, w.Gateway, "failed")["public_url polling"], "404", "correct server.public_url")
}

func TestDoctorNamesEachRemedyForAnOutsideAgent(t *testing.T) {
	t.Parallel()
	var posts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	selfSigned := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(selfSigned.Close)
	g := harness.New(t, fmt.Sprintf(`
security.allow_sign_up = true
agents = [
  { id = "there", kind = "http", url = %[1]q },
  { id = "cardless", kind = "a2a", url = %[1]q },
  { id = "untrusted", kind = "agui", url = %[2]q },
  { id = "away", kind = "agui", url = "http://%[3]s" },
  { id = "absent", kind = "acp", command = ["no-such-agent"], approval = "none" },
  { id = "homeless", kind = "acp", command = ["true"], dir = "nowhere" },
  { id = "mute", kind = "acp", command = ["true"] },
]`, server.URL, selfSigned.URL, harness.FreeAddr(t)))

	failed := doctorSays(t, g, "failed")
	remedies := map[string]string{
		"cardless": "no agent card", "untrusted": "valid certificate", "away": "start the agent",
		"absent": "install the program", "homeless": "make that folder", "mute": "run its command by hand",
	}
	for id, remedy := range remedies {
		contains(t, failed["agent "+id], remedy)
	}
	equal(t, "failed checks", len(failed), len(remedies))
	equal(t, "turns sent", posts.Load(), 0)
	warned := doctorSays(t, g, "warning")
	contains(t, warned["access absent"], "allow_sign_up", "runs commands on this machine", `approval = "none"`)
	contains(t, warned["folder absent"], "the configuration and the data folder", "set dir")
}
