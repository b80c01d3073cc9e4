// Package keepalive sends HTTP/1.1 requests to one server, over connections that it reuses. net/http writes and parses
// the messages. Its Transport is not used, since that keeps two goroutines and some 14 KiB for every open stream.
package keepalive

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/parley/parley/internal/rawsocket"
)

const (
	// MaxIdle connections are kept for reuse, each for IdleTime.
	MaxIdle     = 2048
	IdleTime    = 90 * time.Second
	connectTime = 30 * time.Second
	// readBuffer holds an ordinary chunk, and longer reads bypass it.
	readBuffer = 512
)

// Pool is an http.RoundTripper for requests that may be sent twice, and whose body GetBody can give again.
type Pool struct {
	address string
	// secure is nil for plain HTTP.
	secure *tls.Config

	mu   sync.Mutex
	idle []*conn
}

// New returns a pool for the server of an http or https URL.
func New(server *url.URL, secure *tls.Config) *Pool {
	p, port := &Pool{}, "80"
	if server.Scheme == "https" {
		p.secure, port = secure.Clone(), "443"
	}
	// A name that has no ASCII form is left empty, and fails to connect.
	p.address, _ = httpguts.PunycodeHostPort(net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), port)))
	if p.secure != nil {
		p.secure.ServerName, _, _ = net.SplitHostPort(p.address)
	}
	return p
}

func (p *Pool) dial(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTime)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "tcp", p.address)
	if err != nil {
		return nil, err
	}
	if socket = rawsocket.Reading(socket); p.secure == nil {
		return socket, nil
	}
	secured := tls.Client(socket, p.secure)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = socket.Close()
		return nil, err
	}
	return secured, nil
}

// RoundTrip returns once the headers have come. The request's context ends the reading of the body too.
func (p *Pool) RoundTrip(req *http.Request) (*http.Response, error) {
	// Nothing watches an idle connection, so only now does it show whether the server has given it up.
	if c := p.take(); c != nil {
		resp, err := c.roundTrip(req)
		if err == nil && resp.StatusCode != http.StatusRequestTimeout {
			return resp, nil
		}
		if err == nil {
			_ = resp.Body.Close()
		}
		again := *req
		if again.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
		req = &again
	}
	socket, err := p.dial(req.Context())
	if err != nil {
		return nil, err
	}
	c := &conn{pool: p, socket: socket, allowance: io.LimitedReader{R: socket}}
	c.reader = bufio.NewReaderSize(&c.allowance, readBuffer)
	return c.roundTrip(req)
}

// take prefers the connection that was used last, so that the spare ones expire.
func (p *Pool) take() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle = slices.Delete(p.idle, last, last+1)
	c.expiry.Stop()
	return c
}

// keep reports whether there was room for c.
func (p *Pool) keep(c *conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) >= MaxIdle {
		return false
	}
	p.idle = append(p.idle, c)
	c.expiry = time.AfterFunc(IdleTime, func() {
		if p.forget(c) {
			_ = c.socket.Close()
		}
	})
	return true
}

// forget reports whether c was still idle.
func (p *Pool) forget(c *conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.Index(p.idle, c)
	if i >= 0 {
		p.idle = slices.Delete(p.idle, i, i+1)
	}
	return i >= 0
}
