package command_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

// offering makes the agent offer these, and reply with its model and the message.
func offering(offers outside.Offers) chattest.OutsideAnswer {
	return chattest.Does(func(ctx context.Context, turn outside.Turn, host outside.Host) error {
		host.Offer(ctx, offers)
		return host.Text(turn.Model + ": " + turn.Typed)
	})
}

func TestAnAgentsOwnCommandsAreListedAndPassedOn(t *testing.T) {
	chattest.RunOutside(t, "acp", "", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = offering(outside.Offers{Commands: []outside.Command{
			{Name: "review", Description: "Review `it` @everyone", Hint: "branch"}, {Name: "new"}, {Name: "no good"},
		}})
		expect.Contains(t, g.Command(g.Ada, "c", "/review").Result.Message, "there is no command")
		g.Send(g.Ada, "c", "hello")
		g.Restart(time.Second)

		eve := g.Direct("work", "eve")
		_, own, _ := strings.Cut(eve.Say("/help"), "The agent's own:")
		expect.Equal(t, "help", own, "\n\n- `/review [branch]`: `Review 'it' @everyone`")
		expect.Equal(t, "in a chat", eve.Say("/review main"), ": /review main")
		expect.Equal(t, "from a client", g.Command(g.Ada, "c", "/review main").Result.Message, "Sent to the agent.")
		expect.Equal(t, "history", g.History(g.Ada, "c")[2:], []string{"/review main", ": /review main"})
		entry, _ := g.Config.Agent("outside")
		expect.Equal(t, "listed for clients", len(g.Chat.AgentCommands(entry)), 1)
	})
}

func TestAnOutsideAgentHasNoThinkingLevel(t *testing.T) {
	chattest.RunOutside(t, "http", "", func(t *testing.T, g *chattest.Gateway) {
		eve := g.Direct("work", "eve")
		expect.Contains(t, eve.Say("/thinking high"), "decides for itself")
		expect.Contains(t, eve.Say("/status"), "Agent outside on http/outside. Turns: 0")
	})
}
