package keepalive

import (
	"errors"
	"os"
	"slices"
	"time"
)

// longAgo, as a deadline, ends a read or write at once.
var longAgo = time.Unix(1, 0)

// keep reports whether there was room for c.
func (p *Pool) keep(c *conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) >= MaxIdle || c.socket.SetDeadline(time.Now().Add(IdleTime)) != nil {
		return false
	}
	p.idle = append(p.idle, c)
	go p.watch(c)
	return true
}

// watch closes an idle connection when it expires, or when the server closes it or sends anything. take ends it early.
func (p *Pool) watch(c *conn) {
	_, err := c.reader.Peek(1)
	p.mu.Lock()
	i := slices.Index(p.idle, c)
	if i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	p.mu.Unlock()
	quiet := i < 0 && errors.Is(err, os.ErrDeadlineExceeded)
	if c.quiet <- quiet; !quiet {
		_ = c.socket.Close()
	}
}

// take returns nil if no connection is idle.
func (p *Pool) take() *conn {
	for c := p.pop(); c != nil; c = p.pop() {
		// These fail only on a closed socket, and so does what follows them.
		_ = c.socket.SetReadDeadline(longAgo)
		if <-c.quiet {
			_ = c.socket.SetDeadline(time.Time{})
			return c
		}
	}
	return nil
}

// pop prefers the connection that was used last, so that the spare ones expire.
func (p *Pool) pop() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	return c
}
