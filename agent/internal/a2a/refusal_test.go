package a2a

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/tidwall/gjson"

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

// contextOf returns the contextId of a message's request.
func contextOf(req *http.Request) string {
	body, _ := io.ReadAll(req.Body)
	req.Body = io.NopCloser(bytes.NewReader(body))
	return gjson.GetBytes(body, "params.message.contextId").Str
}

func TestAnErrorThatBlamesTheContextFailsTheTurnAndTheNextStartsAfresh(t *testing.T) {
	for _, words := range []string{"Unknown contextId%.0s", "refund made, but could not save the receipt for %s"} {
		a := startAgent(t, streaming, done)
		s := newSession(t, a.URL)
		s.want("one", "text Done.")
		old := readState(s.turn.State).Context
		a.refuseOnce(-32602, fmt.Sprintf(words, old))
		_, err := s.say("two")
		wantFault(t, err, outside.Failed, "invalid")
		a.wantCounts(t, 1, 0)
		s.want("three", lostNotice, "text Done.")
		s.want("four", "text Done.")
		third, fourth := a.messages()[1], a.messages()[2]
		if third.Parts[0].Text() != outside.Recap(past)+"\n\nthree" || fourth.ContextID == old || fourth.ContextID == "" {
			t.Errorf("got %+v and %+v", third, fourth)
		}
	}
}

func TestAnAgentThatRefusesOthersContextsFailsNoMessage(t *testing.T) {
	var own atomic.Value
	a := startAgent(t, polling, func(j *job) {
		own.Store(j.ContextID)
		done(j)
	})
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		id := contextOf(req)
		return id != "" && id != own.Load() && answerError(w, -32602, "Invalid parameters")
	})
	s := newSession(t, a.URL)
	s.want("one", "text Done.")
	s.want("two", "text Done.")
	a.wantCounts(t, 2, 0)
}

func TestAnAgentThatNamesNoContextIsGivenOneWithTheHistory(t *testing.T) {
	a := startAgent(t, polling, func(j *job) { j.emit(sdk.NewMessage(sdk.MessageRoleAgent, sdk.NewTextPart("Hi."))) })
	s := newSession(t, a.URL)
	for _, text := range []string{"one", "two", "three"} {
		s.want(text, "text Hi.")
	}
	second, third := a.messages()[1], a.messages()[2]
	if second.Parts[0].Text() != outside.Recap(past)+"\n\ntwo" || third.Parts[0].Text() != "three" || second.ContextID != "session-1" || third.ContextID != "session-1" {
		t.Errorf("got %+v and %+v", second, third)
	}

	// If it refuses that, it is not given one again.
	s = newSession(t, a.URL)
	s.want("one", "text Hi.")
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		return contextOf(req) != "" && answerError(w, -32602, "Invalid parameters")
	})
	_, err := s.say("two")
	wantFault(t, err, outside.Failed, "invalid")
	s.want("three", "text Hi.")
	s.want("four", "text Hi.")
}

func TestAMessageThatMayHaveRunIsNotSentAgain(t *testing.T) {
	for _, c := range []struct {
		code  int
		said  string
		fault outside.Fault
	}{
		{-32602, "Execution finished before a message or task was produced.", outside.Failed},
		{-32602, "The model's context length was exceeded", outside.Failed},
		{-32603, "Unknown contextId", outside.Failed},
		{-32001, "Another agent's task was not found", outside.Failed},
		{-32600, "Payload too large", outside.Failed},
		{-32005, "No images", outside.Refused},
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
