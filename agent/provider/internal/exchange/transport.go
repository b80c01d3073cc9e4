package exchange

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

const (
	maxIdleConns    = 2048
	idleConnTimeout = 90 * time.Second
	maxHeaderBytes  = 64 << 10
	// A dead HTTP/2 connection would stall every answer on it. It is pinged after pingAfter
	// of silence, and closed if pingTimeout passes too.
	pingAfter   = 15 * time.Second
	pingTimeout = 10 * time.Second
	// probeTimeout bounds the question of which protocol a server speaks.
	probeTimeout = 5 * time.Second
	// maxResends bounds net/http's own resends. It has no bound for a server that turns the request away on each new connection.
	// A burst needs many: it puts up to 100 streams on a new connection before it learns the server's limit, which may be 4.
	maxResends = 25
)

var errTurnedAway = errors.New("the server turned the request away each time")

// Transport sends requests to model servers: over HTTP/2 where TLS offers it or the server speaks nothing else, and otherwise
// over HTTP/1.1. It uses the environment's proxy, and follows no redirect, so a key reaches only the configured host.
//
// A request is sent again if a reused connection had been closed before the server had all of it, or if the server
// turns out not to speak the protocol that it was sent in. Over HTTP/2,
// net/http also resends a stream that the server turned away, at most maxResends times: by GOAWAY, or by a reset
// with REFUSED_STREAM or PROTOCOL_ERROR, the two codes with which servers enforce their stream limit.
type Transport struct {
	// usual negotiates the protocol. h2c speaks HTTP/2 without TLS, which cannot be negotiated.
	usual, h2c *route
	useH2C     atomic.Bool
	// skipPool is set once the server is known to close connections without notice.
	skipPool atomic.Bool
	// poolDoubtedAt is when a kept connection was last found silent.
	poolDoubtedAt atomic.Pointer[time.Time]
}

// route is one way to speak to a server.
type route struct {
	pooled *http.Transport
	// unpooled makes a connection for each request.
	unpooled *http.Transport
}

// NewTransport returns a transport with a connection pool of its own. It is safe for concurrent use.
func NewTransport() *Transport {
	var h2c http.Protocols
	h2c.SetUnencryptedHTTP2(true)
	return &Transport{usual: newRoute(nil), h2c: newRoute(&h2c)}
}

func newRoute(protocols *http.Protocols) *route {
	r := &route{pooled: newHTTPTransport(protocols), unpooled: newHTTPTransport(protocols)}
	r.unpooled.DisableKeepAlives = true
	return r
}

func newHTTPTransport(protocols *http.Protocols) *http.Transport {
	// TCP's probes do for an idle HTTP/1.1 connection what pings do for HTTP/2.
	probes := net.KeepAliveConfig{Enable: true, Idle: pingAfter, Interval: pingTimeout / 2, Count: 2}
	return &http.Transport{
		Protocols:              protocols,
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 30 * time.Second, KeepAliveConfig: probes}).DialContext,
		TLSClientConfig:        &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		TLSHandshakeTimeout:    15 * time.Second,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
		MaxIdleConnsPerHost:    maxIdleConns,
		IdleConnTimeout:        idleConnTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// A server that is invited to compress may hold tokens back to do so.
		DisableCompression: true,
	}
}

// Send returns once the response's headers have come. req must have a GetBody.
// Beside an error, sent says that the whole request went out, so that the server may have acted on it.
func (t *Transport) Send(req *http.Request) (resp *http.Response, sent bool, err error) {
	current, other := t.usual, t.h2c
	if t.useH2C.Load() {
		current, other = other, current
	}
	via := current.pooled
	if t.skipPool.Load() || t.doubtsPool() {
		via = current.unpooled
	}
	a := try(via, req)
	if a.hitStaleConnection() {
		if a.resp != nil {
			_ = a.resp.Body.Close()
		}
		a = try(current.unpooled, req)
	}
	if a.failedOnNewConnection() && req.URL.Scheme == "http" && !current.isSpokenAt(req) && other.isSpokenAt(req) {
		t.useH2C.Store(other == t.h2c)
		a = try(other.pooled, req)
	}
	if a.err != nil && a.reused.Load() {
		return nil, a.sent(), &keptConnError{error: a.err, pinged: current == t.h2c || a.negotiatedHTTP2.Load()}
	}
	if a.err != nil {
		return nil, a.sent(), a.err
	}
	if closesWithoutNotice(a.resp) {
		t.skipPool.Store(true)
	}
	if strings.EqualFold(a.resp.Header.Get("Content-Encoding"), "gzip") {
		a.resp.Body = &gzipBody{ReadCloser: a.resp.Body}
	}
	return a.resp, true, nil
}

// isSpokenAt reports whether the server that req is for answers at all on this route. The question holds no key, and runs no model.
func (r *route) isSpokenAt(req *http.Request) bool {
	ctx, cancel := context.WithTimeout(req.Context(), probeTimeout)
	defer cancel()
	probe := &http.Request{Method: http.MethodOptions, URL: &url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Opaque: "*"}, Header: http.Header{}}
	resp, err := r.unpooled.RoundTrip(probe.WithContext(ctx))
	if err != nil {
		return false
	}
	_ = resp.Body.Close()
	return true
}

// keptConnError is a failure on a reused connection, before any response.
type keptConnError struct {
	error
	// pinged says that pings watch over the connection.
	pinged bool
}

// Unwrap returns net/http's error.
func (e *keptConnError) Unwrap() error { return e.error }

// NoteSilence takes an error from Send for a request that was given up after waiting so long. It reports whether a kept
// connection may have been dead, and not the server slow. The other kept connections are then suspect too, so requests
// get new ones until pings have had the time to check those that are still in use.
func (t *Transport) NoteSilence(err error, waited time.Duration) (mayBeDead bool) {
	kept, wasKept := errors.AsType[*keptConnError](err)
	if !wasKept || (kept.pinged && waited > pingAfter+pingTimeout) {
		return false
	}
	t.poolDoubtedAt.Store(new(time.Now()))
	t.usual.pooled.CloseIdleConnections()
	t.h2c.pooled.CloseIdleConnections()
	return true
}

func (t *Transport) doubtsPool() bool {
	at := t.poolDoubtedAt.Load()
	return at != nil && time.Since(*at) < pingAfter+pingTimeout
}

// closesWithoutNotice recognises llama.cpp. It closes a connection right after each stream, although its
// headers promise to keep it, so a request that follows at once would be lost.
func closesWithoutNotice(resp *http.Response) bool {
	return resp.ProtoMajor == 1 && resp.Header.Get("Server") == "llama.cpp"
}
