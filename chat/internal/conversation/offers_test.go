package conversation_test

import (
	"context"
	"testing"
	"time"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func TestAnAgentsOwnModelsCanBeChosen(t *testing.T) {
	chattest.RunOutside(t, "acp", "", func(t *testing.T, g *chattest.Gateway) {
		offers := outside.Offers{Models: []string{"lab/small", "lab/large", "lab/large", "<@everyone>"}, Commands: []outside.Command{{Name: "review"}}}
		g.Outside.Answers = chattest.Does(func(ctx context.Context, turn outside.Turn, host outside.Host) error {
			host.Offer(ctx, offers)
			return host.Text("on " + turn.Model)
		})
		g.Send(g.Ada, "c", "one")
		g.Restart(time.Second)
		expect.Equal(t, "the choice", g.Command(g.Ada, "c", "/model").Result.Message, "The model is acp/outside. You can choose from: acp/outside, acp/lab/small, acp/lab/large.")
		g.Command(g.Ada, "c", "/model lab/large")
		offers.Models = []string{"lab/small"}
		g.Send(g.Ada, "c", "two")
		g.Send(g.Ada, "c", "once it is no longer offered")
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"one", "on ", "two", "on lab/large", "once it is no longer offered", "on "})
	})
}
