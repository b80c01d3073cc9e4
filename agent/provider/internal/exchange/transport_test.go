package exchange

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// silenceableListener's connections can be made to lose all traffic without closing, as behind a NAT that forgot them.
type silenceableListener struct {
	net.Listener
	latest atomic.Pointer[silenceableConn]
}

func (l *silenceableListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	wrapped := &silenceableConn{Conn: conn}
	l.latest.Store(wrapped)
	return wrapped, nil
}

type silenceableConn struct {
	net.Conn
	silent atomic.Bool
}

func (c *silenceableConn) Read(p []byte) (int, error) {
	for {
		n, err := c.Conn.Read(p)
		if err != nil || !c.silent.Load() {
			return n, err
		}
	}
}

// echoServer answers each request with its body, and counts those that came whole.
type echoServer struct {
	*httptest.Server
	listener *silenceableListener
	requests atomic.Int32
}

func newEchoServer(t *testing.T, http2 bool) *echoServer {
	s := &echoServer{}
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, err := io.ReadAll(r.Body); err == nil {
			s.requests.Add(1)
			_, _ = w.Write(body)
		}
	}))
	s.listener = &silenceableListener{Listener: s.Listener}
	s.Listener = s.listener
	s.EnableHTTP2 = http2
	s.StartTLS()
	t.Cleanup(s.Close)
	return s
}

func (s *echoServer) trustingTransport() *Transport {
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	transport := NewTransport()
	transport.usual.pooled.TLSClientConfig.RootCAs = roots
	transport.usual.unpooled.TLSClientConfig.RootCAs = roots
	return transport
}

func (s *echoServer) post(t *testing.T, via *Transport, body string, trace *httptrace.ClientTrace) (sent bool, err error) {
	t.Helper()
	ctx := t.Context()
	if trace != nil {
		ctx = httptrace.WithClientTrace(ctx, trace)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	resp, sent, err := via.Send(req)
	if err != nil {
		return sent, err
	}
	defer resp.Body.Close()
	if echoed, err := io.ReadAll(resp.Body); err != nil || string(echoed) != body {
		t.Fatalf("got %.40q and %v, want %.40q", echoed, err, body)
	}
	return sent, nil
}

func (s *echoServer) mustPost(t *testing.T, via *Transport, body string, trace *httptrace.ClientTrace) {
	t.Helper()
	if _, err := s.post(t, via, body, trace); err != nil {
		t.Fatal(err)
	}
}

func TestAPingFindsASilentlyDeadHTTP2Connection(t *testing.T) {
	server := newEchoServer(t, true)
	transport := server.trustingTransport()
	transport.usual.pooled.HTTP2.SendPingTimeout /= 100
	transport.usual.pooled.HTTP2.PingTimeout /= 10
	server.mustPost(t, transport, "first", nil)

	server.listener.latest.Load().silent.Store(true)
	// Nothing but the ping can end this wait.
	if sent, err := server.post(t, transport, "lost", nil); err == nil || !sent {
		t.Fatalf("got sent=%v and %v", sent, err)
	}
	server.mustPost(t, transport, "next", nil)
	if n := server.requests.Load(); n != 2 {
		t.Fatalf("the server got %d requests, want 2", n)
	}
}

func TestAConnectionThatClosedWhileIdleIsReplaced(t *testing.T) {
	for _, body := range []string{"short", strings.Repeat("long", 1<<14)} {
		server := newEchoServer(t, false)
		transport := server.trustingTransport()
		server.mustPost(t, transport, "first", nil)

		// The close comes at the worst moment: after the connection has left the pool.
		server.mustPost(t, transport, body, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
			if info.Reused {
				server.CloseClientConnections()
				awaitClosed(t, info.Conn)
			}
		}})
		if n := server.requests.Load(); n != 2 {
			t.Fatalf("the server got %d requests, want 2", n)
		}
	}
}

// awaitClosed polls, since net/http gives no signal when it closes its end.
func awaitClosed(t *testing.T, conn net.Conn) {
	for limit := time.Now().Add(30 * time.Second); conn.SetDeadline(time.Time{}) == nil; runtime.Gosched() {
		if time.Now().After(limit) {
			t.Fatal("the connection stayed open")
		}
	}
}

func TestAnUnknownCertificateGetsNoRequest(t *testing.T) {
	server := newEchoServer(t, true)
	sent, err := server.post(t, NewTransport(), "secret", nil)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted || sent {
		t.Fatalf("got sent=%v and %v", sent, err)
	}
}
