package command_test

import (
	"testing"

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
