package keepalive

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

type client struct {
	*Pool
	url string
}

func clientOf(address string, secure *tls.Config) client {
	server, _ := url.Parse(address)
	return client{New(server, secure), address}
}

// post returns the status and the body, as in "200 hello".
func (c client) post(ctx context.Context, body string) (string, error) {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, c.url, strings.NewReader(body))
	resp, err := c.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(text)), err
}

func (c client) expect(t *testing.T, body, want string) {
	t.Helper()
	if got, err := c.post(t.Context(), body); got != want || err != nil {
		t.Errorf("got %.80q and %v, want %.80q", got, err, want)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = w.Write(body)
}

// scripted answers the first request on its nth connection with the nth reply, byte for byte, and leaves it open.
func scripted(t *testing.T, replies ...string) client {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	context.AfterFunc(t.Context(), func() { listener.Close() })
	go func() {
		defer listener.Close()
		for _, reply := range replies {
			socket, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(t.Context(), func() { socket.Close() })
			if req, err := http.ReadRequest(bufio.NewReader(socket)); err == nil {
				_, _ = io.Copy(io.Discard, req.Body)
				_, _ = io.WriteString(socket, reply)
			}
		}
	}()
	return clientOf("http://"+listener.Addr().String(), nil)
}

func ok(body string) string {
	return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
}

func TestEachRequestGetsItsOwnAnswerOverFewTLSConnections(t *testing.T) {
	const senders = 8
	var connections atomic.Int32
	server := httptest.NewUnstartedServer(http.HandlerFunc(echo))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			connections.Add(1)
		}
	}
	server.EnableHTTP2, server.TLS = true, &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	c := clientOf(server.URL, &tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs})
	var group sync.WaitGroup
	for sender := range senders {
		group.Go(func() {
			for n := range 50 {
				body := strings.Repeat(fmt.Sprint(sender, "-", n, ";"), n*n)
				c.expect(t, body, "200 "+body)
			}
		})
	}
	group.Wait()
	if n := connections.Load(); n > senders {
		t.Errorf("%d senders used %d connections", senders, n)
	}

	_, err := clientOf(server.URL, &tls.Config{}).post(t.Context(), "secret")
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); !untrusted {
		t.Errorf("an unknown certificate gave %v", err)
	}
}

func TestAConnectionThatClosedWhileIdleIsReplaced(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(echo))
	defer server.Close()
	c := clientOf(server.URL, nil)
	c.expect(t, "first", "200 first")
	server.CloseClientConnections()
	c.expect(t, "second", "200 second")
}

func TestAResponseThatNobodyAskedForClosesTheConnection(t *testing.T) {
	for name, start := range map[string]func(http.Handler) *httptest.Server{"plain": httptest.NewServer, "TLS": httptest.NewTLSServer} {
		t.Run(name, func(t *testing.T) {
			sockets := make(chan net.Conn, 2)
			server := start(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				socket, _, _ := w.(http.Hijacker).Hijack()
				t.Cleanup(func() { socket.Close() })
				sockets <- socket
				_, _ = io.WriteString(socket, ok(string(body)))
			}))
			defer server.Close()
			c := clientOf(server.URL, server.Client().Transport.(*http.Transport).TLSClientConfig)
			c.expect(t, "first", "200 first")
			socket := <-sockets
			_, _ = io.WriteString(socket, ok("stray"))
			_, _ = io.Copy(io.Discard, socket) // until the pool hangs up
			c.expect(t, "second", "200 second")
		})
	}
}

func TestARequestThatWasPartlyAnsweredIsNotRepeated(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) != 2 {
			echo(w, r)
			return
		}
		socket, _, _ := w.(http.Hijacker).Hijack()
		_, _ = io.WriteString(socket, "HTTP/1.1 200 OK\r\nConte")
		socket.Close()
	}))
	defer server.Close()
	c := clientOf(server.URL, nil)
	c.expect(t, "first", "200 first")
	if got, err := c.post(t.Context(), ""); err == nil || requests.Load() != 2 {
		t.Fatalf("got %q and %v after %d requests", got, err, requests.Load())
	}
}

func TestAConnectionInDoubtIsNotReused(t *testing.T) {
	for name, first := range map[string]string{
		"more than the answer": ok("one") + ok("stray"),
		"asked to close":       strings.Replace(ok("one"), "\r\n", "\r\nConnection: close\r\n", 1),
	} {
		t.Run(name, func(t *testing.T) {
			c := scripted(t, first, ok("two"))
			c.expect(t, "", "200 one")
			c.expect(t, "", "200 two")
		})
	}
	t.Run("a refusal", func(t *testing.T) {
		c := scripted(t, strings.Replace(ok("loading"), "200", "503", 1), ok("two"))
		c.expect(t, "", "503 loading")
		c.expect(t, "", "200 two")
	})
	t.Run("not read to its end", func(t *testing.T) {
		c := scripted(t, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n", ok("two"))
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, c.url, strings.NewReader("x"))
		resp, err := c.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		c.expect(t, "", "200 two")
	})
}

func TestInterimResponsesAreSkippedAndHeadersAreBounded(t *testing.T) {
	const interim = "HTTP/1.1 103 Early Hints\r\n\r\n"
	long := strings.Repeat("x", 2*MaxHeaderBytes)
	scripted(t, interim+ok(long)).expect(t, "", "200 "+long)
	for _, reply := range []string{"HTTP/1.1 200 OK\r\nX: " + long, strings.Repeat(interim, MaxHeaderBytes)} {
		if _, err := scripted(t, reply).post(t.Context(), ""); !errors.Is(err, errLongHeaders) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAnAnswerToAnUnfinishedRequestIsReturned(t *testing.T) {
	for _, status := range []string{"413", "200"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			// It neither reads on nor hangs up.
			socket, _, _ := w.(http.Hijacker).Hijack()
			t.Cleanup(func() { socket.Close() })
			_, _ = io.WriteString(socket, strings.Replace(ok("early"), "200", status, 1))
		}))
		c := clientOf(server.URL, nil)
		c.expect(t, strings.Repeat("x", 32<<20), status+" early")
		c.expect(t, "", status+" early")
		server.Close()
	}
}

func TestTheContextEndsAWaitForTheHeaders(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer server.Close()
	if got, err := clientOf(server.URL, nil).post(ctx, ""); err == nil {
		t.Fatalf("got %q", got)
	}
}
