package socket

import (
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/parley/parley/chat"
)

// maxWatches bounds a socket that sends to ever new conversations and never unwatches: the longest unused goes.
const maxWatches = 10_000

// watchSet holds one socket's watches, by the names that it gave their conversations.
type watchSet struct {
	mu     sync.Mutex
	byName *simplelru.LRU[string, *chat.Watch]
	closed bool
}

// get returns nil unless the name has a watch that is still running.
func (s *watchSet) get(name string) *chat.Watch {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running(name)
}

func (s *watchSet) running(name string) *chat.Watch {
	if s.byName == nil {
		return nil
	}
	watch, found := s.byName.Get(name)
	if !found {
		return nil
	}
	select {
	case <-watch.Done():
		return nil
	default:
		return watch
	}
}

// start puts a held watch in the place of any other under that name, and releases it.
func (s *watchSet) start(name string, watch *chat.Watch) {
	defer watch.Release()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(name, watch)
}

// offer adds a held watch, unless the name has gained one of the same conversation meanwhile: that one may be resuming from a cursor.
// It returns the watch that stays, held.
func (s *watchSet) offer(name string, watch *chat.Watch) *chat.Watch {
	s.mu.Lock()
	defer s.mu.Unlock()
	if other := s.running(name); other != nil && other.ConversationID() == watch.ConversationID() {
		watch.Close()
		other.Hold()
		return other
	}
	s.put(name, watch)
	return watch
}

func (s *watchSet) put(name string, watch *chat.Watch) {
	if s.closed {
		watch.Close()
		return
	}
	if s.byName == nil {
		s.byName, _ = simplelru.NewLRU(maxWatches, func(_ string, w *chat.Watch) { w.Close() }) // fails only for a size below 1
	}
	s.byName.Remove(name)
	s.byName.Add(name, watch)
}

func (s *watchSet) stop(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName != nil {
		s.byName.Remove(name)
	}
}

func (s *watchSet) closeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	if s.byName != nil {
		s.byName.Purge()
	}
}
