package reminder_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestAGroupsAdminCancelsAnyonesByCommandOnly(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		eve, boss := g.Group("eve"), g.Group("boss")
		id := setIn(t, g, eve, `{"text":"noise","cron":"*/5 * * * *"}`)
		private := setIn(t, g, g.Direct("irc", "eve"), `{"text":"the secret","in":"1d"}`)
		chattest.Must(g.Submit(eve.With(create+`{"text":"a thread's secret","in":"1d"}`, func(in *wire.Ingress) {
			in.Message.ThreadID, in.Route.ResponseTarget.ThreadID = "t1", "t1"
			in.Route.ConversationID += ":t1"
		})))
		chattest.Pass(5 * time.Minute)
		inThread := idIn(t, result(g))
		expect.Contains(t, boss.Hear(), "its owner or a group's admin can send `/reminders cancel "+id)

		listed := boss.Say("/reminders")
		expect.Contains(t, listed, id, "`noise`, for `eve`", inThread, "set elsewhere in this chat")
		expect.Equal(t, "shows a secret", strings.Contains(listed, "secret"), false)
		boss.Say("use reminder_list {}")
		expect.Contains(t, result(g), "no reminders")
		boss.Say(`use reminder_cancel {"id":"` + id + `"}`)
		expect.Contains(t, result(g), "no such reminder")
		expect.Contains(t, g.Group("ada").Say("/reminders cancel "+id), "no such reminder")
		expect.Contains(t, boss.Say("/reminders cancel "+private), "no such reminder")

		expect.Contains(t, boss.Say("/reminders cancel "+id), "is cancelled")
		expect.Contains(t, boss.Say("/reminders cancel "+inThread), "is cancelled")
		chattest.Pass(5 * time.Minute)
		expect.Equal(t, "heard", boss.Hear(), "")
	})
}

func TestAGroupHasALimitThatOnePersonCannotUseUp(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		const tea = `{"text":"tea","in":"1d"}`
		g.Direct("irc", "guest0").Link(g.Ada)
		for i := range 5 {
			guest := g.Group(wire.UserID(fmt.Sprint("guest", i)))
			for range 10 {
				setIn(t, g, guest, tea)
				chattest.Pass(5 * time.Second)
			}
			guest.Say(create + tea)
			expect.Contains(t, result(g), "10 reminders in one group")
		}
		g.Group("eve").Say(create + tea)
		expect.Contains(t, result(g), "a group may have 50")
		setIn(t, g, g.Direct("irc", "guest1"), tea)

		// Those that have lapsed make room.
		g.Direct("irc", "guest0").Say("/unlink")
		setIn(t, g, g.Group("eve"), tea)
	})
}

func TestAChatKeepsItsRemindersWhenItIsAttached(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		ada, eve, boss := g.Direct("irc", "ada"), g.Group("eve"), g.Group("boss")
		ada.Link(g.Ada)
		onWeb := set(t, g, g.Ada, "trip", repeating)
		first, second, direct := setIn(t, g, eve, repeating), setIn(t, g, eve, repeating), setIn(t, g, ada, repeating)
		ada.Say("/attach trip")
		attachGroup(t, g)
		ada.Hear()

		expect.Contains(t, eve.Say("/reminders"), first, second)
		expect.Contains(t, eve.Say("/reminders cancel "+first), "is cancelled")
		expect.Contains(t, boss.Say("/reminders cancel "+second), "is cancelled")
		expect.Contains(t, boss.Say("/reminders cancel "+onWeb), "no such reminder")
		expect.Equal(t, "the admin's list", boss.Say("/reminders"), "There are no reminders in this chat.")
		expect.Contains(t, ada.Say("/reminders"), "no reminders")
		expect.Contains(t, ada.Say("/reminders cancel "+direct), "is cancelled")
	})
}
