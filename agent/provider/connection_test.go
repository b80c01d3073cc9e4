package provider_test

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/openai"
	"github.com/parley/parley/internal/testing/fakemodel"
	pt "github.com/parley/parley/internal/testing/providertest"
)

var protocols = map[string]fakemodel.Option{
	"HTTP1":          func(*httptest.Server) {},
	"HTTP1OverTLS":   fakemodel.HTTP1OverTLS,
	"HTTP2":          fakemodel.HTTP2Only,
	"CleartextHTTP2": fakemodel.CleartextHTTP2Only,
}

func eachKindAndProtocol(t *testing.T, test func(*testing.T, constructor, fakemodel.Option)) {
	eachKind(t, func(t *testing.T, kind constructor) {
		// Some tests wait out a timeout, and t.Parallel would let only one for each core do so.
		var subtests sync.WaitGroup
		for name, protocol := range protocols {
			subtests.Go(func() { t.Run(name, func(t *testing.T) { test(t, kind, protocol) }) })
		}
		subtests.Wait()
	})
}

// intercept puts a handler in front of the model.
func intercept(handle func(w http.ResponseWriter, r *http.Request, model http.Handler)) fakemodel.Option {
	return func(s *httptest.Server) {
		model := s.Config.Handler
		s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, model) })
	}
}

func expectReply(t *testing.T, p provider.Provider, want string) {
	t.Helper()
	if got := pt.Run(t, p, pt.Ask(want)); got.Err != nil || got.Text != want {
		t.Errorf("got %q and %v, want %q", got.Text, got.Err, want)
	}
}

func repeatPrompt(req *fakemodel.Request, s *fakemodel.Stream) { s.Text(req.Last().Text) }

func TestConnectionIsReused(t *testing.T) {
	eachKindAndProtocol(t, func(t *testing.T, kind constructor, protocol fakemodel.Option) {
		model := fakemodel.New(t, fakemodel.Sequence(
			func(_ *fakemodel.Request, s *fakemodel.Stream) { s.Fail(500, "oops") }, repeatPrompt,
		), protocol)
		p := kind(provider.Options{BaseURL: model.URL + "/"})
		pt.Run(t, p, pt.Ask("hi")).Fails(t, provider.APIError, true)
		for range 20 {
			expectReply(t, p, "hi")
		}
		// A busy machine may miss the brief wait for a response's end now and then.
		// Finding out that a server speaks only cleartext HTTP/2 takes three more.
		if n := model.Connections(); n > 6 {
			t.Fatalf("21 requests used %d connections", n)
		}
	})
}

func TestARequestIsNotRepeatedWhenAReusedConnectionDies(t *testing.T) {
	eachKindAndProtocol(t, func(t *testing.T, kind constructor, protocol fakemodel.Option) {
		model := fakemodel.New(t, fakemodel.Sequence(
			repeatPrompt, func(_ *fakemodel.Request, s *fakemodel.Stream) { s.Wait(nil) }, repeatPrompt,
		), protocol)
		p := kind(provider.Options{BaseURL: model.URL})
		expectReply(t, p, "first")

		outcome := make(chan pt.Outcome, 1)
		go func() { outcome <- pt.Run(t, p, pt.Ask("second")) }()
		model.Await(2)
		model.CloseConnections()
		lost := <-outcome
		lost.Fails(t, provider.Network, true)
		pt.Equal(t, lost.Failure().Unanswered, true)
		pt.Equal(t, len(model.Requests()), 2)
		expectReply(t, p, "third")
	})
}

func TestUnansweredMeansSentAndNotRefused(t *testing.T) {
	eachKindAndProtocol(t, func(t *testing.T, kind constructor, protocol fakemodel.Option) {
		for name, c := range map[string]struct {
			script     func(*fakemodel.Stream)
			kind       provider.ErrorKind
			unanswered bool
		}{
			"broken before the headers": {(*fakemodel.Stream).Drop, provider.Network, true},
			"broken in the answer":      {func(s *fakemodel.Stream) { s.Text("a"); s.Drop() }, provider.Network, true},
			"ended early":               {(*fakemodel.Stream).Cut, provider.Network, true},
			"no headers":                {func(s *fakemodel.Stream) { s.Wait(nil) }, provider.Timeout, true},
			"no events":                 {(*fakemodel.Stream).Stall, provider.Timeout, true},
			"an error status":           {func(s *fakemodel.Stream) { s.Fail(503, "busy") }, provider.APIError, false},
			"a gateway's timeout":       {func(s *fakemodel.Stream) { s.Fail(408, "slow") }, provider.Timeout, false},
			"an error event":            {func(s *fakemodel.Stream) { s.Text("a"); s.Fail(529, "busy") }, provider.APIError, false},
		} {
			t.Run(name, func(t *testing.T) {
				model := fakemodel.New(t, fakemodel.Sequence(
					repeatPrompt, func(_ *fakemodel.Request, s *fakemodel.Stream) { c.script(s) },
				), protocol)
				options := provider.Options{BaseURL: model.URL}
				if c.kind == provider.Timeout {
					options.IdleTimeout = 2 * time.Second
				}
				p := kind(options)
				expectReply(t, p, "first")
				outcome := pt.Run(t, p, pt.Ask("second"))
				outcome.Fails(t, c.kind, true)
				pt.Equal(t, outcome.Failure().Unanswered, c.unanswered)
				pt.Equal(t, len(model.Requests()), 2)
			})
		}
	})
}

func TestARequestThatNeverWentOutIsNotUnanswered(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		handshakeFails := fakemodel.New(t, repeatPrompt, func(s *httptest.Server) {
			s.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return nil, io.EOF }}
			s.Config.ErrorLog = log.New(io.Discard, "", 0)
		})
		outcome := pt.Run(t, kind(provider.Options{BaseURL: handshakeFails.URL}), pt.Ask("hi"))
		outcome.Fails(t, provider.Network, true)
		pt.Equal(t, outcome.Failure().Unanswered, false)

		for _, protocol := range []fakemodel.Option{protocols["HTTP1"], fakemodel.HTTP2Only} {
			hangsUp := fakemodel.New(t, repeatPrompt, protocol, intercept(func(http.ResponseWriter, *http.Request, http.Handler) {
				panic(http.ErrAbortHandler)
			}))
			moreThanTheBuffersHold := pt.Ask(strings.Repeat("x", 16<<20))
			outcome = pt.Run(t, kind(provider.Options{BaseURL: hangsUp.URL}), moreThanTheBuffersHold)
			outcome.Fails(t, provider.Network, true)
			pt.Equal(t, outcome.Failure().Unanswered, false)
		}
	})
}

func TestA408ThatClosesAReusedConnectionIsNotAFailure(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		var requests atomic.Int32
		model := fakemodel.New(t, repeatPrompt, intercept(func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			if requests.Add(1) != 2 {
				model.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Connection", "close")
			w.WriteHeader(http.StatusRequestTimeout)
		}))
		p := kind(provider.Options{BaseURL: model.URL})
		expectReply(t, p, "first")
		expectReply(t, p, "second")
		pt.Equal(t, len(model.Requests()), 2)
	})
}

func TestA408ThatIsNotFromTheAPIIsResentOnce(t *testing.T) {
	eachKindAndProtocol(t, func(t *testing.T, kind constructor, protocol fakemodel.Option) {
		var toRefuse, refused atomic.Int32
		model := fakemodel.New(t, repeatPrompt, protocol, intercept(func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			if toRefuse.Add(-1) < 0 {
				model.ServeHTTP(w, r)
				return
			}
			refused.Add(1)
			w.WriteHeader(http.StatusRequestTimeout)
		}))
		p := kind(provider.Options{BaseURL: model.URL})
		// A busy machine may miss the brief wait for a response's end, and then keeps no connection.
		keepConnection := func() {
			for opened := -1; opened != model.Connections(); {
				opened = model.Connections()
				expectReply(t, p, "hi")
			}
		}
		keepConnection()
		toRefuse.Store(1)
		expectReply(t, p, "second")

		keepConnection()
		toRefuse.Store(100)
		pt.Run(t, p, pt.Ask("third")).Fails(t, provider.Timeout, true)
		pt.Equal(t, refused.Load(), 3)
	})
}

func TestSilenceOnAKeptConnectionSendsTheNextTryOnANewOne(t *testing.T) {
	eachKindAndProtocol(t, func(t *testing.T, kind constructor, protocol fakemodel.Option) {
		var used sync.Map
		model := fakemodel.New(t, repeatPrompt, protocol, intercept(func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			if _, again := used.LoadOrStore(r.RemoteAddr, true); !again {
				model.ServeHTTP(w, r)
				return
			}
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}))
		p := kind(provider.Options{BaseURL: model.URL, IdleTimeout: 2 * time.Second})
		outcome := pt.Run(t, p, pt.Ask("hi"))
		for range 20 {
			if outcome.Err == nil {
				outcome = pt.Run(t, p, pt.Ask("hi"))
			}
		}
		outcome.Fails(t, provider.Timeout, true)
		pt.Equal(t, outcome.Failure().StaleConnection, true)
		expectReply(t, p, "next")
		expectReply(t, p, "and the next")
	})
}

func TestLlamaCppGetsAConnectionForEachRequest(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		var used sync.Map
		model := fakemodel.New(t, repeatPrompt, intercept(func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
				panic(http.ErrAbortHandler) // the close that followed the last stream
			}
			w.Header().Set("Server", "llama.cpp")
			model.ServeHTTP(w, r)
		}))
		p := kind(provider.Options{BaseURL: model.URL})
		for range 3 {
			expectReply(t, p, "hi")
		}
	})
}

func TestStreamsPastTheServersLimitRunAtOnce(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		const streams, limit = 30, 4
		allArrived := make(chan struct{})
		model := fakemodel.New(t, func(req *fakemodel.Request, s *fakemodel.Stream) {
			if req.Number == streams {
				close(allArrived)
			}
			s.Wait(allArrived)
			repeatPrompt(req, s)
		}, fakemodel.HTTP2Only, func(s *httptest.Server) {
			s.Config.HTTP2 = &http.HTTP2Config{MaxConcurrentStreams: limit}
		})
		p := kind(provider.Options{BaseURL: model.URL})
		var callers sync.WaitGroup
		for i := range streams {
			callers.Go(func() { expectReply(t, p, fmt.Sprint("call ", i)) })
		}
		callers.Wait()
		pt.Equal(t, len(model.Requests()), streams)
	})
}

func TestACancelledStreamLeavesItsNeighbourAlone(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		cancelled := make(chan struct{})
		model := fakemodel.New(t, fakemodel.Sequence(
			func(_ *fakemodel.Request, s *fakemodel.Stream) {
				s.Text("before ")
				s.Wait(cancelled)
				s.Text("and after")
			},
			func(_ *fakemodel.Request, s *fakemodel.Stream) {
				s.Text("a")
				s.Stall()
			},
		), fakemodel.HTTP2Only)
		p := kind(provider.Options{BaseURL: model.URL})
		var neighbour sync.WaitGroup
		neighbour.Go(func() { expectReply(t, p, "before and after") })
		model.Await(1)

		ctx, cancel := context.WithCancel(t.Context())
		_, err := p.Stream(ctx, pt.Ask("hi"), func(provider.Delta) error { cancel(); return nil })
		<-model.Await(2).Done()
		close(cancelled)
		neighbour.Wait()
		pt.Equal(t, err, context.Canceled)
		pt.Equal(t, model.Connections(), 1)
	})
}

type gzipWriter struct {
	http.ResponseWriter
	compressor *gzip.Writer
}

func (w gzipWriter) Write(p []byte) (int, error) { return w.compressor.Write(p) }

func (w gzipWriter) Flush() {
	_ = w.compressor.Flush()
	w.ResponseWriter.(http.Flusher).Flush()
}

func TestAnAnswerThatIsGzippedUnaskedIsStreamed(t *testing.T) {
	eachKindAndProtocol(t, func(t *testing.T, kind constructor, protocol fakemodel.Option) {
		seen := make(chan struct{})
		model := fakemodel.New(t, fakemodel.Sequence(
			func(_ *fakemodel.Request, s *fakemodel.Stream) {
				s.Text("one")
				s.Wait(seen)
			},
			func(_ *fakemodel.Request, s *fakemodel.Stream) { s.Overflow(8192) },
		), protocol, intercept(func(w http.ResponseWriter, r *http.Request, model http.Handler) {
			w.Header().Set("Content-Encoding", "gzip")
			compressor := gzip.NewWriter(w)
			defer compressor.Close()
			model.ServeHTTP(gzipWriter{w, compressor}, r)
		}))
		p := kind(provider.Options{BaseURL: model.URL})
		var text string
		_, err := p.Stream(t.Context(), pt.Ask("hi"), func(d provider.Delta) error {
			text = string(d.Text)
			close(seen)
			return nil
		})
		pt.Equal(t, err, nil)
		pt.Equal(t, text, "one")
		pt.Equal(t, model.Await(1).Header.Get("Accept-Encoding"), "")
		pt.Run(t, p, pt.Ask("hi")).Fails(t, provider.ContextOverflow, false)
	})
}

func TestResponseHeadersAreBounded(t *testing.T) {
	eachKindAndProtocol(t, func(t *testing.T, kind constructor, protocol fakemodel.Option) {
		model := fakemodel.New(t, func(req *fakemodel.Request, s *fakemodel.Stream) {
			s.Header().Set("X-Padding", strings.Repeat("x", 128<<10))
			repeatPrompt(req, s)
		}, protocol)
		pt.Run(t, kind(provider.Options{BaseURL: model.URL}), pt.Ask("hi")).Fails(t, provider.Network, true)
		pt.Equal(t, len(model.Requests()), 1)
	})
}

func TestTranscriptionSpeaksEachProtocol(t *testing.T) {
	for name, protocol := range protocols {
		t.Run(name, func(t *testing.T) {
			model := fakemodel.New(t, nil, protocol, intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				fmt.Fprintf(w, `{"text":"%s at %s"}`, r.FormValue("model"), r.URL.Path)
			}))
			text, err := openai.Transcribe(t.Context(), provider.Options{BaseURL: model.URL}, "whisper", "a.ogg", strings.NewReader("audio"))
			pt.Equal(t, err, nil)
			pt.Equal(t, text, "whisper at /v1/audio/transcriptions")
		})
	}
}
