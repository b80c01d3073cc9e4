package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakemodel"
)

func TestARequestOverAMinutesTokensFailsAlone(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusRequestEntityTooLarge, http.StatusTooManyRequests} {
		m := startModel(t, anyServer, "m", func(req *fakemodel.Request, s *fakemodel.Stream) {
			if tokens := len(req.Body) / 4; tokens > 6000 {
				s.Fail(status, fmt.Sprintf("Request too large for m on tokens per min (TPM): Limit 6000, Requested %d.", tokens))
				return
			}
			obliging(req, s)
		})
		c := newConversation(t, "", m)
		_, err := c.say(t.Context(), m, strings.Repeat("word ", 6000))
		expect.Contains(t, fmt.Sprint(err), "Request too large")
		expect.Equal(t, "the next reply", c.mustSay(t, m, "hello"), "done", status)
	}
}

func TestAnOutputCapThatFillsTheWindowIsLowered(t *testing.T) {
	t.Parallel()
	const window = 8192
	for _, outputCap := range []int{window - 100, window} {
		m := startModel(t, anyServer, "m", func(req *fakemodel.Request, s *fakemodel.Stream) {
			asked := gjson.GetBytes(req.Body, "max_tokens").Int() + gjson.GetBytes(req.Body, "max_completion_tokens").Int()
			if int(asked)+len(req.Body)/4 > window {
				s.Fail(http.StatusBadRequest, fmt.Sprintf("'max_tokens' is too large: %d. This model's maximum context length is %d tokens", asked, window))
				return
			}
			obliging(req, s)
		})
		c := newConversation(t, "", m)
		c.entry.System = strings.Repeat("Be brief. ", 120)
		c.entry.MaxOutputTokens = outputCap
		c.mustSay(t, m, "first")
		c.mustSay(t, m, "second")
		expect.Contains(t, lastSaid(m), "first", "second")
		expect.Equal(t, "the requests", len(m.Requests()), 3, outputCap)
	}
}

func TestAPassingFaultThatSoundsLikeADemandTeachesNothing(t *testing.T) {
	t.Parallel()
	fault := func(_ *fakemodel.Request, s *fakemodel.Stream) {
		s.Fail(http.StatusInternalServerError, "cannot read the output: gemma does not support tools")
	}
	m := startModel(t, anyServer, "m", fakemodel.Sequence(fault, obliging))
	c := newConversation(t, "", m)
	c.mustSay(t, m, "hello")
	c.mustSay(t, m, "again")
	for _, req := range m.Requests() {
		expect.Equal(t, "the request has tools", gjson.GetBytes(req.Body, "tools").Exists(), true)
	}
}
