package admission

import (
	"context"
	"time"

	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/wire"
)

// maxRequestWait is how long a request waits for memory. A turn waits without end, since its message was acknowledged.
const maxRequestWait = 10 * time.Second

var errNoMemory = wire.Errorf(wire.CodeOverloaded,
	"too many large requests are under way (limits.memory_bytes): finish your others first, or try again shortly")

// memoryRule gives an owner an eighth of what the others leave free, or one request of up to a third. So there is always
// room for one who holds less, and the last of the budget goes to small requests. A request that is too large for that is
// granted while the budget is nearly unused.
func memoryRule(budget int) fair.Rule {
	return func(size, held, used int) bool {
		available := budget - (used - held)
		switch {
		case held > 0:
			return held+size <= available/8
		case size > budget/4:
			return used <= budget/4
		default:
			return size <= available/3
		}
	}
}

// HoldMemory counts bytes against the owner's share, until release is called. It refuses if they are not free in time.
func (c *Control) HoldMemory(ctx context.Context, owner string, bytes int) (release func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, maxRequestWait, errNoMemory)
	defer cancel()
	hold, err := c.memory.Acquire(ctx, "request "+owner, max(bytes, 1))
	if err != nil {
		return nil, err
	}
	return hold.Release, nil
}
