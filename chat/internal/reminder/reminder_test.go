package reminder_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

// run gives the agent its reminders. Time starts at midnight UTC on Saturday 1 January 2000.
func run(t *testing.T, test func(*testing.T, *chattest.Gateway)) {
	t.Helper()
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", "max_steps = 3\nbuiltin = ['reminders']")
		test(t, g)
	})
}

const create = "use reminder_create "

// result is what the model was last told by a tool.
func result(g *chattest.Gateway) string {
	return g.Model.Last().Messages[len(g.Model.Last().Messages)-1].Text
}

func idIn(t *testing.T, confirmation string) string {
	t.Helper()
	found := regexp.MustCompile(`Reminder (\w{6}) is set`).FindStringSubmatch(confirmation)
	if found == nil {
		t.Fatalf("no reminder was set: %s", confirmation)
	}
	return found[1]
}

// set has a user ask for a reminder, and returns its ID.
func set(t *testing.T, g *chattest.Gateway, who auth.Principal, conversation, arguments string) string {
	t.Helper()
	g.Send(who, conversation, create+arguments)
	return idIn(t, result(g))
}

// setIn is set for a chat.
func setIn(t *testing.T, g *chattest.Gateway, c chattest.Chat, arguments string) string {
	t.Helper()
	c.Say(create + arguments)
	return idIn(t, result(g))
}

func texts(t *testing.T, g *chattest.Gateway, who auth.Principal) (listed []string) {
	for _, r := range chattest.Must(g.Chat.Reminders(t.Context(), who, "", 100)) {
		listed = append(listed, r.Text)
	}
	return listed
}

func last(lines []string) string { return lines[len(lines)-1] }

// attachGroup attaches the group to the conversation "trip" of Ada, who is linked.
func attachGroup(t *testing.T, g *chattest.Gateway) {
	g.Group("ada").Say("/attach trip")
	for _, surface := range chattest.Must(g.Chat.Surfaces(t.Context(), g.Ada, "", "", 10)) {
		chattest.Must(g.Chat.ConfirmSurface(t.Context(), g.Ada, surface.ID))
	}
	g.Group("ada").Hear()
}

func TestAChatIsRemindedOnceWithNoModelAndTheNextTurnKnows(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		ada := g.Direct("irc", "ada")
		setIn(t, g, ada, `{"text":"buy 2*3 eggs","in":"10m"}`)
		asked := len(g.Model.Requests())
		chattest.Pass(10*time.Minute - time.Second)
		expect.Equal(t, "too early", ada.Hear(), "")
		chattest.Pass(time.Second)
		expect.Equal(t, "on time", ada.Hear(), `Reminder: buy 2\*3 eggs`)
		g.Restart(time.Hour)
		expect.Equal(t, "later", ada.Hear(), "")
		expect.Equal(t, "model calls", len(g.Model.Requests()), asked)
		ada.Say("what was that?")
		expect.Contains(t, strings.Join(g.Model.Prompt(), "|"), `is due.)|Reminder: buy 2\*3 eggs|what was that?`)
	})
}

func TestAWatcherIsReminded(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		set(t, g, g.Ada, "trip", `{"text":"pack","in":"1h"}`)
		w := g.Watch(g.Ada, "trip", "")
		chattest.Pass(time.Hour)
		expect.Contains(t, strings.Join(w.Seen(), "|"), "is due", "Reminder: pack", "completed")
		expect.Equal(t, "left", texts(t, g, g.Ada), nil)
	})
}

func TestAGroupIsToldWhoseItIs(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		eve := g.Group("eve")
		chattest.Must(g.Submit(eve.With(create+`{"text":"@everyone \u0060 **stand-up**\n[x](y)","in":"1m"}`, func(in *wire.Ingress) { in.Message.SenderName = "Eve" })))
		eve.Hear()
		chattest.Pass(time.Minute)
		expect.Equal(t, "heard", eve.Hear(), "Reminder for `Eve`: `@everyone ' **stand-up** [x](y)`")
	})
}

func TestAReminderWaitsForNoTurn(t *testing.T) {
	for name, message := range map[string]string{"running": "hold", "waiting": "call mail"} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, g *chattest.Gateway) {
				ada := g.Direct("irc", "ada")
				ada.Link(g.Ada)
				set(t, g, g.Ada, "trip", `{"text":"pack","in":"5s"}`)
				ada.Say("/attach trip")
				chattest.Must(g.Chat.ConfirmSurface(t.Context(), g.Ada, chattest.Must(g.Chat.Surfaces(t.Context(), g.Ada, "", "", 1))[0].ID))
				g.Send(g.Ada, "trip", message)
				ada.Hear()
				w := g.Watch(g.Ada, "trip", "")
				chattest.Pass(5 * time.Second)
				expect.Equal(t, "the attached chat", ada.Hear(), "Reminder: pack")
				expect.Equal(t, "the history", last(g.History(g.Ada, "trip")), "Reminder: pack")

				g.Send(g.Ada, "trip", "and now?")
				if name == "waiting" {
					expect.NoError(t, g.Decide(g.Ada, g.OpenApproval(), true))
				}
				g.Model.Release()
				expect.Contains(t, strings.Join(g.Model.Prompt(), "|"), "Reminder: pack|and now?")
				expect.Contains(t, ada.Hear(), "```\nand now?\n```\nre: and now?")
				expect.Contains(t, strings.Join(w.Seen(), "|"), "Reminder: pack", "re: and now?")
			})
		})
	}
}

func TestAfterDowntimeEachComesOnceWithANote(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		ada := g.Direct("irc", "ada")
		setIn(t, g, ada, `{"text":"tea","in":"10m"}`)
		id := setIn(t, g, ada, `{"text":"stretch","cron":"0 * * * *"}`)
		g.Restart(5*time.Hour + 30*time.Minute)
		repeats := "It repeats. To end it, send `/reminders cancel " + id + "`."
		expect.Equal(t, "late", ada.Hear(), "Reminder: tea\n\nThis is late: it was due on Saturday 2000-01-01 at 00:10 (UTC).\n"+
			"Reminder: stretch\n\nThis is late: it was due on Saturday 2000-01-01 at 01:00 (UTC). "+repeats)
		chattest.Pass(30 * time.Minute)
		expect.Equal(t, "the next tick", ada.Hear(), "Reminder: stretch\n\n"+repeats)
		expect.Contains(t, ada.Say("/reminders cancel `"+strings.ToUpper(id)+"`."), "is cancelled")
		chattest.Pass(time.Hour)
		expect.Equal(t, "cancelled", ada.Hear(), "")
	})
}

func TestOneThatFailsIsKeptAndDelaysNoOther(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		ada := g.Direct("irc", "ada")
		setIn(t, g, ada, `{"text":"tea","in":"59s"}`)
		set(t, g, g.Bob, "c", `{"text":"coffee","in":"1m"}`)
		mend := g.FailWrites("INSERT ON outbox")
		chattest.Pass(time.Minute)
		expect.Equal(t, "the other", last(g.History(g.Bob, "c")), "Reminder: coffee")
		mend()
		chattest.Pass(time.Minute)
		expect.Equal(t, "tried again", ada.Hear(), "Reminder: tea")
	})
}

func TestAPromptRunsAsItsOwnerAndSetsNoReminder(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		eve := g.Group("eve")
		setIn(t, g, eve, `{"text":"call note","in":"1m","prompt":true}`)
		set(t, g, g.Ada, "c", `{"text":"use reminder_create {\"text\":\"again\",\"in\":\"1m\",\"prompt\":true}","in":"2m","prompt":true}`)
		set(t, g, g.Bob, "c", `{"text":"the news","in":"3m","prompt":true}`)
		chattest.Pass(time.Minute)
		expect.Contains(t, eve.Hear(), "Reminder for `eve`: the prompt `call note`", "got: ")
		expect.Equal(t, "for whom", g.Tools.Callers()[0].Person, "irc:eve")
		chattest.Pass(time.Minute)
		expect.Contains(t, result(g), "only a person's own message can set a reminder")
		expect.Equal(t, "bred", texts(t, g, g.Ada), nil)
		g.EditConfig("", "[[budgets]]\nper = 'user'\ndaily_tokens = 1")
		chattest.Pass(time.Minute)
		expect.Equal(t, "over budget", last(g.History(g.Bob, "c")), "failed: budget_exceeded")
	})
}

func TestTheirNumberIsLimited(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		var id string
		for range 49 {
			id = set(t, g, g.Ada, "c", `{"text":"tea","in":"1d"}`)
			chattest.Pass(5 * time.Second)
		}
		set(t, g, g.Ada, "old", `{"text":"tea","in":"1d"}`)
		g.Send(g.Ada, "c", create+`{"text":"too many","in":"1d"}`)
		expect.Contains(t, result(g), "not made", "50 reminders")
		set(t, g, g.Bob, "c", `{"text":"another's","in":"1d"}`)
		expect.Equal(t, "the page after the 49th", len(chattest.Must(g.Chat.Reminders(t.Context(), g.Ada, id, 10))), 1)

		g.EditConfig("", "[[access]]\nname = 'r'\neffect = 'deny'\nactions = ['chat']\nconversations = ['old']")
		set(t, g, g.Ada, "c", `{"text":"in place of one that has lapsed","in":"1d"}`)
	})
}

func TestACallerThatKeepsItsOwnHistoryIsToldThereIsNoPlace(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		request := wire.MessageRequest{Content: create + `{"text":"tea","in":"1m"}`}
		chattest.Must(g.Chat.Send(t.Context(), chat.FromClient{Who: g.Ada, Request: request, Given: &chat.Given{}}))
		chattest.Pass(0)
		expect.Contains(t, result(g), "no place to which a reminder could be delivered")
	})
}
