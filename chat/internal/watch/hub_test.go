package watch_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/watch"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestANodeThatHearsNothingCatchesUpFromTheDatabase(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		deaf := &watch.Hub{Store: g.Store, Bus: chattest.Must(bus.New(bus.Options{})), Logger: slog.New(slog.DiscardHandler)}
		go deaf.Run(t.Context())
		w := &chattest.Watcher{}
		w.Watch = chattest.Must(deaf.Watch(t.Context(), watch.Request{ConversationID: g.Send(g.Ada, "c", "hold on").ConversationID}, w))
		w.Watch.Release()
		chattest.Pass(0)
		g.Model.Release()
		expect.Equal(t, "before the check", w.Seen(), nil)
		chattest.Pass(3 * time.Second)
		expect.Equal(t, "after it", w.Seen(), []string{"start 1", "text first second", "end completed"})

		expect.NoError(t, g.Chat.Delete(t.Context(), g.Ada, "c"))
		chattest.Pass(3 * time.Second)
		expect.Equal(t, "closed once the conversation is deleted", w.Closed(), true)
	})
}

func TestANodeThatHearsNothingShowsAnApprovalRequest(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		deaf := &watch.Hub{Store: g.Store, Bus: chattest.Must(bus.New(bus.Options{})), Logger: slog.New(slog.DiscardHandler)}
		go deaf.Run(t.Context())
		w := &chattest.Watcher{}
		w.Watch = chattest.Must(deaf.Watch(t.Context(), watch.Request{ConversationID: g.Send(g.Ada, "c", "ponder mail").ConversationID}, w))
		w.Watch.Release()
		chattest.Pass(0)
		g.Model.Release()
		chattest.Pass(10 * time.Second)
		expect.Equal(t, "while it waits", w.Seen(), []string{"start 1", "text Looking.", "approval mail"})

		expect.NoError(t, g.Decide(g.Ada, g.OpenApproval(), true))
		chattest.Pass(3 * time.Second)
		expect.Equal(t, "afterwards", w.Seen()[3:], []string{"call mail", "result mail", "text \n\ngot: ran mail", "end completed"})
	})
}

type brokenSink struct{ chattest.Watcher }

func (*brokenSink) Send(event wire.Event) {
	if event.EventName() == wire.EventAgentEnd {
		panic("the sink is broken")
	}
}

func TestASinkThatPanicsClosesOnlyItsOwnWatch(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "hold on")
		broken := &brokenSink{}
		broken.Watch = chattest.Must(g.Chat.WatchOwn(t.Context(), g.Ada, "c", "", broken))
		broken.Watch.Release()
		other := g.Watch(g.Ada, "c", "")
		g.Model.Release()
		expect.Equal(t, "closed", []bool{broken.Closed(), other.Closed()}, []bool{true, false})
		expect.Equal(t, "the other watcher", other.Seen()[2:], []string{"text first second", "end completed"})
	})
}
