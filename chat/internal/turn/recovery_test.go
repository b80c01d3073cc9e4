package turn_test

import (
	"context"
	"testing"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestATakeoverAnswersOnceAndFencesTheOldNode(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		group := g.Group("ada")
		group.Say("ponder note")
		g.Crash()
		expect.Equal(t, "model calls", len(g.Model.Requests()), 2)
		g.Model.Release()
		expect.Equal(t, "the chat", group.Hear(), "Looking.\n\ngot: ran note")
		expect.Equal(t, "tools", g.Tools.Ran(), []string{"note"})
	})
}

func TestATakeoverUsesStoredResults(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "slowly note")
		g.Crash()
		g.Model.Release()
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"slowly note", "Looking.\n\ngot: ran note"})
		expect.Equal(t, "tools", g.Tools.Ran(), []string{"note"})
	})
}

func TestACallThatWasUnderWayIsNotRepeated(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "call block")
		g.Crash()
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"call block", "failed: tool_outcome_unknown"})
		expect.Equal(t, "tools", g.Tools.Ran(), []string{"block"})
	})
}

func TestOnlyCrashesCountAgainstATurn(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "hold on")
		for range 4 {
			g.Restart(0)
		}
		g.Crash()
		g.Crash()
		chattest.Pass(time.Second)
		expect.Equal(t, "after two crashes", g.History(g.Ada, "c"), []string{"hold on"})
		g.Crash()
		expect.Equal(t, "after three", g.History(g.Ada, "c"), []string{"hold on", "failed: interrupted"})
	})
}

func TestAnAgentDeclaresWhatACrashMeans(t *testing.T) {
	for want, declared := range map[string]agent.Recovery{
		"asked again":                   agent.AskAgain,
		"resumed":                       agent.Resume,
		"failed: agent_outcome_unknown": agent.OutcomeUnknown,
	} {
		t.Run(want, func(t *testing.T) {
			chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
				g.Agent.Declared = declared
				g.Agent.OnResume = chattest.Says("resumed")
				g.Agent.OnRun = func(ctx context.Context, _ agent.Input, _ agent.Events) error {
					g.Agent.OnRun = chattest.Says("asked again")
					<-ctx.Done()
					return ctx.Err()
				}
				for range 2 {
					chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", AgentID: "scripted", Content: "go"}))
				}
				g.Crash()
				expect.Equal(t, "the interrupted turn, and the one that was queued", g.History(g.Ada, "c"), []string{"go", want, "go", "asked again"})
			})
		})
	}
}

func TestProgressThatCannotBeStoredFailsTheTurnAfterAFewTries(t *testing.T) {
	for event, want := range map[string]struct {
		modelCalls int
		outcome    string
	}{
		"INSERT ON steps":                {3, "failed: storage_unavailable"},
		"INSERT ON tool_calls":           {3, "failed: storage_unavailable"},
		"UPDATE ON tool_calls":           {1, "failed: storage_unavailable"},
		"UPDATE OF result ON tool_calls": {1, "failed: tool_outcome_unknown"},
	} {
		t.Run(event, func(t *testing.T) {
			chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
				g.FailWrites(event)
				g.Send(g.Ada, "c", "call note")
				chattest.Pass(25 * time.Second)
				expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"call note", want.outcome})
				expect.Equal(t, "model calls", len(g.Model.Requests()), want.modelCalls)
				charged := chattest.Must(g.Chat.Usage(t.Context(), g.Ada, chat.UsageRequest{Limit: 10}))
				expect.Equal(t, "charged calls", charged[0].Calls, int64(want.modelCalls))
			})
		})
	}
}

func TestATurnOutlastsAShortDatabaseFailure(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		// Each turn has its own tries.
		for range 4 {
			mend := g.FailWrites("INSERT ON steps")
			g.Send(g.Ada, "c", "call note")
			mend()
			chattest.Pass(5 * time.Second)
		}
		expect.Equal(t, "the last outcome", g.History(g.Ada, "c")[7], "Looking.\n\ngot: ran note")
		expect.Equal(t, "tool calls", len(g.Tools.Ran()), 4)
	})
}

func TestAFinishedReplyIsHeldUntilItCanBeStored(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "hold on")
		mend := g.FailWrites("INSERT ON messages")
		g.Model.Release()
		chattest.Pass(20 * time.Second)
		mend()
		chattest.Pass(3 * time.Second)
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"hold on", "first second"})
		expect.Equal(t, "model calls", len(g.Model.Requests()), 1)
	})
}
