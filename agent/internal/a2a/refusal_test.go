package a2a

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
)

func answerError(w http.ResponseWriter, code int, message string) bool {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, message)
	return true
}

// refuseOnce answers the next message with an error.
func (a *agent) refuseOnce(code int, message string) {
	var refused atomic.Bool
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		return calls(req, "Send") && !refused.Swap(true) && answerError(w, code, message)
	})
}

func TestAnExpiredContextIsStartedAfresh(t *testing.T) {
	a := startAgent(t, streaming, done)
	s := newSession(t, a.URL)
	s.want("one", "text Done.")
	a.refuseOnce(-32602, "Unknown contextId")
	s.want("two", lostNotice, "text Done.")
	s.want("three", "text Done.")
	second, third := a.messages()[1], a.messages()[2]
	if second.Parts[0].Text() != outside.Recap(past)+"\n\ntwo" || third.ContextID == "session-1" || third.ContextID == "" {
		t.Errorf("got %+v and %+v", second, third)
	}
}

func TestAnAgentMayChooseTheContext(t *testing.T) {
	a := startAgent(t, polling, done)
	a.refuseOnce(-32602, "session-1 was not made here")
	newSession(t, a.URL).want("one", "text Done.")

	// This refusal might have another reason, so only the next message goes without a context.
	a.refuseOnce(-32602, "Invalid parameters")
	s := newSession(t, a.URL)
	_, err := s.say("one")
	wantFault(t, err, outside.Refused, "invalid")
	s.want("two", "text Done.")
	if got := a.messages(); len(got) != 2 || got[0].ContextID == "session-1" || got[1].ContextID == "session-1" {
		t.Errorf("got %+v", got)
	}
}

func TestAMessageThatMayHaveRunIsNotSentAgain(t *testing.T) {
	for _, c := range []struct {
		code  int
		said  string
		fault outside.Fault
	}{
		{-32602, "Execution finished before a message or task was produced.", outside.Refused},
		{-32602, "The model's context length was exceeded", outside.Refused},
		{-32603, "Unknown contextId", outside.Failed},
		{-32001, "Another agent's task was not found", outside.Refused},
	} {
		a := startAgent(t, polling, booking)
		s := newSession(t, a.URL)
		s.want("Book it", bookingQuestion...)
		a.refuseOnce(c.code, c.said)
		_, err := s.say("Monday")
		if said := wantFault(t, err, c.fault, ""); said != c.said || strings.Contains(err.Error(), c.said) {
			t.Errorf("got %#v", err)
		}
		a.wantCounts(t, 1, 0)
		s.want("Tuesday", "text  Booked for Tuesday")
	}
}

func TestATaskThatVanishesJustBeforeItsAnswerIsStartedAfresh(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, booking)
		s := newSession(t, a.URL)
		s.want("Book it", bookingQuestion...)
		host := at("dispatch", a.restart)
		host.Past = past
		s.next("Monday")
		err := s.call(t.Context(), s.client.Answer, host)
		wantShown(t, shown(host), err, append([]string{lostNotice}, bookingQuestion...)...)
		a.wantCounts(t, 2, 0)
	})
}

func TestAnAgentThatKeepsNoTasksHasNotLostItsSession(t *testing.T) {
	a := startAgent(t, streaming, done)
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		return calls(req, "GetTask") && answerError(w, -32001, "Task not found")
	})
	s := newSession(t, a.URL)
	s.want("one", "text Done.")
	s.want("two", "text Done.")
}

func TestAnAgentThatIsDownIsUnreachable(t *testing.T) {
	a := startAgent(t, streaming, func(j *job) { j.emit(sdk.NewMessage(sdk.MessageRoleAgent, sdk.NewTextPart("Hi."))) })
	s := newSession(t, a.URL)
	s.want("one", "text Hi.")
	before := string(s.turn.State)
	a.Close()
	s.client.Close()
	// The first try has the card, and the second does not.
	for range 2 {
		_, err := s.say("two")
		wantFault(t, err, outside.Unreachable, "no connection")
		if string(s.turn.State) != before {
			t.Errorf("the state went from %s to %s", before, s.turn.State)
		}
	}
}

func TestAResponseThatIsLostIsNotFollowedByTheMessageAgain(t *testing.T) {
	a := startAgent(t, polling, done)
	a.interceptWith(func(_ http.ResponseWriter, req *http.Request) bool {
		if calls(req, "Send") {
			a.handler.ServeHTTP(httptest.NewRecorder(), req)
			panic(http.ErrAbortHandler)
		}
		return false
	})
	s := newSession(t, a.URL)
	s.next("go")
	host := &outsidetest.Host{}
	err := s.call(t.Context(), s.client.Answer, host)
	wantShown(t, shown(host), err, "text Done.")
	a.wantCounts(t, 1, 0)
}
