package keepalive

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"sync"
)

// MaxHeaderBytes bounds a response's headers, with those of any interim responses.
const MaxHeaderBytes = 64 << 10

var errLongHeaders = errors.New("the response's headers passed the size limit")

var writers = sync.Pool{New: func() any { return bufio.NewWriter(nil) }}

// conn belongs to one request at a time, or else to the pool's idle list.
type conn struct {
	pool      *Pool
	socket    net.Conn
	allowance io.LimitedReader
	reader    *bufio.Reader
	// quiet gives the verdict of watch to take.
	quiet chan bool
}

// roundTrip closes the connection if it fails.
func (c *conn) roundTrip(req *http.Request) (*http.Response, error) {
	detach := context.AfterFunc(req.Context(), func() { _ = c.socket.Close() })
	// A server may refuse a request before it is whole. A broken write shows as a broken read.
	written := make(chan error, 1)
	go func() { written <- c.write(req) }()
	resp, err := c.readHeaders()
	if err != nil {
		detach()
		_ = c.socket.Close()
		return nil, err
	}
	resp.Body = &body{conn: c, source: resp.Body, detach: detach, written: written, reusable: resp.StatusCode == http.StatusOK && !resp.Close}
	return resp, nil
}

func (c *conn) write(req *http.Request) error {
	w := writers.Get().(*bufio.Writer)
	defer writers.Put(w)
	w.Reset(c.socket)
	defer w.Reset(nil)
	return cmp.Or(req.Write(w), w.Flush())
}

// wasWritten breaks off a write that is still under way, and reports whether the request went out whole.
func (c *conn) wasWritten(written <-chan error) bool {
	return c.socket.SetWriteDeadline(longAgo) == nil && <-written == nil
}

func (c *conn) readHeaders() (*http.Response, error) {
	c.allowance.N = MaxHeaderBytes
	for {
		// Given the request, the response would keep the whole prompt alive.
		resp, err := http.ReadResponse(c.reader, nil)
		switch {
		case err != nil && c.allowance.N == 0:
			return nil, errLongHeaders
		case err != nil:
			return nil, err
		case resp.StatusCode >= http.StatusOK:
			c.allowance.N = math.MaxInt64
			return resp, nil
		}
	}
}

// body gives its connection back when it is closed, if it was read to its end.
type body struct {
	conn            *conn
	source          io.Reader
	detach          func() bool
	written         <-chan error
	reusable, ended bool
}

func (b *body) Read(p []byte) (int, error) {
	if b.conn == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.source.Read(p)
	b.ended = errors.Is(err, io.EOF)
	return n, err
}

func (b *body) Close() error {
	c := b.conn
	if c == nil {
		return nil
	}
	b.conn = nil
	if b.detach() && b.reusable && b.ended && c.reader.Buffered() == 0 && c.wasWritten(b.written) && c.pool.keep(c) {
		return nil
	}
	return c.socket.Close()
}
