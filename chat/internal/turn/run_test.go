package turn_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestTurnsRunInOrderAndConversationsDoNotWait(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "slow", "hold on")
		g.Send(g.Ada, "slow", "next")
		g.Send(g.Ada, "quick", "hello")
		expect.Equal(t, "the other conversation", g.History(g.Ada, "quick"), []string{"hello", "re: hello"})
		expect.Equal(t, "while the first is held", g.History(g.Ada, "slow"), []string{"hold on", "next"})
		g.Model.Release()
		expect.Equal(t, "afterwards", g.History(g.Ada, "slow"), []string{"hold on", "first second", "next", "re: next"})
		expect.Equal(t, "the last prompt", g.Model.Prompt(), []string{"hold on", "first second", "next"})
	})
}

func TestStopEndsTheRunningTurnAndTheQueuedOnes(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "hold on")
		g.Send(g.Ada, "c", "queued")
		expect.NoError(t, g.Chat.Abort(t.Context(), g.Ada, "c"))
		chattest.Pass(0)
		g.Send(g.Ada, "c", "later")
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"hold on", "aborted: first ", "queued", "aborted: ", "later", "re: later"})
		expect.Equal(t, "model calls", len(g.Model.Requests()), 2)
	})
}

func TestDeletingAConversationEndsItsTurnAndTellsItsChat(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		direct := g.Direct("irc", "ada")
		direct.Link(g.Ada)
		direct.Say("hold on")
		conversations := chattest.Must(g.Chat.Conversations(t.Context(), g.Ada, "", 10))
		expect.NoError(t, g.Chat.Delete(t.Context(), g.Ada, string(conversations[0].ID)))
		g.Model.Release()
		expect.Equal(t, "the chat", direct.Hear(), "I could not answer: the conversation was deleted.")
		spent := chattest.Must(g.Chat.Usage(t.Context(), g.Ada, chat.UsageRequest{Limit: 10}))
		expect.Equal(t, "calls that are still charged", spent[0].Calls, 1)
	})
}

func TestAChatIsToldOfAnAnswerThatIsNotWhole(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		group := g.Group("ada")
		expect.Equal(t, "at the cap", group.Say("cut"), "half\nThat answer was cut off at the model's limit.")
		expect.Equal(t, "filtered", group.Say("decline"), "half\nThe model or its provider refused to say more.")
	})
}

func TestAFailureIsStoredWithoutItsInternals(t *testing.T) {
	chattest.Run(t, "[limits]\nreply_bytes = 1024", func(t *testing.T, g *chattest.Gateway) {
		heard := g.Group("ada").Say("fail now")
		expect.Equal(t, "the chat", heard, "I could not answer: the model's provider answered with an error; the gateway's log has the details. Send `/retry` to try again.")
		g.Send(g.Ada, "c", strings.Repeat("x", 1024))
		expect.Equal(t, "a reply over the limit", g.History(g.Ada, "c")[1], "failed: reply_too_long")
	})
}

func TestAnAgentsErrorOrPanicFailsOnlyItsTurn(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		for _, script := range []func(context.Context, agent.Input, agent.Events) error{
			func(context.Context, agent.Input, agent.Events) error { panic("broken") },
			func(context.Context, agent.Input, agent.Events) error { return (*wire.Error)(nil) },
			func(context.Context, agent.Input, agent.Events) error { return errors.New("broken") },
			func(context.Context, agent.Input, agent.Events) error { return wire.Errorf(wire.CodeAgentError, "no") },
			chattest.Says("a\x00b"),
		} {
			g.Agent.OnRun = script
			chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", AgentID: "scripted", Content: "go"}))
		}
		expect.Equal(t, "history", g.History(g.Ada, "c"),
			[]string{"go", "failed: internal", "go", "failed: internal", "go", "failed: internal", "go", "failed: agent_error", "go", "a\uFFFDb"})
	})
}

func TestAnyAgentsSecretsAreMasked(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		head, tail := chattest.Secret[:6], chattest.Secret[6:]
		g.Agent.OnRun = func(ctx context.Context, _ agent.Input, events agent.Events) error {
			say := func(text string) { expect.NoError(t, events.Emit(provider.Delta{Text: []byte(text)})) }
			say("kept " + head)
			say(tail + ", " + head[:1])
			events.Announce(wire.Part{Kind: wire.PartToolStart, ToolCallID: "1", ToolName: "search"})
			say("discarded " + head)
			expect.NoError(t, events.Rewind(ctx))
			say("and at the end " + head[:2])
			return nil
		}
		chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", AgentID: "scripted", Content: "go"}))
		expect.Equal(t, "the reply", g.History(g.Ada, "c")[1], "kept [redacted], "+head[:1]+"and at the end "+head[:2])
	})
}

func TestAQueuedTurnIsCheckedWhenItBegins(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "hold on")
		g.Send(g.Ada, "c", "after being disabled")
		g.Send(g.Bob, "c", "hold on")
		chattest.Must(g.Request(g.Bob, wire.MessageRequest{ConversationID: "c", AgentID: "scripted", Content: "after the reload"}))
		expect.NoError(t, g.Store.DisableUser(t.Context(), g.Ada.UserID))
		g.EditConfig(`id = "scripted"`, `id = "renamed"`)
		g.Model.Release()
		expect.Equal(t, "outcomes", []string{g.History(g.Ada, "c")[3], g.History(g.Bob, "c")[3]}, []string{"failed: forbidden", "failed: agent_error"})
	})
}

func TestARetryDiscardsOnlyTheBrokenAnswer(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "flaky")
		w := g.Watch(g.Ada, "c", "")
		chattest.Pass(time.Second)
		expect.Equal(t, "events", w.Seen(), []string{"message flaky", "start 1", "text half", "end retrying", "start 2", "text re: flaky", "end completed"})
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"flaky", "re: flaky"})
	})
}

func TestTheHistoryHasToolStepsButNoFailedReply(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		for _, text := range []string{"call note", "think", "fail", "last"} {
			g.Send(g.Ada, "c", text)
		}
		expect.Equal(t, "the prompt", g.Model.Prompt(),
			[]string{"call note", "Looking.", "ran note", "got: ran note", "think", "done", "fail", "[No reply was given.]", "last"})
	})
}

func TestACallerMayBringItsOwnHistory(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "stored")
		given := &chat.Given{System: "Be brief.", Turns: []chat.GivenTurn{{Text: "asked", Reply: "answered"}}}
		chattest.Must(g.Chat.Send(t.Context(), chat.FromClient{Who: g.Ada, Request: wire.MessageRequest{ConversationID: "c", Content: "now"}, Given: given}))
		chattest.Pass(0)
		expect.Equal(t, "the prompt", append(g.Model.Prompt(), g.Model.Last().System), []string{"asked", "answered", "now", "Be brief."})
	})
}

func TestOldTurnsAreSummarisedOnce(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", "context_tokens = 2000")
		for range 8 {
			g.Send(g.Ada, "c", strings.Repeat("word ", 60))
		}
		calls := len(g.Model.Requests())
		g.Send(g.Ada, "c", "short")
		expect.Equal(t, "further model calls", len(g.Model.Requests())-calls, 1)
		expect.Contains(t, g.Model.Prompt()[0], "A summary of our conversation")
	})
}

func TestADrainFinishesTheRunningTurnAndTakesNoMore(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "hold on")
		g.Send(g.Ada, "c", "queued")
		go g.Chat.Drain(t.Context())
		chattest.Pass(0)
		chattest.Refused(t, chattest.Err(g.Request(g.Ada, wire.MessageRequest{Content: "late"})), wire.CodeUnavailable, "shutting down")
		g.Model.Release()
		expect.Equal(t, "after the drain", g.History(g.Ada, "c"), []string{"hold on", "first second", "queued"})
		g.Restart(0)
		expect.Equal(t, "after the restart", g.History(g.Ada, "c")[3], "re: queued")
	})
}

func TestATurnWhoseProviderIsRemovedMeanwhileCallsNoOtherServer(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "ponder note")
		g.EditConfig("", "[[providers]]\nname = 'other'\nkind = 'echo'")
		for range 3 {
			g.EditConfig(`"fake/`, `"other/`)
		}
		g.EditConfig(`name = "fake"`, `name = "renamed"`)
		g.Model.Release()
		expect.Equal(t, "the outcome", g.History(g.Ada, "c")[1], "failed: agent_error")
	})
}
