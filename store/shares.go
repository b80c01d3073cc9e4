package store

import (
	"context"

	"github.com/parley/parley/internal/fair"
)

// writesPerPerson is how many of one person's writes are under way at once on a node. It is all that another's write finds
// ahead of it in a commit, and half of the connections to PostgreSQL.
const writesPerPerson = 8

type personKey struct{}

// OnBehalfOf makes the writes of ctx count against the person's share. Beyond it they wait for that person's other writes,
// and nobody else waits for them.
func OnBehalfOf(ctx context.Context, person string) context.Context {
	return context.WithValue(ctx, personKey{}, person)
}

func newWriteShares() *fair.Pool {
	return fair.NewPool(func(_, held, _ int) bool { return held < writesPerPerson })
}

// awaitWriteShare does not wait for a write that is the gateway's own.
func (s *Store) awaitWriteShare(ctx context.Context) (release func(), err error) {
	person, _ := ctx.Value(personKey{}).(string)
	if person == "" {
		return func() {}, nil
	}
	if s.Shared() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, operationTimeout)
		defer cancel()
	}
	hold, err := s.writeShares.Acquire(ctx, person, 1)
	if err != nil {
		return nil, err
	}
	return hold.Release, nil
}
