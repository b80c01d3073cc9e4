//go:build peers

package e2e_test

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/fakeoauth"
	"github.com/parley/parley/internal/testing/harness"
)

func TestAnAccountIsConnectedAndRefreshedAcrossNodes(t *testing.T) {
	harness.UseCluster(t)
	w := newStoppedWorld(t)
	w.model = fakemodel.New(t, func(req *fakemodel.Request, s *fakemodel.Stream) {
		if req.Last().Text == "who?" {
			s.ToolCall("call_1", "whoami", "{}")
		} else {
			s.Text(req.Last().Text)
		}
	})
	crm := fakeoauth.Start(t)
	w.Configure(harness.Agent(w.model.URL), fmt.Sprintf(`
agents = [{ id = "worker", model = "fake/small", tools = ["crm"] }]
tools = [{ name = "crm", url = %q, oauth = "shared", approval = "none" }]`, crm.URL()))
	w.open()
	other := w.AddNode()
	w.RunWithInput(password, "user", "add", root, "--role", "admin", "--password-stdin").Succeed()
	admin := w.API(w.Token(root))
	session := sessionCookie + "=" + cookieOf(t, signIn(w.Gateway, root, password)).Value

	type address struct{ URL string }
	form := object{"token": path.Base(harness.Decode[address](admin.Post("/api/connections/crm/link", nil)).URL)}
	contains(t, string(other.API("").Post("/api/connect/describe", form).OK().Body), root)
	admin.Post("/api/connect/start", form).Refused(401, "unauthorized")
	started := other.API("").With("Cookie", session).Post("/api/connect/start", form)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, harness.Decode[address](started).URL+"&as=company", nil)
	must(t, err)
	signedIn, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	must(t, signedIn.Body.Close())
	back, err := url.Parse(signedIn.Header.Get("Location"))
	must(t, err)
	equal(t, "the callback without its cookie", w.API("").With("Cookie", session).Get(back.RequestURI()).Status, 403)
	contains(t, string(w.API("").With("Cookie", session+"; parley.connect="+cookieOf(t, started).Value).Get(back.RequestURI()).OK().Body), "Connected")
	contains(t, string(admin.Get("/api/connections").OK().Body), `"state":"connected"`)

	for range 3 {
		crm.EndAccessTokens()
		var turns sync.WaitGroup
		for _, node := range []*harness.Gateway{w.Gateway, other, w.Gateway, other} {
			turns.Go(func() {
				contains(t, string(node.API(w.token).Post("/api/chat", object{"agentId": "worker", "content": "who?"}).Body), "company")
			})
		}
		turns.Wait()
	}
	equal(t, "what the server saw", crm.Counts(), fakeoauth.Counts{Registrations: 1, Refreshes: 3, Calls: 12})
	found := doctorSays(t, w.Gateway, "ok")
	contains(t, found["sign-in crm"]+found["tools crm"], "/api/connect/callback", "tools offered: 6")

	admin.Do(http.MethodDelete, "/api/connections/crm", nil).OK()
	contains(t, string(other.API(w.token).Post("/api/chat", object{"agentId": "worker", "content": "who?"}).Body), "no such tool")
	contains(t, doctorSays(t, w.Gateway, "failed")["tools crm"], "connect the shared account")
	for _, token := range crm.Tokens() {
		equal(t, "a token is in the log", strings.Contains(w.Logs()+other.Logs(), token), false)
	}
}
