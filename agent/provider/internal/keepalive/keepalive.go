// Package keepalive sends HTTP/1.1 requests to one server, over connections that it reuses. net/http writes and parses
// the messages. Its Transport is not used, since that keeps two goroutines and some 14 KiB for every open stream.
//
// A response is tied to its request by order alone. So a connection is reused only after a whole 200 to a whole request,
// and only if the server has been silent since: one that refuses a request unread may answer its body as another.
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
	if c := p.take(); c != nil {
		resp, err := c.roundTrip(req)
		// Only a server that has said nothing may have been closing the connection as idle.
		if err == nil || c.allowance.N < MaxHeaderBytes {
			return resp, err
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
	c := &conn{pool: p, socket: socket, allowance: io.LimitedReader{R: socket}, quiet: make(chan bool, 1)}
	c.reader = bufio.NewReaderSize(&c.allowance, readBuffer)
	return c.roundTrip(req)
}
