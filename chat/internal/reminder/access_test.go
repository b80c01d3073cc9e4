package reminder_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

const repeating = `{"text":"the secret","cron":"*/5 * * * *"}`

// Each case sets a reminder, takes its owner's access away, and returns the chat in which it was set.
func TestTheyEndWhenTheirOwnerLosesAccess(t *testing.T) {
	for name, lose := range map[string]func(*testing.T, *chattest.Gateway, chattest.Chat){
		"disabled, and enabled again": func(t *testing.T, g *chattest.Gateway, _ chattest.Chat) {
			set(t, g, g.Ada, "trip", repeating)
			expect.NoError(t, g.Store.DisableUser(t.Context(), g.Ada.UserID))
			expect.NoError(t, g.Store.EnableUser(t.Context(), g.Ada.UserID))
		},
		"unlinked": func(t *testing.T, g *chattest.Gateway, ada chattest.Chat) {
			setIn(t, g, ada, repeating)
			setIn(t, g, g.Group("ada"), repeating)
			ada.Say("/unlink")
		},
		"pairing revoked, and approved again": func(t *testing.T, g *chattest.Gateway, _ chattest.Chat) {
			eve := g.Direct("club", "eve")
			pairing := eve.Pair(wire.RoleOperator)
			setIn(t, g, eve, repeating)
			chattest.Must(chattest.Must(g.Chat.Pairings(g.Root, false)).Revoke(t.Context(), pairing))
			eve.Pair(wire.RoleOperator)
		},
		"made a viewer": func(t *testing.T, g *chattest.Gateway, ada chattest.Chat) {
			setIn(t, g, ada, repeating)
			g.EditConfig(`direct = true, agent = "assistant", default_role = "operator"`, `direct = true, agent = "assistant", default_role = "viewer"`)
		},
		"a rule denies chatting": func(t *testing.T, g *chattest.Gateway, _ chattest.Chat) {
			set(t, g, g.Ada, "trip", repeating)
			g.EditConfig("", "[[access]]\nname = 'r'\neffect = 'deny'\nactions = ['chat']")
		},
		"a rule denies the tool": func(t *testing.T, g *chattest.Gateway, ada chattest.Chat) {
			setIn(t, g, ada, repeating)
			g.EditConfig("", "[[access]]\nname = 'r'\neffect = 'deny'\nactions = ['call']\ntools = ['builtin/reminder_*']")
		},
		"detached": func(t *testing.T, g *chattest.Gateway, _ chattest.Chat) {
			attachGroup(t, g)
			setIn(t, g, g.Group("eve"), repeating)
			g.Group("ada").Say("/detach")
		},
		"conversation deleted": func(t *testing.T, g *chattest.Gateway, _ chattest.Chat) {
			set(t, g, g.Ada, "gone", repeating)
			expect.NoError(t, g.Chat.Delete(t.Context(), g.Ada, "gone"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, g *chattest.Gateway) {
				ada := g.Direct("irc", "ada")
				ada.Link(g.Ada)
				g.Send(g.Ada, "trip", "hello")
				lose(t, g, ada)
				expect.Equal(t, "listed", texts(t, g, g.Ada), nil)
				chattest.Pass(5 * time.Minute)
				expect.Equal(t, "heard", ada.Hear()+g.Group("ada").Hear()+g.Direct("club", "eve").Hear(), "")
				expect.Equal(t, "kept", len(chattest.Must(g.Store.DueReminders(t.Context(), time.Now().Add(time.Hour), 10))), 0)
				expect.Equal(t, "stored", strings.HasPrefix(last(g.History(g.Ada, "trip")), "Reminder"), false)
			})
		})
	}
}

func TestAPrivateOneAvoidsAConversationThatHasBecomeShared(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		ada, group := g.Direct("irc", "ada"), g.Group("ada")
		ada.Link(g.Ada)
		id := set(t, g, g.Ada, "trip", `{"text":"the secret","in":"1m"}`)
		ada.Say("/attach trip")
		chattest.Must(g.Chat.ConfirmSurface(t.Context(), g.Ada, chattest.Must(g.Chat.Surfaces(t.Context(), g.Ada, "", "", 1))[0].ID))
		setIn(t, g, ada, `{"text":"the other secret","in":"1m","prompt":true}`)
		attachGroup(t, g)
		ada.Hear()
		before := g.History(g.Ada, "trip")

		expect.Equal(t, "listed in the group", group.Say("/reminders"), "You have no reminders in this conversation.")
		chattest.Pass(time.Minute)
		expect.Equal(t, "the group", group.Hear(), "")
		expect.Equal(t, "the shared conversation", g.History(g.Ada, "trip"), before)
		expect.Contains(t, ada.Hear(), "the other secret", "It was not run")
		expect.Equal(t, "a conversation of its own", last(g.History(g.Ada, "reminder-"+id)), "Reminder: the secret")
	})
}

func TestWhoSeesAndCancelsWhich(t *testing.T) {
	run(t, func(t *testing.T, g *chattest.Gateway) {
		ada, club := g.Direct("irc", "ada"), g.Direct("club", "ada")
		ids := map[string]string{"as-guest": setIn(t, g, ada, `{"text":"as-guest","in":"1d"}`)}
		ada.Link(g.Ada)
		club.Pair(wire.RoleOperator)
		club.Link(g.Ada)
		for text, c := range map[string]chattest.Chat{"in-direct": ada, "in-group": g.Group("ada"), "in-club": club, "of-eve": g.Group("eve")} {
			ids[text] = setIn(t, g, c, `{"text":"`+text+`","in":"1d"}`)
		}
		ids["on-web"] = set(t, g, g.Ada, "c", `{"text":"on-web","in":"1d"}`)
		as := func(say func(string)) func(string) string {
			return func(message string) string {
				say(message)
				return result(g)
			}
		}
		inChat := func(c chattest.Chat) func(string) string { return as(func(m string) { c.Say(m) }) }
		for sees, ask := range map[string]func(string) string{
			"as-guest in-direct in-group":       inChat(ada),
			"in-group":                          inChat(g.Group("ada")),
			"of-eve":                            inChat(g.Group("eve")),
			"in-club":                           inChat(club),
			"in-direct in-group in-club on-web": as(func(m string) { g.Send(g.Ada, "c", m) }),
			"nothing, though an admin":          as(func(m string) { g.Send(g.Root, "c", m) }),
		} {
			listed := ask("use reminder_list {}")
			for text, id := range ids {
				expect.Equal(t, text+" is listed", strings.Contains(listed, text), strings.Contains(sees, text), sees)
				if !strings.Contains(sees, text) {
					expect.Contains(t, ask(`use reminder_cancel {"id":"`+id+`"}`), "no such reminder")
				}
			}
		}
		expect.Contains(t, ada.Say("/reminders"), "on this channel", "`"+ids["in-group"]+"`, Sunday 2000-01-02 at 00:00 (UTC): `in-group`")
		expect.Contains(t, ada.Say("/reminders at nine"), "/reminders cancel ID")
		expect.Contains(t, g.Group("eve").Say("/reminders cancel "+ids["in-group"]), "no such reminder")
		chattest.Refused(t, g.Chat.CancelReminder(t.Context(), g.Root, ids["on-web"]), wire.CodeNotFound)

		expect.Contains(t, inChat(g.Group("ada"))(`use reminder_cancel {"id":"`+ids["in-group"]+`"}`), "is cancelled")
		expect.NoError(t, g.Chat.CancelReminder(t.Context(), g.Ada, ids["in-club"]))
		expect.Contains(t, g.Command(g.Ada, "c", "/reminders cancel "+ids["in-direct"]).Result.Message, "is cancelled")
		expect.Equal(t, "left", texts(t, g, g.Ada), []string{"on-web"})
	})
}
