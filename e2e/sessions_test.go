package e2e_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/harness"
)

const sessionCookie = "better-auth.session_token"

func signIn(g *harness.Gateway, email, password string) *harness.Response {
	return g.API("").Post("/api/auth/sign-in/email", object{"email": email, "password": password})
}

func (w *world) setPassword(password string) {
	w.t.Helper()
	w.RunWithInput(password+"\n", "user", "passwd", ada, "--password-stdin").Succeed()
}

// cookieOf returns the session cookie that a response sets.
func cookieOf(t *testing.T, response *harness.Response) *http.Cookie {
	t.Helper()
	cookie, err := http.ParseSetCookie(response.OK().Header.Get("Set-Cookie"))
	must(t, err)
	return cookie
}

// session gives ada a password, signs her in and returns her Cookie header.
func (w *world) session() string {
	w.t.Helper()
	w.setPassword(password)
	return sessionCookie + "=" + cookieOf(w.t, signIn(w.Gateway, ada, password)).Value
}

func withCookie(cookie string) harness.Handshake {
	return harness.Handshake{Header: http.Header{"Cookie": {cookie}}}
}

func TestASessionFromSignInToSignOut(t *testing.T) {
	w := newWorld(t)
	w.setPassword(password)
	signIn(w.Gateway, ada, "wrong password").Refused(401, "INVALID_EMAIL_OR_PASSWORD")
	signIn(w.Gateway, bob, password).Refused(401, "INVALID_EMAIL_OR_PASSWORD")
	cookie := cookieOf(t, signIn(w.Gateway, "ADA@example.com", password))
	equal(t, "cookie", []any{cookie.Name, cookie.HttpOnly, cookie.SameSite, cookie.MaxAge},
		[]any{sessionCookie, true, http.SameSiteLaxMode, 7 * 24 * 3600})

	unencoded, err := url.PathUnescape(cookie.Value)
	must(t, err)
	as := func(value string) harness.API { return w.API("").With("Cookie", sessionCookie+"="+value) }
	for _, value := range []string{cookie.Value, unencoded} {
		contains(t, string(as(value).Get("/api/auth/get-session").OK().Body), ada)
	}
	unsigned, _, _ := strings.Cut(unencoded, ".")
	as(unsigned).Get("/api/conversations").Refused(401, "unauthorized")
	as(unsigned+".AAAA").Get("/api/conversations").Refused(401, "unauthorized")

	w.Restart()
	client := w.ConnectWith(withCookie(sessionCookie + "=" + cookie.Value))
	completed(t, client.Ask("c", "hello"), "re: hello")
	equal(t, "messages that her token sees", len(w.api.Messages("c")), 2)

	as(cookie.Value).Post("/api/auth/sign-out", object{}).OK()
	client.AwaitClose()
	equal(t, "session", strings.TrimSpace(string(as(cookie.Value).Get("/api/auth/get-session").OK().Body)), "null")
}

func TestSignUpIsClosedUnlessConfigured(t *testing.T) {
	w := newWorld(t)
	form := object{"name": "Bob", "email": bob, "password": password, "role": "admin"}
	if response := w.API("").Post("/api/auth/sign-up/email", form); response.Status/100 != 4 {
		t.Fatalf("sign-up answered %d", response.Status)
	}
	w.Configure(harness.Agent(w.model.URL), "security.allow_sign_up = true\nserver.public_url = 'https://chat.example.com'")
	w.Restart()
	cookie := cookieOf(t, w.API("").Post("/api/auth/sign-up/email", form))
	equal(t, "cookie under HTTPS", []any{cookie.Name, cookie.Secure}, []any{"__Secure-" + sessionCookie, true})
	equal(t, "reply", say(w.API("").With("Cookie", cookie.Name+"="+cookie.Value), "c", "hello").Text, "re: hello")
	if users := w.Run("user", "list", "--json").Succeed(); strings.Contains(users, "admin") {
		t.Errorf("sign-up chose its own role: %s", users)
	}
}

func TestFailedSignInsAreThrottled(t *testing.T) {
	w := newWorld(t, "security.sign_ins_per_minute = 2")
	w.setPassword(password)
	for range 2 {
		equal(t, "a wrong guess", signIn(w.Gateway, ada, "wrong password").Status, 401)
	}
	equal(t, "the right password, too late", signIn(w.Gateway, ada, password).Status, 429)
	disguised := w.API("").With("X-Forwarded-For", "192.0.2.1")
	equal(t, "a guess that claims another address",
		disguised.Post("/api/auth/sign-in/email", object{"email": "ADA@example.com", "password": password}).Status, 429)
	w.api.Get("/api/conversations").OK()
}

func TestSignInsAtOnce(t *testing.T) {
	harness.UsePlainBinary(t)
	signInAtOnce(newWorld(t, fourSignInsAMinute))
}

const fourSignInsAMinute = "security.sign_ins_per_minute = 4"

// signInAtOnce spreads its sign-ins over the nodes.
func signInAtOnce(w *world, others ...*harness.Gateway) {
	w.setPassword(password)
	nodes := append(others, w.Gateway)
	burst := func(password string) map[int]int {
		statuses := make([]int, 20)
		var requests sync.WaitGroup
		for i := range statuses {
			requests.Go(func() { statuses[i] = signIn(nodes[i%len(nodes)], ada, password).Status })
		}
		requests.Wait()
		counts := map[int]int{}
		for _, status := range statuses {
			counts[status]++
		}
		return counts
	}
	equal(w.t, "the right password", burst(password), map[int]int{200: 20})
	began := time.Now()
	counts := burst("wrong password")
	regained := int(time.Since(began) / (time.Minute / 4))
	if checked := counts[401]; checked < 4 || checked > 4+regained || checked+counts[429] != 20 {
		w.t.Errorf("wrong guesses got %v", counts)
	}
}

func TestACookieWithAForeignOriginIsRefused(t *testing.T) {
	w := newWorld(t, `server.allowed_origins = ["https://app.example.com"]`)
	cookie := w.session()
	browser := w.API("").With("Cookie", cookie).With("User-Agent", "parley-cli")
	for _, origin := range []string{"https://other.example", "https://app.example.com.other.example", "http://app.example.com", "null"} {
		foreign := browser.With("Origin", origin)
		foreign.Post("/api/chat", object{"content": "hello"}).Refused(403, "forbidden")
		equal(t, "polling from "+origin, foreign.Get("/socket.io/?EIO=4&transport=polling").Status, 403)
		upgrade := foreign.With("Connection", "Upgrade").With("Upgrade", "websocket").
			With("Sec-WebSocket-Version", "13").With("Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==")
		equal(t, "WebSocket from "+origin, upgrade.Get("/socket.io/?EIO=4&transport=websocket").Status, 403)
	}
	equal(t, "model calls", len(w.model.Requests()), 0)

	for _, origin := range []string{w.URL, "https://app.example.com"} {
		client := w.ConnectWith(harness.Handshake{Header: http.Header{"Cookie": {cookie}, "Origin": {origin}}})
		completed(t, client.Ask("c", "hello"), "re: hello")
		browser.With("Origin", origin).Get("/socket.io/?EIO=4&transport=polling").OK()
	}
	header := browser.With("Origin", "https://app.example.com").Get("/api/conversations").OK().Header
	equal(t, "CORS", []string{header.Get("Access-Control-Allow-Origin"), header.Get("Access-Control-Allow-Credentials")},
		[]string{"https://app.example.com", "true"})
}
