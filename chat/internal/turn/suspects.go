package turn

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	// suspectCrashes is how many crashes make a turn a suspect. One crash is most often no turn's doing.
	suspectCrashes = 2
	// A suspect waits so long to run alone, and longer after each crash that was pinned on nobody.
	firstPatience = 20 * time.Second
	maxPatience   = time.Hour
	// shuffleTime varies which suspect goes first, so that a long turn cannot shield the guilty one each time.
	shuffleTime = 100 * time.Millisecond
)

// suspects finds the turn that brings the node down, among those that were running each time. They run one at a time, and a
// crash is pinned on the one that ran. If that takes too long they all run together, and a crash is pinned on none.
type suspects struct {
	store *store.Store
	// lone holds a token while a suspect runs alone.
	lone chan struct{}

	mu sync.Mutex
	// accused is the turn that the database would pin a crash on.
	accused *store.Turn
	// together counts the suspects that run without having waited their turn out.
	together int
}

func newSuspects(st *store.Store) *suspects {
	return &suspects{store: st, lone: make(chan struct{}, 1)}
}

// admit waits until the turn may run. Call leave when its run ends.
func (s *suspects) admit(ctx context.Context, turn store.Turn, waits waitLog) (leave func(), err error) {
	if turn.Crashes < suspectCrashes {
		return func() {}, nil
	}
	if err := backoff.Sleep(ctx, rand.N(shuffleTime)); err != nil {
		return nil, err
	}
	select {
	case s.lone <- struct{}{}:
		return s.runAlone(ctx, turn)
	default:
	}
	waits.Waiting(wire.WaitForRecovery)
	defer waits.Waited(wire.WaitForRecovery, time.Now())
	select {
	case s.lone <- struct{}{}:
		return s.runAlone(ctx, turn)
	case <-time.After(backoff.Delay(2*(turn.Crashes-suspectCrashes), firstPatience, maxPatience)):
		return s.runTogether(ctx)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *suspects) runAlone(ctx context.Context, turn store.Turn) (leave func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.together == 0 {
		if err := s.store.AccuseTurn(ctx, turn); err != nil {
			<-s.lone
			return nil, err
		}
		s.accused = &turn
	}
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		_ = s.acquit(context.WithoutCancel(ctx)) // If the database is away, the next suspect's run fails on it too.
		s.accused = nil
		<-s.lone
	}, nil
}

func (s *suspects) runTogether(ctx context.Context) (leave func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.acquit(ctx); err != nil {
		return nil, err
	}
	s.together++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.together--
	}, nil
}

// acquit needs s.mu.
func (s *suspects) acquit(ctx context.Context) error {
	if s.accused == nil {
		return nil
	}
	if err := s.store.AcquitTurn(ctx, *s.accused); err != nil {
		return err
	}
	s.accused = nil
	return nil
}
