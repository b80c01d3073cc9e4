package agui

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
)

func TestWhatARunShows(t *testing.T) {
	for name, tc := range map[string]struct {
		events []string
		want   string
	}{
		"protocol 1.0": {[]string{
			`{"type": "RUN_STARTED"}`, `{"type": "REASONING_MESSAGE_START", "messageId": "r", "role": "reasoning"}`,
			`{"type": "REASONING_MESSAGE_CONTENT", "messageId": "r", "delta": "hm"}`, `{"type": "TEXT_MESSAGE_START", "messageId": "a"}`,
			`{"type": "TEXT_MESSAGE_CONTENT", "messageId": "a", "delta": "One"}`, `{"type": "TEXT_MESSAGE_END", "messageId": "a"}`,
			`{"type": "TOOL_CALL_START", "toolCallId": "c", "toolCallName": "look", "parentMessageId": null}`,
			`{"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": "{}"}`, `{"type": "TOOL_CALL_END", "toolCallId": "c"}`,
			returns("t", "c"), says("b", "Two"), says("d", "Three"), finished,
		}, "thought hm|text One|tool c look|done c|text Two|paragraph|text Three"},
		"chunks that continue": {[]string{says("a", "O"), `{"type": "TEXT_MESSAGE_CHUNK", "delta": "ne"}`, finished}, "text One"},
		"older thinking": {[]string{
			`{"type": "THINKING_TEXT_MESSAGE_START"}`, `{"type": "THINKING_TEXT_MESSAGE_CONTENT", "delta": "a"}`,
			`{"type": "THINKING_TEXT_MESSAGE_START"}`, `{"type": "THINKING_TEXT_MESSAGE_CONTENT", "delta": "b"}`, finished,
		}, "thought a\n\nb"},
		"unknown events":   {[]string{`{"type": "NEW", "delta": 1, "messages": "x", "name": {}}`, `{"type": "RAW", "rawEvent": 1}`, says("a", "hi"), finished}, "text hi"},
		"an unknown end":   {[]string{says("a", "hi"), `{"type": "RUN_FINISHED", "outcome": {"type": "new"}}`}, "text hi"},
		"the user's echo":  {[]string{`{"type": "TEXT_MESSAGE_START", "messageId": "u", "role": "user"}`, says("u", "hello"), says("a", "hi"), finished}, "text hi"},
		"only a snapshot":  {[]string{snapshot(msg("old", "assistant", "earlier"), msg("u1", "user", "hello"), msg("a", "assistant", "hi")), finished}, "text hi"},
		"snapshot and all": {[]string{says("a", "hi"), snapshot(msg("other", "assistant", "hi"), msg("b", "assistant", "bye")), finished}, "text hi|paragraph|text bye"},
		"only a result":    {[]string{`{"type": "RUN_FINISHED", "result": "hi"}`}, "text hi"},
		"a subagent":       {[]string{`{"type": "TEXT_MESSAGE_CHUNK", "messageId": "s", "subagentRunId": "1", "delta": "notes"}`, says("a", "hi"), finished}, "thought notes|text hi"},
		"only a subagent":  {[]string{`{"type": "TEXT_MESSAGE_CHUNK", "messageId": "s", "subagentRunId": "1", "delta": "hi"}`, finished}, "thought hi|text hi"},
		"a tool's files": {[]string{`{"type": "TOOL_CALL_RESULT", "toolCallId": "c", "content": [{"type": "text", "text": "ok"},
			{"type": "image", "source": {"type": "data", "value": "aGk=", "mimeType": "image/png"}, "metadata": {"filename": "a.png"}},
			{"type": "document", "source": {"type": "url", "value": "https://files.test/b"}},
			{"type": "document", "source": {"type": "file", "value": "file-1"}}]}`, finished,
		}, "file a.png image/png hi|text https://files.test/b|notice A tool of the agent returned a file in a form that cannot be passed on."},
		"a front end's tool": {[]string{`{"type": "RUN_FINISHED", "outcome": {"type": "success", "pendingToolCallIds": ["c"]}}`},
			"notice The agent stopped at a tool that only its own front end can run."},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.ok(r.say("hello", tc.events...))
			r.shown(tc.want)
		})
	}
}

func TestRunsThatFail(t *testing.T) {
	megabyte := `{"type": "TOOL_CALL_ARGS", "toolCallId": "c", "delta": "` + strings.Repeat("x", 1<<20) + `"}`
	for name, tc := range map[string]struct {
		events []string
		fault  outside.Fault
		cause  string
	}{
		"no end":           {[]string{says("a", "private"), "[DONE]"}, outside.Lost, "RUN_FINISHED"},
		"cut short":        {[]string{`{"type": "private`}, outside.Lost, "broke off"},
		"not JSON":         {[]string{"private"}, outside.Failed, "not JSON"},
		"a faulty delta":   {[]string{`{"type": "TEXT_MESSAGE_CONTENT", "delta": ["private"]}`}, outside.Failed, "not a string"},
		"cancelled":        {[]string{`{"type": "RUN_FINISHED", "outcome": {"type": "cancelled"}}`}, outside.Failed, "cancelled"},
		"no interrupt":     {[]string{`{"type": "RUN_FINISHED", "outcome": "interrupt"}`}, outside.Failed, "no interrupt"},
		"one ID twice":     {[]string{interrupted(`{"id": "private"}`, `{"id": "private"}`)}, outside.Failed, "id of their own"},
		"a huge event":     {[]string{says("a", strings.Repeat("x", outside.MaxStateBytes))}, outside.Failed, "more than"},
		"endless argument": {append([]string{calls("a", "c", "x", "")}, slices.Repeat([]string{megabyte}, 33)...), outside.Failed, "larger than"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			expect.Contains(t, r.fails(r.say("hello", tc.events...), tc.fault).Cause, tc.cause)
			r.ok(r.say("next", finished))
		})
	}
}

func TestAnAnswerOfAnotherTypeNamesTheRightOne(t *testing.T) {
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Type", "text/html") }))
	defer page.Close()
	r := newRig(t)
	r.options.URL = page.URL
	expect.Contains(t, r.fails(r.say("hello"), outside.Failed).Cause, "text/event-stream")
}

func TestUsageIsReportedHoweverTheRunEnds(t *testing.T) {
	const usage = `"usage": [{"inputTokens": 10, "cachedInputTokens": 3, "cacheWriteInputTokens": 2, "outputTokens": 4, "reasoningTokens": 1}, {"inputTokens": 1, "outputTokens": -1}]}`
	want := provider.Usage{Input: 6, Output: 4, CacheRead: 3, CacheWrite: 2}
	r := newRig(t)
	r.ok(r.say("hello", `{"type": "RUN_FINISHED", `+usage))
	_, _, used := r.host.Stored()
	expect.Equal(t, "usage", used, want)

	failure := r.fails(r.say("hello", `{"type": "RUN_ERROR", "message": "private", `+usage), outside.Failed)
	expect.Equal(t, "said", failure.Said, "private")
	_, _, used = r.host.Stored()
	expect.Equal(t, "usage", used, want)
}
