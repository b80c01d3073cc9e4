package oncehttp

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
)

func faultOf(t *testing.T, err error) *outside.Error {
	t.Helper()
	failure, ok := errors.AsType[*outside.Error](err)
	if !ok {
		t.Fatalf("not a fault of the agent: %v", err)
	}
	return failure
}

func post(t *testing.T, client *http.Client, url string) error {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader("refund order 7"))
	expect.NoError(t, err)
	req.Header.Set("Idempotency-Key", "turn")
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, err = io.Copy(io.Discard, resp.Body)
	return err
}

// serveHTTP1 counts whole requests, and hangs up on the second.
func serveHTTP1(t *testing.T, got *atomic.Int32) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if got.Add(1) == 2 {
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// serveHTTP2 counts whole requests, and meets the second with a mishap. If that returns an error, it hangs up.
func serveHTTP2(mishap func(f *http2.Framer, stream uint32) error) func(*testing.T, *atomic.Int32) *httptest.Server {
	var ok bytes.Buffer
	_ = hpack.NewEncoder(&ok).WriteField(hpack.HeaderField{Name: ":status", Value: "200"})
	serve := func(conn *tls.Conn, got *atomic.Int32) {
		framer := http2.NewFramer(conn, conn)
		_, err := io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		err = errors.Join(err, framer.WriteSettings())
		for err == nil {
			var frame http2.Frame
			frame, err = framer.ReadFrame()
			data, isData := frame.(*http2.DataFrame)
			switch {
			case !isData || !data.StreamEnded():
			case got.Add(1) == 2:
				err = mishap(framer, data.StreamID)
			default:
				err = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: data.StreamID, BlockFragment: ok.Bytes(), EndHeaders: true, EndStream: true})
			}
		}
	}
	return func(t *testing.T, got *atomic.Int32) *httptest.Server {
		server := httptest.NewUnstartedServer(nil)
		server.EnableHTTP2 = true
		server.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){
			"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) { serve(conn, got) },
		}
		server.StartTLS()
		t.Cleanup(func() {
			server.CloseClientConnections()
			server.Close()
		})
		return server
	}
}

func reset(code http2.ErrCode) func(*http2.Framer, uint32) error {
	return func(f *http2.Framer, stream uint32) error { return f.WriteRSTStream(stream, code) }
}

func TestAPostIsNotSentAgainWhereAPlainClientWouldSendIt(t *testing.T) {
	goAway := func(f *http2.Framer, stream uint32) error { return f.WriteGoAway(stream-2, http2.ErrCodeNo, nil) }
	hangUp := func(*http2.Framer, uint32) error { return io.EOF }
	for name, tc := range map[string]struct {
		serve      func(*testing.T, *atomic.Int32) *httptest.Server
		plainSends int32
	}{
		"HTTP/1.1, the kept connection dies": {serveHTTP1, 2},
		"HTTP/2, GOAWAY":                     {serveHTTP2(goAway), 2},
		"HTTP/2, REFUSED_STREAM":             {serveHTTP2(reset(http2.ErrCodeRefusedStream)), 2},
		"HTTP/2, PROTOCOL_ERROR":             {serveHTTP2(reset(http2.ErrCodeProtocol)), 2},
		"HTTP/2, the kept connection dies":   {serveHTTP2(hangUp), 1},
	} {
		t.Run(name, func(t *testing.T) {
			var plain, once atomic.Int32
			server := tc.serve(t, &plain)
			expect.NoError(t, post(t, server.Client(), server.URL))
			_ = post(t, server.Client(), server.URL)
			expect.Equal(t, "sends of the second request by a plain client", plain.Load()-1, tc.plainSends)

			server = tc.serve(t, &once)
			transport := NewTransport(nil)
			defer transport.Close()
			// A slow machine must not lose the kept connection.
			transport.pool.IdleConnTimeout = 0
			if server.TLS != nil {
				transport.pool.TLSClientConfig.RootCAs = server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
			}
			expect.NoError(t, post(t, transport.Client(), server.URL))
			err := post(t, transport.Client(), server.URL)
			expect.Equal(t, "sends of the second request", once.Load()-1, 1)
			expect.Equal(t, "fault", faultOf(t, err).Fault, outside.Lost)
			expect.NoError(t, post(t, transport.Client(), server.URL))
		})
	}
}
