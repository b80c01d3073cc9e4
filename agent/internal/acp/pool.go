package acp

import (
	"slices"
	"sync"
	"time"

	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/wire"
)

// pool has a slot for each process that may run. It admits no more turns than it has slots, so each finds one that is not taken.
type pool struct {
	turns       *fair.Pool
	size        int
	idleTimeout time.Duration

	mu sync.Mutex
	// idle are the slots that no turn has, the longest idle first.
	idle  []*slot
	count int
}

// slot is the right to run one process. It belongs to the turn that has taken it, or else to the pool.
type slot struct {
	conversation wire.ConversationID
	// session is nil until a process has started. The process may have ended since.
	session *session
	expiry  *time.Timer
}

func (s *slot) isVacant() bool { return s.session == nil || s.session.conn.isEnding() }

func newPool(size int, idleTimeout time.Duration) *pool {
	return &pool{turns: fair.NewPool(fair.UpTo(size)), size: size, idleTimeout: idleTimeout}
}

// take needs a grant of p.turns. It prefers the conversation's own slot, so that a new session there ends the old one's process.
func (p *pool) take(conversation wire.ConversationID) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	at := slices.IndexFunc(p.idle, func(s *slot) bool { return s.conversation == conversation })
	if at < 0 {
		at = slices.IndexFunc(p.idle, (*slot).isVacant)
	}
	if at < 0 && p.count < p.size {
		p.count++
		return &slot{conversation: conversation}
	}
	at = max(at, 0)
	s := p.idle[at]
	p.idle = slices.Delete(p.idle, at, at+1)
	s.expiry.Stop()
	s.expiry = nil
	s.conversation = conversation
	return s
}

// put must come before the grant is released.
func (p *pool) put(s *slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, s)
	var expiry *time.Timer
	expiry = time.AfterFunc(p.idleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		// A turn may have taken the slot while this waited for the lock.
		if s.expiry == expiry && s.session != nil {
			s.session.conn.end()
		}
	})
	s.expiry = expiry
}

// close returns once every process has gone.
func (p *pool) close() {
	var ending []*connection
	p.mu.Lock()
	for _, s := range p.idle {
		s.expiry.Stop()
		if s.session != nil {
			s.session.conn.end()
			ending = append(ending, s.session.conn)
		}
	}
	p.mu.Unlock()
	for _, conn := range ending {
		<-conn.gone
	}
}
