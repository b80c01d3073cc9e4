package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/label"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/harness"
)

// setReminders is a model that takes "remind {…}" for the arguments of reminder_create, and repeats a tool's result.
func setReminders(req *fakemodel.Request, s *fakemodel.Stream) {
	said := label.AfterSpeaker(req.Last().Text)
	_, arguments, asks := strings.Cut(said, "remind ")
	switch {
	case req.Last().Role == "tool":
		s.Text("got: " + said)
	case asks:
		s.ToolCall(fmt.Sprint("call", req.Number), "reminder_create", arguments)
	default:
		s.Text("re: " + said)
	}
}

func remindingAgent(model *fakemodel.Server) string {
	return harness.Agent(model.URL) + `builtin = ["reminders"]`
}

type listedReminder struct {
	ID, Text, Cron, TimeZone, Channel, ConversationID string
	NextAt                                            time.Time
}

func TestRemindersOnTelegram(t *testing.T) {
	t.Parallel()
	const group = -4001
	tg := faketelegram.New()
	tg.LiftRateLimits()
	t.Cleanup(tg.Close)
	model := fakemodel.New(t, setReminders)
	g := harness.Start(t, remindingAgent(model), fmt.Sprintf(`
[[channels]]
name = "telegram"
plugin = "telegram"
settings = { token = %q, api_url = %q }
bindings = [{ direct = true, agent = "assistant", default_role = "operator" }, { channel = %d, agent = "assistant", default_role = "operator" }]
`, faketelegram.Token, tg.URL, group))
	await := func(chat int64, part string) (shown string) {
		t.Helper()
		harness.Eventually(t, part, func() bool {
			all := tg.Shown(chat)
			i := slices.IndexFunc(all, func(m faketelegram.Sent) bool { return !m.Draft && strings.Contains(m.Text, part) })
			if i >= 0 {
				shown = all[i].Text
			}
			return i >= 0
		})
		return shown
	}
	say := func(chat int64, text string) { tg.Say(faketelegram.Message{Chat: chat, From: telegramAda, Text: text}) }

	say(telegramAda, `remind {"text":"the dentist","cron":"0 9 1 1 *"}`)
	say(telegramAda, `remind {"text":"buy 2*3*4 eggs","in":"1s"}`)
	say(group, "@"+faketelegram.BotName+` remind {"text":"@all <b>stand-up</b>","in":"1s"}`)
	await(telegramAda, "Reminder: buy 2*3*4 eggs")
	expect.Contains(t, await(group, "Reminder for "), ": @all <b>stand-up</b>")
	equal(t, "model calls", len(model.Requests()), 6)
	say(telegramAda, "what was that?")
	await(telegramAda, "re: what was that?")
	expect.Contains(t, string(model.Await(7).Body), "Reminder: buy")

	say(group, "/reminders")
	await(group, "You have no reminders in this conversation.")
	say(telegramAda, "/reminders")
	entry, _, _ := strings.Cut(await(telegramAda, "(UTC), and then repeats by 0 9 1 1 *: the dentist"), ",")
	say(telegramAda, "/reminders cancel "+entry[len(entry)-6:])
	await(telegramAda, "is cancelled")
	equal(t, "a reminder's text in the log", strings.Contains(g.Logs(), "eggs"), false)
}

func TestRemindersOfAClient(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, remindingAgent(fakemodel.New(t, setReminders)))
	remindsAClient(t, g, g)
}

// remindsAClient sets reminders through one node, and follows them on another.
func remindsAClient(t *testing.T, g, other *harness.Gateway) {
	const path = "/api/me/reminders"
	token := g.AddUser("ada@example.com")
	api, admin := other.API(token), g.API(g.AddUser(root, "--role", "admin"))
	client := g.Connect(token)
	expect.Contains(t, client.Ask("c", `remind {"text":"the dentist","cron":"0 9 1 1 *","timezone":"Asia/Tokyo"}`).Text, "-01-01 at 09:00 (Asia/Tokyo)")
	watcher := other.Connect(token)
	watcher.Accepted("conversation:watch", object{"conversationId": "c"})
	for _, step := range []struct{ arguments, comes string }{
		{`{"text":"tea","in":"1s"}`, "Reminder: tea"},
		{`{"text":"the news","in":"1s","prompt":true}`, "re: the news"},
	} {
		client.Send("c", "remind "+step.arguments)
		expect.Contains(t, watcher.Turn("c").Text, "is set for")
		equal(t, "what the watcher sees", watcher.Turn("c").Text, step.comes)
	}
	equal(t, "stored messages", len(api.Messages("c")), 10)

	listed := harness.Decode[[]listedReminder](api.Get(path))
	equal(t, "reminders", len(listed), 1)
	dentist := listed[0]
	equal(t, "listed", []string{dentist.Text, dentist.Channel, dentist.NextAt.UTC().Format("01-02 15:04")}, []string{"the dentist", "api", "01-01 00:00"})
	equal(t, "its conversation", len(api.Messages(dentist.ConversationID)), 10)
	equal(t, "an admin's reminders", len(harness.Decode[[]object](admin.Get(path))), 0)
	equal(t, "an admin's schedules", len(harness.Decode[[]object](admin.Get(schedules))), 0)
	admin.Get("/api/admin/activity").OK()
	admin.Do(http.MethodDelete, path+"/"+dentist.ID, nil).Refused(http.StatusNotFound, "not_found")
	api.Do(http.MethodDelete, path+"/"+dentist.ID, nil).OK()
	api.Do(http.MethodDelete, path+"/"+dentist.ID, nil).Refused(http.StatusNotFound, "not_found")

	completion := api.Post("/v1/chat/completions", object{"model": "assistant", "messages": []object{{"role": "user", "content": `remind {"text":"tea","in":"1h"}`}}})
	expect.Contains(t, fmt.Sprint(harness.Decode[object](completion)), "no place to which a reminder could be delivered")
}

func TestAReminderThatFellDueDuringACrashComesLate(t *testing.T) {
	t.Parallel()
	g := harness.Start(t, remindingAgent(fakemodel.New(t, setReminders)))
	token := g.AddUser("ada@example.com")
	g.Connect(token).Ask("c", `remind {"text":"tea","in":"3s"}`)
	g.Kill()
	// The downtime is the subject: the reminder falls due, and is then late by more than a restart takes.
	time.Sleep(5 * time.Second)
	g.Start()
	api := g.API(token)
	harness.Eventually(t, "the reminder", func() bool { return len(api.Messages("c")) == 4 })
	expect.Contains(t, api.Messages("c")[3].Content, "Reminder: tea", "This is late")
}
