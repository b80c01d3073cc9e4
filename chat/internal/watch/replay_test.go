package watch_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

type sharedWatcher struct {
	*chattest.Watcher
	slots chan struct{}
}

func (w sharedWatcher) ReplaySlots() chan struct{} { return w.slots }

func (w sharedWatcher) count(event string) int {
	return strings.Count(strings.Join(w.Seen(), "\n"), event)
}

func TestAStalledSinkHoldsFewStoredReplies(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		const conversations, slots = 10, 2
		sink := sharedWatcher{&chattest.Watcher{}, make(chan struct{}, slots)}
		resume := sink.Stall()
		var watches []*chat.Watch
		for i := range conversations {
			name := "c" + strconv.Itoa(i)
			g.Send(g.Ada, name, "one")
			id := g.Send(g.Ada, name, "two").ConversationID
			watch := chattest.Must(g.Chat.Watch(t.Context(), chat.WatchRequest{ConversationID: id, FromSeq: 1}, sink))
			defer watch.Close()
			watch.Release()
			chattest.Pass(0)
			watches = append(watches, watch)
		}
		// A reply's start is sent as soon as it has been read.
		expect.Equal(t, "replies read", sink.count("start"), slots)
		watches[0].Close()
		chattest.Pass(0)
		expect.Equal(t, "replies read once a holder is closed", sink.count("start"), slots+1)

		resume()
		expect.Equal(t, "replies sent whole", sink.count("end completed"), 2*(conversations-1))
		expect.Equal(t, "slots still taken", len(sink.slots), 0)
	})
}
