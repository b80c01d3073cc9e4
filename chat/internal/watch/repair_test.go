package watch_test

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/watch"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const round = 3 * time.Second

// deafNode has a bus of its own, so it hears nothing. It counts what its repairs read.
type deafNode struct {
	*store.Store
	hub                  *watch.Hub
	calls, rows, replies atomic.Int64
	// failing makes the second read of each repair fail.
	failing atomic.Bool
}

func startDeafNode(t *testing.T, g *chattest.Gateway) *deafNode {
	n := &deafNode{Store: g.Store}
	n.hub = &watch.Hub{Store: n, Bus: chattest.Must(bus.New(bus.Options{})), Logger: slog.New(slog.DiscardHandler)}
	go n.hub.Run(t.Context())
	return n
}

func (n *deafNode) Activity(ctx context.Context, since store.ActivityMark) (store.Activity, error) {
	activity, err := n.Store.Activity(ctx, since)
	n.calls.Add(1)
	n.rows.Add(int64(len(activity.Conversations)))
	return activity, err
}

func (n *deafNode) Progress(ctx context.Context, ids ...wire.ConversationID) ([]store.Progress, error) {
	if n.failing.Load() {
		return nil, context.DeadlineExceeded
	}
	n.calls.Add(1)
	n.rows.Add(int64(len(ids)))
	return n.Store.Progress(ctx, ids...)
}

func (n *deafNode) Reply(ctx context.Context, id wire.ConversationID, seq int64) (store.Message, error) {
	n.replies.Add(1)
	return n.Store.Reply(ctx, id, seq)
}

func (n *deafNode) watch(t *testing.T, id wire.ConversationID) *chattest.Watcher {
	w := &chattest.Watcher{}
	w.Watch = chattest.Must(n.hub.Watch(t.Context(), watch.Request{ConversationID: id}, w))
	w.Watch.Release()
	return w
}

// readsIn returns the calls and the rows of the next rounds.
func (n *deafNode) readsIn(rounds time.Duration) []int64 {
	n.calls.Store(0)
	n.rows.Store(0)
	chattest.Pass(rounds * round)
	return []int64{n.calls.Load(), n.rows.Load()}
}

func TestIdleWatchesCostNoReads(t *testing.T) {
	chattest.Run(t, "[security]\nmessages_per_minute = 0", func(t *testing.T, g *chattest.Gateway) {
		n := startDeafNode(t, g)
		var last *chattest.Watcher
		watched := 0
		for _, count := range []int{1, 100} {
			for ; watched < count; watched++ {
				last = n.watch(t, g.Send(g.Ada, fmt.Sprint("c", watched), "hello").ConversationID)
			}
			chattest.Pass(3 * round)
			expect.Equal(t, fmt.Sprint("calls and rows with watches: ", count), n.readsIn(10), []int64{10, 0})
		}

		chattest.Pass(time.Second)
		g.Send(g.Ada, "c99", "again")
		expect.Equal(t, "calls and rows for one turn", n.readsIn(1), []int64{2, 2})
		expect.Equal(t, "that turn, which began and ended unheard", last.Seen(), []string{"start 1", "text re: again", "end completed"})
	})
}

func TestARepairThatFailsIsMadeUpFor(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		n := startDeafNode(t, g)
		answered := n.watch(t, g.Send(g.Ada, "answered", "hello").ConversationID)
		deleted := n.watch(t, g.Send(g.Ada, "deleted", "hello").ConversationID)
		chattest.Pass(3 * round)
		n.failing.Store(true)
		g.Send(g.Ada, "answered", "again")
		expect.NoError(t, g.Chat.Delete(t.Context(), g.Ada, "deleted"))
		chattest.Pass(time.Minute)
		expect.Equal(t, "meanwhile", answered.Seen(), nil)
		n.failing.Store(false)
		chattest.Pass(round)
		expect.Equal(t, "afterwards", answered.Seen(), []string{"start 1", "text re: again", "end completed"})
		expect.Equal(t, "the deleted conversation's watch is closed", deleted.Closed(), true)
	})
}

func TestAWaitForApprovalIsReadOnce(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		n := startDeafNode(t, g)
		w := n.watch(t, g.Send(g.Ada, "c", "hello").ConversationID)
		g.Send(g.Ada, "c", "call mail")
		chattest.Pass(2 * round)
		expect.Contains(t, strings.Join(w.Seen(), "\n"), "approval")
		n.replies.Store(0)
		chattest.Pass(10 * round)
		expect.Equal(t, "replies read while nothing happens", n.replies.Load(), 0)
	})
}
