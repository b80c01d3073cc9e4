package agent_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakemodel"
)

var anyServer = fakemodel.LlamaCpp

// refusing answers as obliging does, but refuses in words that no rule knows if the request is bad.
func refusing(t *testing.T, status int, bad func(*fakemodel.Request) bool) model {
	return startModel(t, fakemodel.Mistral, "mistral", func(req *fakemodel.Request, s *fakemodel.Stream) {
		if bad(req) {
			s.Fail(status, "computer says no")
			return
		}
		obliging(req, s)
	})
}

func holds(text string) func(*fakemodel.Request) bool {
	return func(req *fakemodel.Request) bool { return strings.Contains(string(req.Body), text) }
}

func lastSaid(m model) string {
	requests := m.Requests()
	return said(requests[len(requests)-1])
}

func TestNoOldMessageFailsTheLaterOnes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		bad          func(*fakemodel.Request) bool
		kept, missed string
	}{
		"a call":            {holds("tool_calls"), "sunny", "could not be included"},
		"an image":          {holds("image_url"), "message 0", "could not be included"},
		"a word":            {holds("message 1"), "message 7", "message 1"},
		"the latest answer": {holds("message 9"), "could not be included", "message 9"},
		"its length":        {func(req *fakemodel.Request) bool { return len(req.Messages) > 6 }, "message 9", "message 0"},
	} {
		for _, status := range []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusInternalServerError} {
			t.Run(fmt.Sprint(name, " ", status), func(t *testing.T) {
				easy, hard := startModel(t, fakemodel.Claude, "m", obliging), refusing(t, status, c.bad)
				talk := newConversation(t, "", easy, hard)
				talk.mustSay(t, easy, "use weather", picture...)
				for i := range 10 {
					talk.mustSay(t, easy, fmt.Sprint("message ", i))
				}
				expect.Equal(t, "the reply", talk.mustSay(t, hard, "hello"), "done")
				expect.Contains(t, lastSaid(hard), c.kept, "hello")
				expect.Equal(t, c.missed+" is in the request", strings.Contains(lastSaid(hard), c.missed), false)
			})
		}
	}
}

func TestAMessageThatIsRefusedItselfFailsAlone(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusInternalServerError} {
		failsAlone(t, refusing(t, status, holds("forbidden")))
	}
}

func failsAlone(t *testing.T, m model) {
	m.cooldown = "30s"
	c := newConversation(t, "", m)
	for i := range 40 {
		c.mustSay(t, m, fmt.Sprint("message ", i))
	}
	_, err := c.say(t.Context(), m, "forbidden")
	expect.Contains(t, fmt.Sprint(err), "computer says no")
	if tries := len(m.Requests()) - 40; tries > 10 {
		t.Errorf("it was sent %d times", tries)
	}
	c.mustSay(t, m, "hello")
	expect.Contains(t, lastSaid(m), "message 0\n", "message 39")
}

func TestAFallbackComesBeforeASmallerHistory(t *testing.T) {
	t.Parallel()
	first, second := refusing(t, http.StatusBadRequest, holds("again")), startModel(t, anyServer, "m", obliging)
	c := newConversation(t, "", first, second)
	c.entry.Fallbacks = []config.Model{second.Model}
	c.mustSay(t, first, "hello")
	c.mustSay(t, first, "again")
	expect.Equal(t, "the first model's requests", len(first.Requests()), 2)
	expect.Contains(t, lastSaid(second), "hello")
}

func TestAnOutageOrABadKeyGetsNoSimplerRequests(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusBadGateway} {
		m := refusing(t, status, holds("again"))
		c := newConversation(t, "", m)
		c.mustSay(t, m, "hello")
		_, err := c.say(t.Context(), m, "again")
		expect.Equal(t, "the failure and the requests", []any{err != nil, len(m.Requests())}, []any{true, 2}, status)
	}
}

func TestAnEmptyAnswerIsAskedForOnceMore(t *testing.T) {
	t.Parallel()
	empty := func(_ *fakemodel.Request, s *fakemodel.Stream) {
		s.Thinking("hm")
		s.Text(" \n")
	}
	m := startModel(t, anyServer, "m", fakemodel.Sequence(empty, obliging, empty))
	c := newConversation(t, "", m)
	expect.Equal(t, "the reply", c.mustSay(t, m, "hello"), "done")
	_, err := c.say(t.Context(), m, "again")
	expect.Contains(t, fmt.Sprint(err), "answer was empty")
	expect.Equal(t, "the requests", len(m.Requests()), 4)
}

func TestTooManyToolsIsAnErrorThatNamesTheLimit(t *testing.T) {
	t.Parallel()
	m := startModel(t, fakemodel.OpenAI, "gpt-5.6", obliging)
	c := newConversation(t, "", m)
	for len(c.tools) <= 128 {
		c.tools = append(c.tools, provider.Tool{Name: fmt.Sprint("tool", len(c.tools))})
	}
	_, turnErr := c.say(t.Context(), m, "hello")
	_, probeErr := c.runner.ProbeAgent(t.Context(), c.entry, m.Model)
	for _, err := range []error{turnErr, probeErr} {
		fault, _ := errors.AsType[*provider.Error](err)
		expect.Equal(t, "the limit", fault.ToolLimit, 128)
	}
}

func TestAFaultOfTheServerOrTheAccountCostsNoHistory(t *testing.T) {
	t.Parallel()
	for name, fail := range map[string]func(*fakemodel.Stream){
		"overloaded in the stream": func(s *fakemodel.Stream) { s.Ping(); s.Fail(529, "Overloaded") },
		"no credit":                func(s *fakemodel.Stream) { s.Fail(http.StatusBadRequest, "Your credit balance is too low") },
	} {
		m := startModel(t, fakemodel.Claude, "m", fakemodel.Sequence(obliging, func(_ *fakemodel.Request, s *fakemodel.Stream) { fail(s) }, obliging))
		c := newConversation(t, "", m)
		c.mustSay(t, m, "hello")
		_, err := c.say(t.Context(), m, "again")
		expect.Equal(t, name, []any{err != nil, len(m.Requests())}, []any{true, 2})
	}
}

func TestTheCallsOfAFailedTurnAreNotHidden(t *testing.T) {
	t.Parallel()
	for poison, want := range map[string]string{"tool_calls": "sunny", "sunny": "repeat an action: weather"} {
		m := refusing(t, http.StatusBadRequest, holds(poison))
		failing := startModel(t, anyServer, "m", fakemodel.Sequence(obliging, func(_ *fakemodel.Request, s *fakemodel.Stream) { s.Cut() }))
		c := newConversation(t, "", m, failing)
		_, err := c.say(t.Context(), failing, "use weather")
		expect.Equal(t, "the first turn fails", err != nil, true)
		c.mustSay(t, m, "try again")
		expect.Contains(t, lastSaid(m), want)
	}
}

func TestAMessageThatSilencesTheModelDoesSoOnce(t *testing.T) {
	t.Parallel()
	for _, reason := range []fakemodel.Reason{fakemodel.Done, fakemodel.Refusal} {
		m := startModel(t, anyServer, "m", func(req *fakemodel.Request, s *fakemodel.Stream) {
			if holds("forbidden")(req) {
				s.Finish(reason)
			}
			s.Text("done")
		})
		c := newConversation(t, "", m)
		reply, _ := c.say(t.Context(), m, "forbidden")
		expect.Equal(t, "the replies", []string{reply, c.mustSay(t, m, "hello")}, []string{"", "done"})
	}
}

func TestAPersonsWordsInARefusalTeachNothing(t *testing.T) {
	t.Parallel()
	const words = "it does not support tools, nor a temperature"
	for _, echo := range []string{`[{"msg":"bad","input":"` + words + `"}]`, "cannot take: " + words} {
		m := startModel(t, anyServer, "m", func(req *fakemodel.Request, s *fakemodel.Stream) {
			if holds(words)(req) {
				s.Fail(http.StatusUnprocessableEntity, echo)
			}
			s.Text("done")
		})
		c := newConversation(t, "temperature = 0.5", m)
		_, err := c.say(t.Context(), m, words)
		expect.Equal(t, "the turn fails", err != nil, true)
		for range 2 {
			c.mustSay(t, m, "hello")
			requests := m.Requests()
			expect.Contains(t, string(requests[len(requests)-1].Body), `"tools"`, `"temperature"`)
			c.turns = nil
		}
	}
}
