package sdk_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/plugin/sdk/sdktest"
	"github.com/parley/parley/wire"
)

const waitingPerChat = 1000

func (b *board) currentHost() (host *sdk.Host) {
	b.with(func() { host = b.host })
	return host
}

// awaitShown returns all that the bot has posted, once that holds the text.
func (b *board) awaitShown(t *testing.T, text string) (shown string) {
	t.Helper()
	sdktest.Eventually(t, text, func() bool {
		shown = strings.Join(b.shown(), " ")
		return strings.Contains(shown, text)
	})
	return shown
}

func numbered(n int) sdk.Incoming {
	m := from("ada", fmt.Sprint(n))
	m.ID = m.Content
	m.Timestamp = time.Now()
	return m
}

func withFile(m sdk.Incoming, arrives <-chan struct{}) sdk.Incoming {
	m.Files = []sdk.File{{Name: "a.txt", Open: func(ctx context.Context) (io.ReadCloser, error) {
		select {
		case <-arrives:
			return io.NopCloser(strings.NewReader("at last")), nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}}
	return m
}

func TestAChatWhoseDownloadHangsIsToldOnceAndHoldsUpNoOther(t *testing.T) {
	b, g := startBoard(t, func(c *sdktest.Config) {
		c.Policy.Bindings = append(c.Policy.Bindings, sdktest.Policy("", "other", "ada").Bindings...)
	})
	inbox := b.currentHost().Inbox()
	arrives := make(chan struct{})
	var acknowledged atomic.Int32
	acknowledge := func() { acknowledged.Add(1) }
	inbox.Add(withFile(numbered(0), arrives), acknowledge)
	for n := 1; n < waitingPerChat+150; n++ {
		inbox.Add(numbered(n), acknowledge)
	}
	inbox.Add(numbered(1), acknowledge)
	inbox.Add(from("eve", "a stranger"), nil)
	expect.Equal(t, "acknowledged: the refused ones, and not the repeat of one that waits", acknowledged.Load(), 150)

	other := numbered(-1)
	other.ChannelID = "other"
	inbox.Add(other, nil)
	expect.Equal(t, "the first to arrive", g.Next().NativeMessageID, "-1")
	expect.Equal(t, "the report", g.NextRefusal().Code, wire.CodeRateLimited)

	close(arrives)
	for n := range waitingPerChat {
		expect.Equal(t, "the next that waited", g.Next().NativeMessageID, fmt.Sprint(n))
	}
	expect.Equal(t, "notices", strings.Count(b.awaitShown(t, "at the limit of 1000 messages"), "I did not take"), 1)
}

func TestAChatWhoseDownloadsAreSlowHoldsUpTheReaderOnlyBriefly(t *testing.T) {
	b, _ := startBoard(t)
	inbox := b.currentHost().Inbox()
	var downloads atomic.Int32
	slow := sdk.File{Name: "a.txt", Open: func(ctx context.Context) (io.ReadCloser, error) {
		downloads.Add(1)
		return io.NopCloser(strings.NewReader("at last")), backoff.Sleep(ctx, 300*time.Millisecond)
	}}
	for n := range waitingPerChat + 150 {
		m := numbered(n)
		m.Files = []sdk.File{slow}
		inbox.Add(m, nil)
	}
	if waitedFor := downloads.Load(); waitedFor > 30 {
		t.Errorf("the reader waited for %d downloads", waitedFor)
	}
}

func TestABurstWithQuickDownloadsLosesNothing(t *testing.T) {
	b, g := startBoard(t)
	inbox := b.currentHost().Inbox()
	quick := sdk.File{Name: "a.txt", Open: func(ctx context.Context) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("soon")), backoff.Sleep(ctx, 50*time.Millisecond)
	}}
	const messages = waitingPerChat + 400
	go func() {
		for n := range messages {
			m := numbered(n)
			if n%10 == 0 && n < 500 {
				m.Files = []sdk.File{quick}
			}
			inbox.Add(m, nil)
		}
	}()
	for n := range messages {
		expect.Equal(t, "the next", g.Next().NativeMessageID, fmt.Sprint(n))
	}
}

func TestAChatThatOnlyTheGatewayHoldsUpIsWaitedFor(t *testing.T) {
	b, _ := startBoard(t)
	quota := b.currentHost().Quota()
	var release func()
	for n := range waitingPerChat {
		var err error
		release, err = quota.Take(t.Context(), withFile(numbered(n), nil))
		expect.NoError(t, err)
	}
	// This outlasts the patience for a chat that its platform holds up.
	ctx, cancel := context.WithTimeout(t.Context(), 1500*time.Millisecond)
	defer cancel()
	_, err := quota.Take(ctx, numbered(waitingPerChat))
	expect.Equal(t, "it waited", errors.Is(err, context.DeadlineExceeded), true)

	go release()
	_, err = quota.Take(t.Context(), numbered(waitingPerChat))
	expect.NoError(t, err)
	expect.Equal(t, "notices", b.shown(), nil)
}

func TestANoticeOutlastsThePlatformsRateLimit(t *testing.T) {
	b, g := startBoard(t)
	var tries atomic.Int32
	b.with(func() {
		b.fail = func(sdk.Part) error {
			if tries.Add(1) > 4 {
				return nil
			}
			return sdk.RetryAfter(time.Millisecond, errors.New("slow down"))
		}
	})
	g.Intercept(func(wire.Ingress) error { return wire.Errorf(wire.CodeRateLimited, "too many") })
	b.say(from("ada", "hello"))
	b.awaitShown(t, "too many")
}
