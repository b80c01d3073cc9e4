//go:build peers

package compat_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/harness"
)

// check shows that today's gateway, running on the release's data, has all of it and finishes what was unfinished.
func (d *storedData) check(g *harness.Gateway) {
	upgraded := time.Now()
	d.channel = d.channel.Via(g)
	d.checkViews(g)
	d.checkCredentials(g)
	d.checkHistoryWithFile(g)
	d.checkOpenTurn(g)
	d.checkApproval(g)
	d.checkDelivery()
	d.checkLink(g)
	d.checkSchedule(g, upgraded)
}

func (d *storedData) checkViews(g *harness.Gateway) {
	for _, v := range d.views {
		includes(d.t, v.path, harness.Decode[any](g.API(v.token).Get(v.path)), v.body)
	}
}

// includes checks that today's JSON has all that the release's had. An object may have gained fields.
func includes(t *testing.T, path string, today, released any) {
	t.Helper()
	switch released := released.(type) {
	case object:
		fields, _ := today.(object)
		for name, value := range released {
			includes(t, path+"."+name, fields[name], value)
		}
	case []any:
		items, _ := today.([]any)
		expect.Equal(t, "the length of "+path, len(items), len(released))
		for i, item := range released {
			includes(t, fmt.Sprintf("%s[%d]", path, i), items[i], item)
		}
	default:
		expect.Equal(t, path, today, released)
	}
}

func (d *storedData) checkCredentials(g *harness.Gateway) {
	withSession(g, d.bobCookie).Get("/api/me").OK()
	withSession(g, signIn(g)).Get("/api/me").OK()
	g.API(d.revokedToken).Get("/api/me").Refused(401, "unauthorized")
}

func (d *storedData) checkHistoryWithFile(g *harness.Gateway) {
	file := g.API(d.bobToken).Get("/api/attachments/" + d.fileID).OK()
	expect.Equal(d.t, "whether the file is unchanged", bytes.Equal(file.Body, image), true)

	client := g.Connect(d.bobToken)
	expect.Equal(d.t, "the reply", client.Ask("album", "and now?").Text, "re: and now?")
	req := d.onlyRequestFor("and now?")
	expect.Equal(d.t, "the start of the prompt", prompt(req)[:2], []string{"user: grüß dich 👋", "assistant: re: grüß dich 👋"})
	expect.Equal(d.t, "whether the model got the file", hasImage(req), true)

	repeat := client.Accepted("message", object{"conversationId": "album", "content": "grüß dich 👋", "clientMessageId": "greeting"})
	expect.Equal(d.t, "whether a repeated message is known", repeat.Duplicate, true)
}

func (d *storedData) checkOpenTurn(g *harness.Gateway) {
	d.finishReplies()
	awaitHistory(d.t, g.API(d.adaToken), "open", "hold on", "first second", "queued", "re: queued")
	expect.Equal(d.t, "model calls for the turn that was cut off", len(d.requestsFor("hold on")), 2)
	d.onlyRequestFor("queued")

	client := g.Connect(d.adaToken)
	client.Accepted("conversation:watch", object{"conversationId": "open", "cursor": d.cursor})
	expect.Equal(d.t, "the end of the attempt that was cut off", client.RestOfTurn("open").End.Status, "retrying")
	expect.Equal(d.t, "the next attempt", client.Turn("open").Text, "first second")
}

func (d *storedData) checkApproval(g *harness.Gateway) {
	expect.Equal(d.t, "tool runs before the approval", len(d.toolRuns.All()), 0)
	g.API(d.adminToken).Post("/api/approvals/"+d.approvalID+"/approve", nil).OK()
	awaitHistory(d.t, g.API(d.adaToken), "work", "deploy", "got: deployed v2")
	expect.Equal(d.t, "tool runs", d.toolRuns.All(), []string{"v2"})
}

func (d *storedData) checkDelivery() {
	expect.Equal(d.t, "pending deliveries", d.channel.Status().PendingDeliveries, 2)
	d.endOutage()
	d.awaitMessage("re: behind it")
	d.channel.AwaitDelivered()
	expect.Equal(d.t, "times that each reply was sent", []int{d.timesSent("re: during the outage"), d.timesSent("re: behind it")}, []int{1, 1})
	texts := d.telegram.Texts(adaOnTelegram)
	expect.Equal(d.t, "their order", texts[len(texts)-2:], []string{"re: during the outage", "re: behind it"})
	d.onlyRequestFor("during the outage")
}

// checkLink shows that the sender on Telegram is still ada: the message continues her conversation, and she pays for it.
func (d *storedData) checkLink(g *harness.Gateway) {
	d.tell("still me")
	d.awaitMessage("re: still me")
	expect.Equal(d.t, "the prompt", prompt(d.onlyRequestFor("still me")),
		[]string{"user: during the outage", "assistant: re: during the outage", "user: behind it", "assistant: re: behind it", "user: still me"})

	type sum struct {
		Channel string
		Calls   int
	}
	usage := harness.Decode[[]sum](g.API(d.adaToken).Get("/api/usage?from=2000-01-01&by=channel"))
	expect.Equal(d.t, "whether ada paid for all three messages", slices.Contains(usage, sum{"telegram", 3}), true, usage)
	usage = harness.Decode[[]sum](g.API(d.adminToken).Get("/api/admin/usage?from=2000-01-01&by=channel"))
	expect.Equal(d.t, "whether the tenant's total has them too", slices.Contains(usage, sum{"telegram", 3}), true, usage)
}

func (d *storedData) checkSchedule(g *harness.Gateway, upgraded time.Time) {
	api := g.API(d.adminToken)
	type schedule struct{ ID, Name, Schedule, Timezone, Prompt, User string }
	expect.Equal(d.t, "the schedules", harness.Decode[[]schedule](api.Get("/api/admin/schedules")),
		[]schedule{{d.scheduleID, "Report", "*/2 * * * * *", "Asia/Tokyo", "report", admin}})

	type run struct {
		Status string
		DueAt  time.Time
	}
	harness.Eventually(d.t, "a run that fell due after the upgrade", func() bool {
		runs := harness.Decode[[]run](api.Get("/api/admin/schedules/" + d.scheduleID + "/runs"))
		return slices.ContainsFunc(runs, func(r run) bool { return r.Status == "completed" && r.DueAt.After(upgraded) })
	})
	expect.Equal(d.t, "the first report", history(api, "reports")[:2], []string{"report", "re: report"})
}

// history lists the texts of a conversation's messages, but for replies that did not complete.
func history(api harness.API, conversation string) (texts []string) {
	for _, m := range api.Messages(conversation) {
		if m.Role == "user" || m.Status == "completed" {
			texts = append(texts, m.Content)
		}
	}
	return texts
}

func awaitHistory(t *testing.T, api harness.API, conversation string, want ...string) {
	t.Helper()
	harness.Eventually(t, "the replies in "+conversation, func() bool { return len(history(api, conversation)) >= len(want) })
	expect.Equal(t, "the history of "+conversation, history(api, conversation), want)
}
