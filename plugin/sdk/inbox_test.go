package sdk_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/plugin/sdk/sdktest"
	"github.com/parley/parley/wire"
)

// pusher is a platform that pushes messages to whichever channel is connected, and keeps their history.
type pusher struct {
	*sdktest.Gateway
	history fakeplatform.Log[sdk.Incoming]
	inbox   atomic.Pointer[sdk.Inbox]
	// reading, if set, holds up the reading of history until it is closed.
	reading chan struct{}
	// begun has the chats whose history has been asked for.
	begun fakeplatform.Log[wire.ChannelID]
}

type pushedChannel struct{ *sdk.Connection }

func (pushedChannel) Send(context.Context, wire.Egress) error { return nil }

func startPusher(t *testing.T) *pusher {
	t.Parallel()
	p := &pusher{}
	plugin := sdk.Plugin{Manifest: wire.Manifest{Name: "pusher", Version: "1", Capabilities: wire.Capabilities{Threading: true}}}
	plugin.New = func(host *sdk.Host) (sdk.Channel, error) {
		c, inbox, reading := &pushedChannel{}, host.Inbox(), p.reading
		c.Connection = host.Connection(func(ctx context.Context) error {
			history := p.history.All()
			err := inbox.CatchUp(ctx, func(_ context.Context, b sdk.Backlog) error {
				if reading != nil {
					p.begun.Add(b.ChannelID)
					<-reading
				}
				for _, m := range history {
					if m.ChannelID == b.ChannelID && !m.Timestamp.Before(b.Since) {
						b.Add(m)
					}
				}
				return nil
			})
			if err == nil {
				p.inbox.Store(inbox)
				c.Connected()
				<-ctx.Done()
			}
			return err
		})
		return c, nil
	}
	p.Gateway = sdktest.Start(t, plugin, sdktest.Config{Policy: sdktest.Policy("", "lobby", "ada")})
	p.AwaitHealth(wire.HealthConnected)
	return p
}

// say dates the message ahead, which stands for time passing.
func (p *pusher) say(text string, thread wire.ThreadID, ahead time.Duration) {
	m := sdk.Incoming{Source: wire.Source{ChannelID: "lobby", SenderID: "ada"}, ID: text, Content: text, ThreadID: thread, Timestamp: time.Now().Add(ahead)}
	p.history.Add(m)
	if inbox := p.inbox.Load(); inbox != nil {
		inbox.Add(m, nil)
	}
}

func (p *pusher) stop() {
	p.Stop()
	p.inbox.Store(nil)
}

func (p *pusher) restart() {
	p.Restart()
	p.AwaitHealth(wire.HealthConnected)
}

func (p *pusher) awaitRecorded(t *testing.T, id string) {
	sdktest.Eventually(t, id+" to be in the cursor", func() bool { return strings.Contains(p.State("inbox/lobby"), id) })
}

func TestInboxCursorWaitsForAMessageThatIsHeldUp(t *testing.T) {
	p := startPusher(t)
	p.Intercept(func(in wire.Ingress) error {
		if in.NativeMessageID == "stuck" {
			return errors.New("the disk is full")
		}
		return nil
	})
	p.say("stuck", "one", 0)
	p.say("behind-it", "one", 0)
	p.say("much-later", "two", time.Hour)
	expect.Equal(t, "another thread's message", p.Next().NativeMessageID, "much-later")
	p.awaitRecorded(t, "much-later")

	p.stop()
	p.Intercept(nil)
	p.restart()
	expect.Equal(t, "after a restart", []string{p.Next().NativeMessageID, p.Next().NativeMessageID}, []string{"stuck", "behind-it"})
	expect.Equal(t, "repeats", p.Duplicates(), 0)
}

func TestInboxDoesNotTakeARefusedMessageLater(t *testing.T) {
	p := startPusher(t)
	p.Intercept(func(wire.Ingress) error { return wire.Errorf(wire.CodeRateLimited, "too many") })
	p.say("refused", "", 0)
	p.awaitRecorded(t, "refused")
	p.stop()
	p.Intercept(nil)
	p.say("missed", "", 0)
	p.restart()
	expect.Equal(t, "the first message", p.Next().NativeMessageID, "missed")
}

func TestInboxPutsNewMessagesBehindTheBacklog(t *testing.T) {
	p := startPusher(t)
	p.stop()
	p.say("missed", "", 0)
	p.reading = make(chan struct{})
	p.restart()
	p.say("new", "", 0)
	close(p.reading)
	expect.Equal(t, "the order", []string{p.Next().NativeMessageID, p.Next().NativeMessageID}, []string{"missed", "new"})
}

func TestInboxReadsABacklogAtOnceWhenANewMessageWaitsForIt(t *testing.T) {
	p := startPusher(t)
	p.stop()
	var policy wire.Policy
	chats := []wire.ChannelID{"a", "b", "c", "d", "e"}
	for _, chat := range chats {
		policy.Bindings = append(policy.Bindings, sdktest.Policy("", chat, "ada").Bindings...)
	}
	p.SetPolicy(policy)
	p.reading = make(chan struct{})
	defer close(p.reading)
	p.restart()
	sdktest.Eventually(t, "all readers to be busy", func() bool { return len(p.begun.All()) == 4 })
	unread := slices.DeleteFunc(chats, func(chat wire.ChannelID) bool { return slices.Contains(p.begun.All(), chat) })[0]

	p.inbox.Load().Add(sdk.Incoming{Source: wire.Source{ChannelID: unread, SenderID: "ada"}, ID: "new", Content: "new", Timestamp: time.Now()}, nil)
	sdktest.Eventually(t, "its backlog to be asked for", func() bool { return slices.Contains(p.begun.All(), unread) })
}

func TestInboxForgetsAChatThatIsNoLongerBound(t *testing.T) {
	p := startPusher(t)
	p.stop()
	p.SetPolicy(sdktest.Policy("", "elsewhere", "ada"))
	p.restart()
	p.say("while-unbound", "", 0)
	p.stop()
	p.SetPolicy(sdktest.Policy("", "lobby", "ada"))
	p.restart()
	p.say("new", "", 0)
	expect.Equal(t, "the first message", p.Next().NativeMessageID, "new")
}
