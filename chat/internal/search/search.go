// Package search keeps the index of words up to date, and lets a model search its caller's earlier messages.
//
// Guarantees:
//   - While any turn runs, the indexer rests nine times as long as each step took, up to five seconds.
//   - history_search is offered only in a private conversation, and returns only the caller's own private turns.
//   - In a conversation that a plugin can read, it covers only those that the plugin can read too, whoever asks.
package search

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/internal/periodic"
	"github.com/parley/parley/store"
)

// MaxQueryLength is in characters.
const MaxQueryLength = 500

const (
	indexInterval = 5 * time.Second
	// restPerWork is how much longer the indexer rests than it has worked, while turns run.
	restPerWork = 9
	// maxRest keeps one scope's slow step from holding up the others for ten times as long.
	maxRest = 5 * time.Second
)

// Service is safe for concurrent use.
type Service struct {
	Store  *store.Store
	People *people.Service
	Logger *slog.Logger
}

// Run indexes until ctx ends. Every node may run it.
func (s *Service) Run(ctx context.Context) {
	periodic.Run(ctx, indexInterval, nil, func() {
		for worked := true; worked && ctx.Err() == nil; {
			worked = s.indexRound(ctx)
		}
	})
}

// indexRound gives each scope one step, so that neither a large backlog nor a failure in one holds up the others.
func (s *Service) indexRound(ctx context.Context) (worked bool) {
	began := time.Now()
	scopes, err := s.Store.ScopesToIndex(ctx)
	// Nodes that went in the same order would do the same work.
	rand.Shuffle(len(scopes), func(i, j int) { scopes[i], scopes[j] = scopes[j], scopes[i] })
	for _, scope := range scopes {
		stepped, stepErr := s.Store.IndexWords(ctx, scope)
		worked = worked || stepped
		if stepErr != nil {
			err = stepErr
		}
		s.rest(ctx, time.Since(began))
		began = time.Now()
		if ctx.Err() != nil {
			break
		}
	}
	if err != nil && ctx.Err() == nil {
		s.Logger.Warn("could not index messages for search; trying again soon", "error", err)
	}
	return worked
}

func (s *Service) rest(ctx context.Context, worked time.Duration) {
	if busy, err := s.Store.AnyTurnRunning(ctx); err == nil && !busy {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(restAfter(worked)):
	}
}

func restAfter(worked time.Duration) time.Duration { return min(restPerWork*worked, maxRest) }
