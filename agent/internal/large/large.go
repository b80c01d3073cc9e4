// Package large bounds how many large messages of one outside agent are in memory at once.
//
// Guarantees:
//   - At most two claims on the same Places have more than about Bytes in memory. The others stop reading, so the agent waits.
//   - A claim that waits gives signs of life, and ends with its context.
//   - A claim takes one place at most, so a turn never waits for itself.
package large

import (
	"context"
	"io"
	"time"

	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/internal/outside"
)

const (
	// Bytes is the size above which a message needs a place.
	Bytes = 1 << 20

	places = 2
	// maxRead bounds what a reader takes in beyond the end of a message.
	maxRead    = 64 << 10
	aliveEvery = 100 * time.Millisecond
)

// Places belong to one agent. They are safe for concurrent use.
type Places struct{ pool *fair.Pool }

// NewPlaces returns places that are all free.
func NewPlaces() *Places { return &Places{pool: fair.NewPool(fair.UpTo(places))} }

// Claim is what one goroutine has read, and still uses. It must be released.
type Claim struct {
	places *Places
	alive  func()
	bytes  int
	// hold is nil while the claim has no place.
	hold *fair.Hold
}

// Claim takes no place yet. Alive is called while it waits for one.
func (p *Places) Claim(alive func()) *Claim { return &Claim{places: p, alive: alive} }

// Grow counts more bytes, and waits for a place once they are too many.
func (c *Claim) Grow(ctx context.Context, bytes int) error {
	c.bytes += bytes
	if c.hold != nil || c.bytes <= Bytes {
		return nil
	}
	ticker := time.NewTicker(aliveEvery)
	defer ticker.Stop()
	hold := c.places.pool.Request("", 1, time.Now())
	for {
		select {
		case <-hold.Granted():
			c.hold = hold
			return nil
		case <-ticker.C:
			c.alive()
		case <-ctx.Done():
			hold.Release()
			return &outside.Error{Fault: outside.Lost, Cause: "its answer was still waiting for memory", Err: ctx.Err()}
		}
	}
}

// Release says that what was read is no longer in use. The claim can then grow again.
func (c *Claim) Release() {
	if c.hold != nil {
		c.hold.Release()
	}
	c.hold = nil
	c.bytes = 0
}

// Reader grows the claim by what is read from source.
func (c *Claim) Reader(ctx context.Context, source io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := source.Read(p[:min(len(p), maxRead)])
		if err := c.Grow(ctx, n); err != nil {
			return 0, err
		}
		return n, err
	})
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
