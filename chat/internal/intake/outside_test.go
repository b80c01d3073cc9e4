package intake_test

import (
	"context"
	"testing"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestAskingAnOutsideAgentAgainIsAFurtherMessage(t *testing.T) {
	chattest.RunOutside(t, "http", "", func(t *testing.T, g *chattest.Gateway) {
		first := g.Send(g.Ada, "c", "refund order 7")
		last := g.Send(g.Ada, "c", "thanks")
		again := wire.RegenerateRequest{ConversationID: "c", MessageID: string(first.MessageID), LastMessageID: string(last.MessageID)}
		chattest.Must(g.Chat.Regenerate(t.Context(), g.Ada, again))
		chattest.Pass(0)
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"refund order 7", "re: refund order 7", "thanks", "re: thanks", "refund order 7", "re: refund order 7"})

		chattest.Refused(t, chattest.Err(g.Chat.Regenerate(t.Context(), g.Ada, again)), wire.CodeConflict, "newer message")
		again.Content = new("refund order 8")
		chattest.Refused(t, chattest.Err(g.Chat.Regenerate(t.Context(), g.Ada, again)), wire.CodeConflict, "cannot be edited")

		eve := g.Direct("work", "eve")
		eve.Say("hello")
		expect.Equal(t, "a retry in a chat", eve.Say("/retry"), "This message was sent to the agent again, so it may repeat an action.\nre: hello")
		eve.Say("/new")
		expect.Contains(t, eve.Say("/retry"), "before the last /new")
	})
}

func TestAMessageThatAnOutsideAgentIsAnsweringCanBeNeitherEditedNorRetried(t *testing.T) {
	chattest.RunOutside(t, "http", "", func(t *testing.T, g *chattest.Gateway) {
		release := make(chan struct{})
		g.Outside.Answers = chattest.Does(func(_ context.Context, turn outside.Turn, host outside.Host) error {
			<-release
			return host.Text("re: " + turn.Typed)
		})
		eve := g.Direct("work", "eve")
		eve.Say("refund order 7")
		for range 2 {
			chattest.Must(g.Submit(eve.With("refund order 8", func(in *wire.Ingress) { in.Operation, in.NativeMessageID = wire.OpMessageEdit, "native-1" })))
		}
		expect.Equal(t, "the answer to an edit", eve.Hear(), "This agent cannot take back what it was sent, so it does not see your edit. Send the change as a new message.")
		expect.Contains(t, eve.Say("/retry"), "still being answered")
		close(release)
		chattest.Pass(0)
		expect.Equal(t, "the reply", eve.Hear(), "re: refund order 7")
		expect.Equal(t, "calls of the client", len(g.Outside.Turns()), 1)
	})
}
