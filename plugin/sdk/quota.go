package sdk

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/parley/parley/wire"
)

const (
	waitingPerChat = 1000
	waitingInAll   = 5000
	// stalledAfter is how long a full chat may go without finishing a message, and still be waited for.
	stalledAfter = time.Second
)

// ErrChatFull means that [Quota.Take] has refused a message. The plugin is done with it, and advances its cursor.
var ErrChatFull = errors.New("too many of the chat's messages are waiting")

// Quota bounds the messages that a plugin has read and not yet handled, so that one chat cannot use up the room of the
// others. An [Inbox] has one. It is safe for use on any goroutine.
type Quota struct {
	host *Host

	mu    sync.Mutex
	chats map[wire.ChannelID]*chatLoad
	total int
	// freed is closed and replaced whenever a message is done with.
	freed chan struct{}
}

// chatLoad counts the waiting messages of a chat and its threads.
type chatLoad struct {
	waiting int
	// needPlatform counts those of them that cannot be handled without a call to the platform.
	needPlatform int
	lastProgress time.Time
}

// Quota returns a quota of which nothing is taken.
func (h *Host) Quota() *Quota {
	return &Quota{host: h, chats: map[wire.ChannelID]*chatLoad{}, freed: make(chan struct{})}
}

// Take makes room for a message, until release is called. If its chat or the channel is full it waits, so neither a burst
// nor an outage of the gateway loses anything. But it does not wait for a chat that the platform is holding up, as with a
// download that hangs: it then tells the sender, and returns ErrChatFull. Any other error is that of ctx.
func (q *Quota) Take(ctx context.Context, m Incoming) (release func(), err error) {
	return q.take(ctx, m, true)
}

func (q *Quota) take(ctx context.Context, m Incoming, mayRefuse bool) (release func(), err error) {
	for ctx.Err() == nil {
		release, stalled, freed := q.try(m.ChannelID, m.needsPlatform())
		if release != nil {
			return release, nil
		}
		if stalled && mayRefuse {
			q.host.turnAway(m, wire.Errorf(wire.CodeRateLimited,
				"this chat is at the limit of %d messages that wait for an earlier one to be read: send it again later", waitingPerChat))
			return nil, ErrChatFull
		}
		select {
		case <-freed:
		case <-time.After(stalledAfter):
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// try returns no release if there is no room. Stalled then says that the platform is the likely cause.
func (q *Quota) try(chat wire.ChannelID, needsPlatform bool) (release func(), stalled bool, freed <-chan struct{}) {
	q.mu.Lock()
	defer q.mu.Unlock()
	load := q.chats[chat]
	if load != nil && load.waiting >= waitingPerChat {
		return nil, load.needPlatform > 0 && time.Since(load.lastProgress) >= stalledAfter, q.freed
	}
	if q.total >= waitingInAll {
		return nil, false, q.freed
	}
	if load == nil {
		load = &chatLoad{lastProgress: time.Now()}
		q.chats[chat] = load
	}
	q.total++
	load.waiting++
	if needsPlatform {
		load.needPlatform++
	}
	return func() { q.release(chat, needsPlatform) }, false, nil
}

func (q *Quota) release(chat wire.ChannelID, neededPlatform bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	load := q.chats[chat]
	q.total--
	load.waiting--
	if neededPlatform {
		load.needPlatform--
	}
	load.lastProgress = time.Now()
	if load.waiting == 0 {
		delete(q.chats, chat)
	}
	close(q.freed)
	q.freed = make(chan struct{})
}

func (m Incoming) needsPlatform() bool {
	return len(m.Files) > 0 || m.NewThread != nil || m.Complete != nil
}
