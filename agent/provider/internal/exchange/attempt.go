package exchange

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
)

// attempt is one round trip, and what net/http reported about it from its own goroutines.
type attempt struct {
	resp                     *http.Response
	err                      error
	connected, reused, wrote atomic.Bool
	negotiatedHTTP2          atomic.Bool
	sends                    atomic.Int32
}

func try(via *http.Transport, req *http.Request) *attempt {
	a := &attempt{}
	traced := req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		GotConn:      a.gotConn,
		WroteHeaders: func() { a.sends.Add(1) },
		WroteRequest: func(info httptrace.WroteRequestInfo) { a.wrote.Store(info.Err == nil) },
	}))
	// net/http calls this when it starts over, after which the earlier write does not count.
	traced.GetBody = func() (io.ReadCloser, error) {
		a.reused.Store(false)
		if a.sends.Load() > maxResends {
			return nil, errTurnedAway
		}
		a.wrote.Store(false)
		return req.GetBody()
	}
	traced.Body, a.err = req.GetBody()
	if a.err == nil {
		a.resp, a.err = via.RoundTrip(traced) //nolint:bodyclose // Send closes it, or hands it on
	}
	return a
}

func (a *attempt) gotConn(info httptrace.GotConnInfo) {
	conn, secure := info.Conn.(*tls.Conn)
	a.negotiatedHTTP2.Store(secure && conn.ConnectionState().NegotiatedProtocol == "h2")
	a.connected.Store(true)
	a.reused.Store(info.Reused)
}

func (a *attempt) failedOnNewConnection() bool {
	return a.err != nil && a.connected.Load() && !a.reused.Load()
}

// closedWhileIdle is the text of net/http's unexported error for a connection that closed before a request
// was put on it. The request may still count as written, but only into a buffer.
const closedWhileIdle = "http: server closed idle connection"

// sent reports whether a failed attempt's whole request went out.
func (a *attempt) sent() bool { return a.wrote.Load() && a.err.Error() != closedWhileIdle }

// hitStaleConnection reports whether the server had given up a reused connection, and never had the whole request.
func (a *attempt) hitStaleConnection() bool {
	if !a.reused.Load() {
		return false
	}
	if a.err != nil {
		return !a.sent()
	}
	if a.resp.StatusCode != http.StatusRequestTimeout {
		return false
	}
	// A 408 in the API's own format that leaves the connection open may come from a gateway whose model took too long.
	fromAPI := strings.Contains(a.resp.Header.Get("Content-Type"), "json")
	return !fromAPI || (a.resp.ProtoMajor == 1 && a.resp.Close)
}
