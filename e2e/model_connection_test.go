package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/harness"
)

func TestAModelThatSpeaksOnlyCleartextHTTP2Replies(t *testing.T) {
	w := newStoppedWorld(t)
	w.model = fakemodel.New(t, w.answer, fakemodel.CleartextHTTP2Only)
	w.Configure(harness.Agent(w.model.URL))
	w.open()
	completed(t, w.Connect(w.token).Ask("c", "hello"), "re: hello")
	equal(t, "model calls", len(w.model.Requests()), 1)
}

func TestATurnOnASilentlyDeadConnectionGetsItsReply(t *testing.T) {
	w := newStoppedWorld(t)
	var used sync.Map
	var swallowed atomic.Int32
	w.model = fakemodel.New(t, w.answer, func(s *httptest.Server) {
		model := s.Config.Handler
		s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, again := used.LoadOrStore(r.RemoteAddr, true); !again {
				model.ServeHTTP(w, r)
				return
			}
			swallowed.Add(1)
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		})
	})
	// The timeout also bounds the call that is answered, which takes seconds on a busy machine.
	w.Configure(harness.Agent(w.model.URL, `idle_timeout = "10s"`))
	w.open()
	client := w.Connect(w.token)
	// The second turn finds a kept connection, unless the machine was too busy to keep the first.
	for turns := 0; swallowed.Load() == 0 && turns < 20; turns++ {
		completed(t, client.Ask("c", "hello"), "re: hello")
	}
	equal(t, "requests that were lost", swallowed.Load(), 1)
}
