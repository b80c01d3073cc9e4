package command_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func TestRemindersAreListedAndCancelled(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", "max_steps = 3\nbuiltin = ['reminders']")
		eve := g.Group("eve")
		eve.Say(`use reminder_create {"text":"tea","in":"1h"}`)
		listed := eve.Say("/reminders")
		expect.Contains(t, listed, "at 01:00 (UTC): `tea`")
		expect.Contains(t, eve.Say("/reminders cancel "+chattest.Quoted(listed)), "is cancelled")
		expect.Contains(t, eve.Say("/reminders cancel "+chattest.Quoted(listed)), "no such reminder")
	})
}

func TestRetryPassesOverADeliveredReminderAndKeepsIt(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", "max_steps = 3\nbuiltin = ['reminders']")
		for owner, asker := range map[chattest.Chat]chattest.Chat{g.Group("eve"): g.Group("ada"), g.Direct("irc", "ada"): g.Direct("irc", "ada")} {
			owner.Say(`use reminder_create {"text":"tea","in":"5s"}`)
			asker.Say("a question")
			chattest.Pass(5 * time.Second)
			expect.Contains(t, asker.Hear(), "Reminder")
			expect.Contains(t, asker.Say("/retry"), "a question")
			prompt := strings.Join(g.Model.Prompt(), "|")
			expect.Contains(t, prompt, "is due.)")
			expect.Equal(t, "times asked", strings.Count(prompt, "a question"), 1)
		}
	})
}

func TestStatusCountsNoDeliveredReminderAsUnfinished(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", "max_steps = 3\nbuiltin = ['reminders']")
		g.Send(g.Ada, "c", `use reminder_create {"text":"tea","in":"5s"}`)
		g.Send(g.Ada, "c", "hold")
		chattest.Pass(5 * time.Second)
		expect.Contains(t, g.Command(g.Ada, "c", "/status").Result.Message, "Turns: 3, of which 1 running")
	})
}
