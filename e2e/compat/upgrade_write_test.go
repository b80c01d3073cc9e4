//go:build peers

package compat_test

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/harness"
)

const password = "correct horse battery staple"

// storedData is what a client knows of the data that a release has written. Ada's is in mid-flight, and bob's is at rest.
type storedData struct {
	*world
	channel *harness.Channel

	adaToken, bobToken, adminToken, revokedToken string
	bobCookie                                    string
	// cursor is a place inside the reply that was cut off.
	cursor                         string
	approvalID, scheduleID, fileID string
	// views holds the release's answers to requests for what is at rest.
	views []view
	// endOutage lets Telegram take messages again.
	endOutage func()
}

type view struct {
	token, path string
	body        any
}

type created struct{ ID string }

// writeData starts a release, and leaves it running with work of every kind unfinished.
func writeData(w *world, g *harness.Gateway) *storedData {
	// A slow first build must not come between the two versions, where an approval could expire.
	harness.Binary(w.t)
	d := &storedData{world: w, channel: g.Channel("telegram")}
	d.adminToken = g.AddUser(admin, "--role", "admin")
	d.adaToken = g.AddUser(ada)
	g.RunWithInput(password, "user", "add", bob, "--name", "Bob", "--password-stdin").Succeed()
	d.bobToken = g.Token(bob)
	g.Start()
	d.channel.Await("connected")

	d.writeCredentials(g)
	d.writeHistoryWithFile(g)
	d.writeLink(g)
	d.writeWaitingApproval(g)
	d.writeOpenTurn(g)
	d.writePendingDelivery()
	d.writeSchedule(g)
	d.recordViews(g)
	return d
}

func signIn(g *harness.Gateway) (cookie string) {
	answer := g.API("").Post("/api/auth/sign-in/email", object{"email": bob, "password": password}).OK()
	cookie, _, _ = strings.Cut(answer.Header.Get("Set-Cookie"), ";")
	return cookie
}

func withSession(g *harness.Gateway, cookie string) harness.API {
	return g.API("").With("Cookie", cookie).With("Origin", g.URL)
}

func (d *storedData) writeCredentials(g *harness.Gateway) {
	d.bobCookie = signIn(g)
	api := withSession(g, d.bobCookie)
	d.revokedToken = harness.Decode[struct{ Token string }](api.Post("/api/me/tokens", object{"name": "leaked"})).Token
	for _, token := range harness.Decode[[]struct{ ID, Name string }](api.Get("/api/me/tokens")) {
		if token.Name == "leaked" {
			api.Do("DELETE", "/api/me/tokens/"+token.ID, nil).OK()
		}
	}
}

func (d *storedData) writeHistoryWithFile(g *harness.Gateway) {
	api := g.API(d.bobToken)
	api.Post("/api/chat", object{"conversationId": "album", "content": "grüß dich 👋", "clientMessageId": "greeting"}).OK()
	d.fileID = harness.Decode[created](api.With("Content-Type", "image/png").Post("/api/attachments?name=photo.png", string(image))).ID
	api.Post("/api/chat", object{"conversationId": "album", "content": "look", "attachments": []object{{"id": d.fileID}}}).OK()
}

func (d *storedData) writeLink(g *harness.Gateway) {
	code := harness.Decode[struct{ Code string }](g.API(d.adaToken).Post("/api/links/codes", nil)).Code
	d.tell("/link " + code)
	d.awaitMessage("Linked to")
	d.channel.AwaitDelivered()
}

func (d *storedData) writeWaitingApproval(g *harness.Gateway) {
	client := g.Connect(d.adaToken)
	client.Accepted("message", object{"conversationId": "work", "agentId": "worker", "content": "deploy"})
	var request struct{ ApprovalID string }
	expect.NoError(d.t, json.Unmarshal(client.Next("agent:approval").Raw, &request))
	d.approvalID = request.ApprovalID
}

func (d *storedData) writeOpenTurn(g *harness.Gateway) {
	client := g.Connect(d.adaToken)
	client.Send("open", "hold on")
	client.Send("open", "queued")
	d.cursor = client.Next("agent:text").Cursor
}

func (d *storedData) writePendingDelivery() {
	d.endOutage = d.telegram.Faults.Add(func(call faketelegram.Call) *fakeplatform.Fault {
		if call.Method != "sendMessage" {
			return nil
		}
		return &fakeplatform.Fault{Status: http.StatusBadGateway}
	})
	d.tell("during the outage")
	d.channel.Until("a pending delivery", func(s harness.ChannelStatus) bool { return s.PendingDeliveries == 1 })
	d.tell("behind it")
	d.channel.Until("a second one", func(s harness.ChannelStatus) bool { return s.PendingDeliveries == 2 })
}

func (d *storedData) writeSchedule(g *harness.Gateway) {
	schedule := object{"name": "Report", "schedule": "*/2 * * * * *", "timezone": "Asia/Tokyo", "prompt": "report", "conversationId": "reports"}
	d.scheduleID = harness.Decode[created](g.API(d.adminToken).Post("/api/admin/schedules", schedule)).ID
}

func (d *storedData) recordViews(g *harness.Gateway) {
	for _, v := range []view{
		{token: d.adminToken, path: "/api/admin/users"},
		{token: d.adminToken, path: "/api/approvals"},
		{token: d.adaToken, path: "/api/links"},
		{token: d.bobToken, path: "/api/me"},
		{token: d.bobToken, path: "/api/conversations"},
		{token: d.bobToken, path: "/api/conversations/album/messages"},
		{token: d.bobToken, path: "/api/conversations/search?q=dich"},
		{token: d.bobToken, path: "/api/usage?from=2000-01-01"},
	} {
		answer := g.API(v.token).Get(v.path)
		if len(answer.Body) < len(`[{"a":1}]`) {
			d.t.Fatalf("%s shows nothing to compare: %s", v.path, answer.Body)
		}
		v.body = harness.Decode[any](answer)
		d.views = append(d.views, v)
	}
}
