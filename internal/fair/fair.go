// Package fair shares something scarce among owners, so that one who asks for much does not delay one who asks for little.
//
// Guarantees:
//   - The next grant goes to the owner who holds least. Among equals it goes to the one who has gone longest without.
//   - One owner's requests are granted oldest first.
//   - A request that does not fit holds back only the later ones of its own owner.
//   - An owner who holds and wants nothing costs no memory.
package fair

import (
	"context"
	"slices"
	"sort"
	"sync"
	"time"
)

// Rule says whether a request of size may be granted, while its owner has held, and all owners together have used.
type Rule func(size, held, used int) bool

// UpTo grants requests while their total stays within limit.
func UpTo(limit int) Rule {
	return func(size, _, used int) bool { return used+size <= limit }
}

// Always grants every request at once.
func Always(_, _, _ int) bool { return true }

// Never leaves the granting to GrantNext.
func Never(_, _, _ int) bool { return false }

// Pool is a semaphore with a queue for each owner. It is safe for concurrent use.
type Pool struct {
	mu      sync.Mutex
	rule    Rule
	used    int
	waiting int
	owners  map[string]*owner
	// wanting holds the owners who have a request waiting.
	wanting []*owner
}

type owner struct {
	key  string
	held int
	// queue is in order of Hold.since.
	queue []*Hold
	// lastServed is when the owner came, or was last given something, or last gave something back.
	lastServed time.Time
}

// Rank is an owner's claim to the next grant.
type Rank struct {
	Held       int
	LastServed time.Time
}

// Before reports whether r is the better claim.
func (r Rank) Before(other Rank) bool {
	if r.Held != other.Held {
		return r.Held < other.Held
	}
	return r.LastServed.Before(other.LastServed)
}

func (o *owner) rank() Rank { return Rank{o.held, o.lastServed} }

// NewPool returns a Pool that grants what rule allows.
func NewPool(rule Rule) *Pool { return &Pool{rule: rule, owners: map[string]*owner{}} }

// SetRule applies to the requests that wait, too. It takes nothing back that was granted.
func (p *Pool) SetRule(rule Rule) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.rule = rule
	p.grantAll()
}

// Request joins the owner's queue, behind the requests whose work began no later than since. Size must be above 0.
// The caller must Release the Hold, whether or not it was granted.
func (p *Pool) Request(key string, size int, since time.Time) *Hold {
	p.mu.Lock()
	defer p.mu.Unlock()
	o := p.owners[key]
	if o == nil {
		o = &owner{key: key, lastServed: time.Now()}
		p.owners[key] = o
	}
	if len(o.queue) == 0 {
		p.wanting = append(p.wanting, o)
	}
	h := &Hold{pool: p, owner: o, size: size, since: since, granted: make(chan struct{})}
	at := sort.Search(len(o.queue), func(i int) bool { return o.queue[i].since.After(since) })
	o.queue = slices.Insert(o.queue, at, h)
	p.waiting++
	p.grantAll()
	return h
}

// Acquire waits until size is granted. If ctx ends first, it returns the cause, and holds nothing.
func (p *Pool) Acquire(ctx context.Context, key string, size int) (*Hold, error) {
	h := p.Request(key, size, time.Now())
	if h.IsGranted() {
		return h, nil
	}
	select {
	case <-h.granted:
		return h, nil
	case <-ctx.Done():
		h.Release()
		return nil, context.Cause(ctx)
	}
}

// GrantNext grants the request that is first in line, whatever the rule says. It reports whether there was one.
func (p *Pool) GrantNext() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	o := p.next(Always)
	if o != nil {
		p.grant(o)
	}
	return o != nil
}

// Load is the state of a Pool at one moment.
type Load struct {
	// Used is the sum of what is held, and Waiting the number of requests.
	Used, Waiting int
	// Next is the rank of whoever is first in line.
	Next Rank
}

// Load returns the present state.
func (p *Pool) Load() Load {
	p.mu.Lock()
	defer p.mu.Unlock()
	load := Load{Used: p.used, Waiting: p.waiting}
	if o := p.next(Always); o != nil {
		load.Next = o.rank()
	}
	return load
}

// next returns the owner of best rank whose oldest request rule allows, or nil. Its cost grows with the owners who wait,
// and not with their requests.
func (p *Pool) next(rule Rule) (best *owner) {
	for _, o := range p.wanting {
		if rule(o.queue[0].size, o.held, p.used) && (best == nil || o.rank().Before(best.rank())) {
			best = o
		}
	}
	return best
}

func (p *Pool) grantAll() {
	for o := p.next(p.rule); o != nil; o = p.next(p.rule) {
		p.grant(o)
	}
}

func (p *Pool) grant(o *owner) {
	h := o.queue[0]
	p.dequeue(h)
	p.charge(o, h.size)
	close(h.granted)
}

func (p *Pool) dequeue(h *Hold) {
	o := h.owner
	at := slices.Index(o.queue, h)
	o.queue = slices.Delete(o.queue, at, at+1)
	p.waiting--
	if len(o.queue) == 0 {
		at := slices.Index(p.wanting, o)
		p.wanting = slices.Delete(p.wanting, at, at+1)
	}
}

func (p *Pool) charge(o *owner, amount int) {
	o.held += amount
	o.lastServed = time.Now()
	p.used += amount
}
