package a2a

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
)

// twoHalves writes one half of its reply, and the other when the gate opens.
func twoHalves(gate chan struct{}) func(*job) {
	return func(j *job) {
		if strings.HasSuffix(j.asked(), "quick") {
			done(j)
			return
		}
		j.begin()
		j.status(sdk.TaskStateWorking, "")
		j.write("reply", "First.")
		if j.await(gate) {
			j.append("reply", " Second.")
			j.complete()
		}
	}
}

// at returns a host that does something when it is told of an event.
func at(event string, do func()) *outsidetest.Host {
	do = sync.OnceFunc(do)
	return &outsidetest.Host{OnEvent: func(entry string) error {
		if entry == event {
			do()
		}
		return nil
	}}
}

// calls reports whether a request is for that method of JSON-RPC, or of one whose name starts so.
func calls(req *http.Request, method string) bool {
	body, _ := io.ReadAll(req.Body)
	req.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte(`"method":"`+method))
}

func TestARunningTaskIsPickedUp(t *testing.T) {
	interruptions := map[string]func(*session){
		"handed over":             func(s *session) { s.interrupt("go", "text First.", true) },
		"before its ID was saved": func(s *session) { s.crashBeforeSave("go") },
	}
	for name, interrupt := range interruptions {
		t.Run(name, func(t *testing.T) {
			inEachMode(t, func(t *testing.T, m mode) {
				gate := make(chan struct{})
				a := startAgent(t, m, twoHalves(gate))
				s := newSession(t, a.URL)
				s.want("quick", "text Done.")
				interrupt(s)
				interrupted := s.turn.State

				host := at("text First.", func() { close(gate) })
				err := s.call(t.Context(), s.client.Resume, host)
				wantShown(t, shown(host), err, "text First. Second.")

				// A second crash, after the task has ended and before the reply is stored.
				s.turn.State = interrupted
				got, err := s.again(s.client.Resume)
				wantShown(t, got, err, "text First. Second.")
				a.wantCounts(t, 2, 0)
			})
		})
	}
}

func TestABrokenStreamIsPickedUpOnceTheAgentIsBack(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		gate := make(chan struct{})
		a := startAgent(t, m, twoHalves(gate))
		s := newSession(t, a.URL)
		var refused atomic.Int32
		host := at("text First.", func() {
			a.interceptWith(func(w http.ResponseWriter, _ *http.Request) bool {
				if refused.Add(1) == 4 {
					a.interceptWith(nil)
					close(gate)
				}
				w.WriteHeader(http.StatusBadGateway)
				return true
			})
			a.CloseClientConnections()
		})
		s.next("go")
		err := s.call(t.Context(), s.client.Answer, host)
		wantShown(t, shown(host), err, "text First. Second.")
		a.wantCounts(t, 1, 0)
	})
}

func TestAResumedTurnThatCannotGoOnIsLost(t *testing.T) {
	refuse := func(status int) func(*agent) {
		return func(a *agent) {
			a.interceptWith(func(w http.ResponseWriter, _ *http.Request) bool {
				w.WriteHeader(status)
				return true
			})
		}
	}
	for cause, mishap := range map[string]func(*agent){
		"no longer knows": (*agent).restart,
		"no connection":   func(a *agent) { a.Close() },
		"credentials":     refuse(http.StatusUnauthorized),
		"HTTP 503":        refuse(http.StatusServiceUnavailable),
	} {
		gate := make(chan struct{})
		a := startAgent(t, streaming, twoHalves(gate))
		s := newSession(t, a.URL)
		s.client.timing.away = 20 * time.Millisecond
		s.interrupt("go", "text First.", true)
		close(gate)
		mishap(a)
		_, err := s.again(s.client.Resume)
		wantFault(t, err, outside.Lost, cause)
		a.wantCounts(t, 1, 0)
	}
}

func TestAnUnnamedTaskIsLostWhereTasksAreNotListed(t *testing.T) {
	a := startAgent(t, streaming, done)
	s := newSession(t, a.URL)
	s.crashBeforeSave("go")
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		return calls(req, "ListTasks") && answerError(w, -32004, "no")
	})
	_, err := s.again(s.client.Resume)
	wantFault(t, err, outside.Lost, "none was found")
	a.wantCounts(t, 1, 0)
}

func TestAnEarlierTurnsTaskIsNotTakenForThisOnes(t *testing.T) {
	a := startAgent(t, streaming, done)
	s := newSession(t, a.URL)
	s.client.timing.arrival = 20 * time.Millisecond
	s.want("one", "text Done.")
	s.crashBeforeSending("two")
	got, err := s.again(s.client.Resume)
	wantFault(t, err, outside.Lost, "none was found")
	wantShown(t, got, nil)
}

func (s *session) crashBeforeSending(text string) {
	s.t.Helper()
	crash := errors.New("crash")
	s.next(text)
	host := &outsidetest.Host{HandedOver: true, OnEvent: func(string) error { return crash }}
	if err := s.call(s.t.Context(), s.client.Answer, host); !errors.Is(err, crash) {
		s.t.Fatalf("no crash: %v", err)
	}
}

func TestTheOldQuestionDoesNotPassForTheAnswer(t *testing.T) {
	gate := make(chan struct{})
	working := make(chan struct{})
	a := startAgent(t, streaming, func(j *job) {
		if j.StoredTask != nil {
			// The task's status is still the question.
			close(working)
			j.await(gate)
		}
		booking(j)
	})
	s := newSession(t, a.URL)
	s.client.timing.taskID = 0
	s.want("Book it", bookingQuestion...)

	ctx, handOver := context.WithCancel(t.Context())
	go func() {
		<-working
		handOver()
	}()
	s.next("Monday")
	if err := s.call(ctx, s.client.Answer, &outsidetest.Host{HandedOver: true}); err == nil {
		t.Fatal("the turn was not handed over")
	}

	var polls atomic.Int32
	a.interceptWith(func(http.ResponseWriter, *http.Request) bool {
		if polls.Add(1) == 4 {
			close(gate)
		}
		return false
	})
	// The task's history has the message, so it is waited for beyond this.
	s.client.timing.arrival = 0
	got, err := s.again(s.client.Resume)
	wantShown(t, got, err, "text  Booked for Monday")
	a.wantCounts(t, 2, 0)
}

func TestAnAnswerThatNeverArrivedLeavesTheQuestionOpen(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, booking)
		s := newSession(t, a.URL)
		s.client.timing.arrival = 20 * time.Millisecond
		s.want("Book it", bookingQuestion...)
		s.crashBeforeSending("Monday")
		got, err := s.again(s.client.Resume)
		wantFault(t, err, outside.Lost, "still waits")
		wantShown(t, got, nil)
		s.want("Tuesday", "text  Booked for Tuesday")
	})
}

func TestATurnThatIsSentAgainGoesOnWithItsTask(t *testing.T) {
	gate := make(chan struct{})
	a := startAgent(t, streaming, twoHalves(gate))
	s := newSession(t, a.URL)
	s.interrupt("go", "text First.", true)
	close(gate)
	got, err := s.again(s.client.Answer)
	wantShown(t, got, err, "text First. Second.")
	a.wantCounts(t, 1, 0)
}
