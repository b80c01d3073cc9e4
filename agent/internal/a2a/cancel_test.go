package a2a

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/parley/parley/internal/outside/outsidetest"
)

func TestAStopCancelsTheTask(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, twoHalves(nil))
		s := newSession(t, a.URL)
		s.interrupt("go", "text First.", false)
		a.wantCounts(t, 1, 1)
		s.want("quick", "text Done.")
		a.wantCounts(t, 2, 1)
	})
}

func TestAFailingHostCancelsTheTask(t *testing.T) {
	a := startAgent(t, streaming, twoHalves(nil))
	s := newSession(t, a.URL)
	full := errors.New("the reply is too long")
	s.next("go")
	err := s.call(t.Context(), s.client.Answer, &outsidetest.Host{OnEvent: func(entry string) error {
		if entry == "text First." {
			return full
		}
		return nil
	}})
	if !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
	a.wantCounts(t, 1, 1)
}

func TestAStopWaitsAMomentForTheTasksID(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		ctx, stop := context.WithCancel(t.Context())
		a := startAgent(t, m, func(j *job) {
			stop()
			twoHalves(nil)(j)
		})
		s := newSession(t, a.URL)
		s.client.timing.taskID = time.Minute
		s.next("go")
		host := &outsidetest.Host{}
		if err := s.call(ctx, s.client.Answer, host); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		wantShown(t, shown(host), nil)
		a.wantCounts(t, 1, 1)
	})
}

func TestAStopDoesNotWaitForAnAgentThatHangs(t *testing.T) {
	gate := make(chan struct{})
	defer close(gate)
	a := startAgent(t, streaming, twoHalves(gate))
	a.interceptWith(func(_ http.ResponseWriter, req *http.Request) bool {
		hangs := calls(req, "CancelTask")
		if hangs {
			<-req.Context().Done()
		}
		return hangs
	})
	s := newSession(t, a.URL)
	s.client.timing.brief = 10 * time.Millisecond
	s.interrupt("go", "text First.", false)
	a.wantCounts(t, 1, 0)

	a.interceptWith(nil)
	s.want("quick", "text Done.")
	a.wantCounts(t, 2, 1)
}

func TestTheNextTurnCancelsATaskThatWasLeftRunning(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, twoHalves(nil))
		s := newSession(t, a.URL)
		s.interrupt("go", "text First.", true)
		s.want("quick", "text Done.")
		a.wantCounts(t, 2, 1)

		s.crashBeforeSave("go")
		s.want("quick", "text Done.")
		a.wantCounts(t, 4, 2)
	})
}
