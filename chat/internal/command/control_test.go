package command_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestAnyoneStopsTheirOwnTurnsAndNoOthers(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		ada, bob := g.Group("11"), g.Group("12")
		ada.Say("hold")
		bob.Say("mine")
		ada.Say("queued")
		expect.Equal(t, "a bystander", g.Group("boss").Say("/stop"), "You have nothing running or queued here.")
		expect.Equal(t, "the chat", ada.Say("/stop"), "Stopped.\nfirst \nre: mine\nStopped before answering.")

		g.Send(g.Ada, "c", "hold")
		expect.Equal(t, "a client", g.Command(g.Ada, "c", "/stop").Result.Data, map[string]any{"stopped": 1})
		expect.Contains(t, g.History(g.Ada, "c")[1], "aborted")
	})
}

func TestStopOutsideAThreadReachesTheSendersThreads(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		inThread := func(thread wire.ThreadID, text string) {
			chattest.Must(g.Submit(g.Group("11").With(text, func(in *wire.Ingress) {
				in.Message.ThreadID, in.Route.ResponseTarget.ThreadID = thread, thread
				in.Route.ConversationID += ":" + string(thread)
			})))
		}
		inThread("a", "hold")
		inThread("b", "/stop")
		expect.Contains(t, g.Group("11").Hear(), "nothing running")
		expect.Contains(t, g.Group("11").Say("/stop"), "first ")
	})
}

func TestRetryAnswersTheSendersLastMessageAgain(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		ada, bob := g.Group("11"), g.Group("12")
		expect.Contains(t, ada.Say("/retry"), "no conversation here yet")
		ada.Say("hello")
		expect.Contains(t, bob.Say("/retry"), "another person's")
		expect.Contains(t, ada.Say("/retry please"), "alone")
		retry := ada.Message("/retry")
		chattest.Must(g.Submit(retry))
		expect.Equal(t, "a redelivery is a duplicate", chattest.Must(g.Submit(retry)).Duplicate, true)
		expect.Equal(t, "the chat, and the prompt's length", []any{ada.Hear(), len(g.Model.Prompt())}, []any{"re: hello", 1})
		ada.Say("hold")
		expect.Contains(t, ada.Say("/retry"), "still being answered")

		g.Send(g.Ada, "c", "hi")
		expect.Equal(t, "a client's retry begins a turn", g.Command(g.Ada, "c", "/retry").Queued.Seq, int64(2))
		expect.Equal(t, "its history", g.History(g.Ada, "c"), []string{"hi", "re: hi"})
	})
}

func TestAButtonActsOnlyOnItsOwnTurnAndForItsOwnPerson(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		ada, bob := g.Group("11"), g.Group("12")
		asked := ada.Message("hold")
		stop := wire.NewButton(wire.ActionStop, "", string(chattest.Must(g.Submit(asked)).TurnID))
		expect.Contains(t, bob.Press(stop), "refused: that button is out of date, or is for another")
		expect.Contains(t, g.Direct("irc", "12").Press(stop), "refused: that button")
		expect.Equal(t, "the press", ada.Press(stop), "Stopped.")
		retry := ada.Receive()[0].Buttons[0]

		expect.Contains(t, bob.Press(retry), "refused: the last message here is another person's")
		expect.Equal(t, "the press", ada.Press(retry), "")
		expect.Contains(t, ada.Press(retry), "refused: that button is out of date")
		expect.Contains(t, ada.Press(stop), "refused: that button is out of date")
		g.Model.Release()
		replies := ada.Receive()
		expect.Equal(t, "the reply", []any{len(replies), replies[0].Message.Content, replies[0].Message.ReplyToID}, []any{1, "first second", asked.Ingress.NativeMessageID})

		for _, forged := range []string{"", "new:", "/new", "stop", "retry:", "approve:", "review:\x00"} {
			expect.Contains(t, ada.Press(wire.Button{Data: forged}), "refused: ")
		}
		expect.Contains(t, g.Direct("club", "66").Press(stop), "refused: this sender is not")
	})
}

func TestTheMenuHasEachCommandOnce(t *testing.T) {
	menu := chat.Menu()
	for i, entry := range menu {
		if slices.ContainsFunc(menu[:i], func(other wire.MenuCommand) bool { return other.Name == entry.Name }) || len(entry.Description) > 100 {
			t.Errorf("%+v is repeated or too long", entry)
		}
		expect.Equal(t, "what is no lower-case letter in "+entry.Argument, strings.Trim(entry.Argument, "abcdefghijklmnopqrstuvwxyz"), "")
	}
	expect.Equal(t, "/approve and /stop are those that anyone may use", []bool{
		slices.Contains(menu, wire.MenuCommand{Name: "approve", Description: "Let a waiting tool call run", Argument: "id"}),
		slices.Contains(menu, wire.MenuCommand{Name: "stop", Description: "Stop your own running and queued messages", Argument: "approval"}),
	}, []bool{true, true})
}
