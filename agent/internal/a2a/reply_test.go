package a2a

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/agent/internal/large"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
)

// streamOf starts an agent that answers a message with these lines as its stream. A line that begins with a quote is an event's members.
func streamOf(t *testing.T, lines ...string) *agent {
	a := startAgent(t, streaming, nil)
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		if !calls(req, "Send") {
			return false
		}
		w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		for _, line := range lines {
			if strings.HasPrefix(line, `"`) {
				line = `data: {"jsonrpc":"2.0","id":"1","result":{` + line + "}}"
			}
			_, _ = io.WriteString(w, line+"\r\n\r\n")
		}
		return true
	})
	return a
}

const (
	begun     = `"task":{"id":"t","contextId":"c","status":{"state":"TASK_STATE_SUBMITTED"}}`
	completed = `"statusUpdate":{"taskId":"t","status":{"state":"TASK_STATE_COMPLETED"}}`
)

func update(flags, id, parts string) string {
	return fmt.Sprintf(`"artifactUpdate":{"taskId":"t",%s"artifact":{"artifactId":%q,"parts":[%s]}}`, flags, id, parts)
}

func put(id, text string) string { return update("", id, fmt.Sprintf(`{"text":%q}`, text)) }
func add(id, text string) string {
	return update(`"append":true,`, id, fmt.Sprintf(`{"text":%q}`, text))
}

func status(state, parts string) string {
	return fmt.Sprintf(`"statusUpdate":{"taskId":"t","status":{"state":"TASK_STATE_%s","message":{"role":"ROLE_AGENT","parts":[%s]}}}`, state, parts)
}

func TestWhatAStreamShows(t *testing.T) {
	for name, c := range map[string]struct{ events, want []string }{
		"pieces":           {[]string{put("a", "Hel"), add("a", "lo")}, []string{"text Hello"}},
		"growing copies":   {[]string{put("a", "Hel"), put("a", "Hello"), put("a", "Hello")}, []string{"text Hello"}},
		"a trimmed copy":   {[]string{add("a", "\nHello"), add("a", " you\n"), put("a", "Hello you")}, []string{"text \nHello you\n"}},
		"a replacement":    {[]string{put("a", "Draft"), put("a", "Final"), add("a", "!")}, []string{"text Draft", "paragraph", "text Final!"}},
		"two artifacts":    {[]string{put("a", "One"), put("b", "Two")}, []string{"text One", "paragraph", "text Two"}},
		"no artifact's ID": {[]string{put("", "Hel"), put("", "lo")}, []string{"text Hello"}},
		"statuses": {
			[]string{status("WORKING", `{"text":"Looking"}`), status("WORKING", `{"text":" hard"}`), status("WORKING", `{"data":{"done":1}}`), status("COMPLETED", `{"text":"Found."}`)},
			[]string{"thought Looking hard\n{\"done\":1}", "text Found."},
		},
		"a last status that repeats": {[]string{put("a", "Hi you"), status("COMPLETED", `{"text":"Hi\nyou "}`)}, []string{"text Hi you"}},
		"a last status that adds":    {[]string{put("a", "Hi"), status("COMPLETED", `{"text":"Hi you"}`)}, []string{"text Hi", "paragraph", "text Hi you"}},
		"only a working status":      {[]string{status("WORKING", `{"text":"42"}`)}, []string{"thought 42", "text 42"}},
		"a question without words":   {[]string{status("INPUT_REQUIRED", "")}, []string{"notice " + noQuestion}},
		"the task again at the end": {
			[]string{put("a", "Hel"), `"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"artifacts":[null,{"artifactId":"a","parts":[{"text":"Hel"},null,{"text":"lo"}]}]}`},
			[]string{"text Hello"},
		},
		"what is not known": {
			[]string{": ping", "data: ping", `"novelty":{}`, `"artifactUpdate":{"taskId":"t"}`, status("NAPPING", ""), put("a", "Hi")},
			[]string{"text Hi"},
		},
		"another task": {[]string{strings.Replace(put("a", "No"), `"t"`, `"u"`, 1), put("a", "Yes")}, []string{"text Yes"}},
		"data":         {[]string{update("", "a", `{"data":{"n":1}}`)}, []string{`file data.json application/json {"n":1}`}},
		"a file in pieces": {
			[]string{update("", "a", `{"raw":"YWI=","filename":"f"}`), update(`"append":true,`, "a", `{"raw":"Y2Q="},{"raw":"ZQ==","filename":"g"}`)},
			[]string{"file f  abcd", "file g  e"},
		},
		"a replaced file": {
			[]string{update("", "a", `{"raw":"YQ==","filename":"f"}`), update(`"lastChunk":true,`, "a", `{"raw":"Yg==","filename":"f"}`), status("COMPLETED", `{"raw":"Yg==","filename":"f"}`)},
			[]string{"file f  b"},
		},
		"a data URL": {[]string{update("", "a", `{"url":"data:image/png;base64,YQ==","filename":"f"}`)}, []string{"file f image/png a"}},
		"the Agent Development Kit": {
			[]string{
				update("", "a", `{"text":"Hm","metadata":{"adk_thought":true}},{"data":{"id":"1","name":"search"},"metadata":{"adk_type":"function_call"}}`),
				add("a", ""),
				update(`"append":true,`, "a", `{"data":{"id":"1","name":"search"},"metadata":{"adk_type":"function_response"}}`),
				`"artifactUpdate":{"taskId":"t","artifact":{"artifactId":"p","metadata":{"adk_partial":true},"parts":[{"text":"Fou"}]}}`,
				add("a", "Found."),
			},
			[]string{"thought Hm", "tool 1 search", "done 1", "text Found."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := streamOf(t, slices.Concat([]string{begun}, c.events, []string{completed})...)
			newSession(t, a.URL).want("go", c.want...)
		})
	}
}

func TestAMessageMayEndATasksStream(t *testing.T) {
	a := streamOf(t, begun, `"message":{"role":"ROLE_AGENT","parts":[{"text":"Hi"}]}`)
	newSession(t, a.URL).want("go", "text Hi")
}

// tasksAre answers each poll with the next of those states, and then with the last.
func (a *agent) tasksAre(states ...string) {
	sends := a.intercept
	var polls atomic.Int32
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		if !calls(req, "GetTask") {
			return sends(w, req)
		}
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":"1","result":{"id":"t","status":{"state":%q}}}`, states[min(int(polls.Add(1)), len(states))-1])
		return true
	})
}

func TestAMessageDoesNotEndATaskThatGoesOn(t *testing.T) {
	a := streamOf(t, begun, `"message":{"role":"ROLE_AGENT","parts":[{"text":"Working on it"}]}`)
	a.tasksAre("TASK_STATE_WORKING", "TASK_STATE_FAILED")
	_, err := newSession(t, a.URL).say("go")
	wantFault(t, err, outside.Failed, "its task failed")
}

func TestATaskThatStaysInAnUnknownStateFails(t *testing.T) {
	a := streamOf(t, begun)
	a.tasksAre("completed")
	s := newSession(t, a.URL)
	s.client.timing.unknown = time.Millisecond
	_, err := s.say("go")
	wantFault(t, err, outside.Failed, "no state that A2A 1.0 has")
}

func TestALargeAnswerWaitsForItsPlace(t *testing.T) {
	text := strings.Repeat("x", 2*large.Bytes)
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, func(j *job) {
			j.begin()
			j.write("reply", text)
			j.complete()
		})
		s := newSession(t, a.URL)
		take := func() { expect.NoError(t, s.client.places.Claim(func() {}).Grow(t.Context(), large.Bytes+1)) }
		take()
		s.want("one", "text "+text)
		take()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		// The wait's sign of life stops the call.
		ctx, in := s.client.withIncoming(ctx, stop)
		defer in.Release()
		_, err := s.client.cached.Load().get(ctx, readState(s.turn.State).Task, noHistory)
		wantFault(t, err, outside.Lost, "waiting for memory")
	})
}

func TestAnAnswerInOnePieceIsTakenForAStream(t *testing.T) {
	a := startAgent(t, streaming, nil)
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		sends := calls(req, "Send")
		if sends {
			_, _ = io.WriteString(w, "{\n"+`"jsonrpc":"2.0","id":"1","result":{"message":{"role":"ROLE_AGENT","parts":[{"text":"Hi"}]}}}`+"\n")
		}
		return sends
	})
	newSession(t, a.URL).want("go", "text Hi")
}

func TestNonsenseAndFloodsFailTheTurnAndQuoteNothing(t *testing.T) {
	huge := strings.Repeat("private ", 1<<20)
	manyLines := "data: {" + strings.Repeat("\r\ndata: "+huge[:1<<16], 100)
	var manyFiles []string
	for i := range maxFiles + 1 {
		manyFiles = append(manyFiles, update(`"lastChunk":true,`, "a", fmt.Sprintf(`{"data":%d}`, i)))
	}
	piece := update(`"append":true,`, "a", `{"raw":"`+strings.Repeat("AAAA", 1<<20)+`"}`)
	for _, c := range []struct {
		cause string
		lines []string
	}{
		{"could not be understood", []string{`data: {"result":{"private`}},
		{"could not be understood", []string{`"message":{"parts":[{"private":1}]}`}},
		{"could not be understood", []string{`"task":{"status":{}}`}},
		{"at once", []string{begun, put("a", huge)}},
		{"at once", []string{begun, manyLines}},
		{"1000 files", append([]string{begun}, manyFiles...)},
		{"too large", []string{begun, piece, piece}},
		{"reported an error", []string{begun, "event: error\r\ndata: private", completed}},
		{"with an error", []string{begun, `data: {"jsonrpc":"2.0","id":"1","error":{"code":-32603,"message":"private"}}`}},
	} {
		_, err := newSession(t, streamOf(t, c.lines...).URL).say("go")
		wantFault(t, err, outside.Failed, c.cause)
		if strings.Contains(err.Error(), "private") {
			t.Errorf("it quotes the agent: %.200v", err)
		}
	}
}
