package agui

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
)

// ids leaves out the notes on messages that had no reply.
const ids = `messages.#(id!%"*-unanswered")#.id`

func TestTheFirstInput(t *testing.T) {
	r := newRig(t)
	r.turn.Context, r.turn.Channel, r.turn.ConversationID = "It is Monday.", "api", "c1"
	r.past = []outside.Message{{ID: "p1", Role: outside.RoleUser, Text: "before"}, {ID: "p2", Role: outside.RoleAssistant, Text: "yes"}}
	r.ok(r.say("hello", finished))
	input := r.last()
	r.has(input, "{threadId,protocolVersion,state,tools,resume}", `{"threadId": "thread", "protocolVersion": "1.0", "state": {}, "tools": []}`)
	r.has(input, "messages", `[`+msg("p1", "user", "before")+`,`+msg("p2", "assistant", "yes")+`,`+msg("u1", "user", "hello")+`]`)
	r.has(input, "context.#.value", `["It is Monday."]`)
	r.has(input, "forwardedProps.parley.{turnId,conversationId,channel}", `{"turnId": "t1", "conversationId": "c1", "channel": "api"}`)
}

func TestTheAgentGetsItsMessagesBackUnderItsOwnIDs(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("hello", `{"type": "REASONING_MESSAGE_CHUNK", "messageId": "r", "delta": "hm"}`, `{"type": "REASONING_ENCRYPTED_VALUE", "entityId": "r", "encryptedValue": "sealed"}`,
		says("a", "One"), calls("a", "c", "look", `{"at":`), `{"type": "TOOL_CALL_CHUNK", "delta": "1}"}`, says("b", "Two"), returns("t", "c"), calls("b", "open", "wait", ""), finished))
	r.past = []outside.Message{{ID: "the gateway's", Role: outside.RoleAssistant, Text: "One Two"}}
	r.missed = []outside.Message{{ID: "m", Role: outside.RoleAssistant, Text: "from another agent"}}
	r.ok(r.say("next", finished))
	r.has(r.last(), "messages", `[`+msg("u1", "user", "hello")+`, {"id": "r", "role": "reasoning", "content": "hm", "encryptedValue": "sealed"},
		{"id": "a", "role": "assistant", "content": "One", "toolCalls": [{"id": "c", "type": "function", "function": {"name": "look", "arguments": "{\"at\":1}"}}]},
		{"id": "t", "role": "tool", "content": "ok", "toolCallId": "c"},`+
		msg("b", "assistant", "Two")+`,`+msg("m", "assistant", "from another agent")+`,`+msg("u2", "user", "next")+`]`)
}

func TestAnAgentMayUseTheSameIDsInEachRun(t *testing.T) {
	r := newRig(t)
	for _, n := range []string{"1", "2"} {
		r.ok(r.say("hello", says("a", n), calls("a", "c", "look", n), returns("t", "c"), finished))
	}
	r.ok(r.say("next", finished))
	input := r.last()
	r.has(input, "messages.#.content", `["hello", "1", "ok", "hello", "2", "ok", "next"]`)
	r.has(input, "messages.#.toolCalls.0.function.arguments", `["1", "2"]`)
}

func TestASnapshotReplacesTheThread(t *testing.T) {
	r := newRig(t)
	thread := []string{msg("u1", "user", "rewritten"), `{"id": "x", "role": "activity", "content": {}}`, `{"id": "own", "role": "assistant", "content": "hi", "name": null, "metadata": null}`}
	r.ok(r.say("hello", says("streamed", "hi"), snapshot(thread...), says("later", "bye"), finished))
	r.ok(r.say("next", snapshot(thread...), finished))
	r.has(r.last(), "messages", `[`+thread[0]+`,`+msg("own", "assistant", "hi")+`,`+msg("later", "assistant", "bye")+`,`+msg("u2", "user", "next")+`]`)
	r.shown("dispatch")
}

func TestTheCallsOfABrokenRunGoBackOnlyToAnAgentThatKeepsNoThread(t *testing.T) {
	for want, first := range map[string][]string{
		`["u1", "u2", "a", "t", "u3"]`: {finished},
		`["u1", "u3"]`:                 {snapshot(msg("u1", "user", "hello")), finished},
	} {
		r := newRig(t)
		r.ok(r.say("hello", first...))
		r.fails(r.say("refund", says("a", "Now"), calls("a", "c", "refund", "{}"), returns("t", "c")), outside.Lost)
		r.ok(r.say("next", finished))
		r.has(r.last(), ids, want)
	}
}

func TestALostMessageDoesNotLookAsIfItStillAsked(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("hello", says("a", "hi"), finished))
	r.fails(r.say("refund", `{"type": "REASONING_MESSAGE_CHUNK", "messageId": "r", "delta": "hm"}`), outside.Lost)
	r.ok(r.say("next", finished))
	r.has(r.last(), "messages.#.content", fmt.Sprintf(`["hello", "hi", "refund", %q, "next"]`, unanswered))
}

func TestATurnThatIsSentAgainIsTheSameRun(t *testing.T) {
	r := newRig(t)
	r.fails(r.say("hello", says("a", "half")), outside.Lost)
	first := r.last()
	r.ok(r.again(finished))
	expect.Equal(t, "input", r.last().Raw, first.Raw)
	r.ok(r.say("next", finished))
	expect.Equal(t, "a new turn has the same runId", r.last().Get("runId").Str == first.Get("runId").Str, false)
}

func TestTheOldestExchangesMakeRoom(t *testing.T) {
	r := newRig(t)
	for n := range 4 {
		r.ok(r.say("hello", says(fmt.Sprint("a", n+1), strings.Repeat("<", maxThreadBytes/3)), finished))
	}
	r.ok(r.say("next", finished))
	r.has(r.last(), ids, `["u3", "a3", "u4", "a4", "u5"]`)
}

func TestAnAgentThatKeepsNoThreadGetsWhatFitsItsContext(t *testing.T) {
	r := newRig(t)
	r.options.HistoryBytes = 1500
	r.ok(r.say("hello", says("a1", strings.Repeat("x", 1000)), finished))
	r.ok(r.say("hello", says("a2", strings.Repeat("x", 1000)), finished))
	r.ok(r.say("next", finished))
	r.has(r.last(), ids, `["u2", "a2", "u3"]`)
}

func photo(size int64) []outside.File {
	open := func(context.Context) (io.Reader, error) { return strings.NewReader("hi"), nil }
	return []outside.File{{Name: "a.png", MimeType: "image/png", Size: size, Open: open, URL: "https://gateway.test/expires"}}
}

func TestFilesAreSentInlineAndAgainUnchanged(t *testing.T) {
	r := newRig(t)
	r.files = append(photo(2), outside.File{Name: "b.pdf", URL: "https://files.test/b"})
	const content = `[{"type": "text", "text": "look"},
		{"type": "image", "source": {"type": "data", "value": "aGk=", "mimeType": "image/png"}, "metadata": {"filename": "a.png"}},
		{"type": "document", "source": {"type": "url", "value": "https://files.test/b"}, "metadata": {"filename": "b.pdf"}}]`
	r.ok(r.say("look", snapshot(`{"id": "u1", "role": "user", "content": `+content+`}`), finished))
	r.has(r.last(), "messages.0.content", content)
	expect.Equal(t, "the file is in the session", strings.Contains(string(r.turn.State), "aGk="), false)

	r.past = []outside.Message{r.turn.Message}
	r.past[0].Text = "now under a label"
	r.ok(r.say("next", finished))
	r.has(r.last(), "messages.0", `{"id": "u1", "role": "user", "content": `+content+`}`)
}

func TestAMessageNeverLooksEditedToAnAgentThatCompares(t *testing.T) {
	without := fmt.Sprintf(`[%q, %q, "next"]`, "look"+filesLeftOut, unanswered)
	for name, tc := range map[string]struct {
		size   int64
		events []string
		want   string
	}{
		"too large, and it compares":  {maxEarlierFileBytes + 1, []string{snapshot(msg("u1", "user", "")), finished}, `["next"]`},
		"too large, and it does not":  {maxEarlierFileBytes + 1, []string{finished}, without},
		"the file has failed its run": {2, []string{runError}, `["next"]`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.files = photo(tc.size)
			_ = r.say("look", tc.events...)
			r.past = []outside.Message{r.turn.Message}
			r.ok(r.say("next", finished))
			r.has(r.last(), "messages.#.content", tc.want)
		})
	}
}

func state(value string) string { return `{"type": "STATE_SNAPSHOT", "snapshot": ` + value + `}` }

func delta(operations ...string) string {
	return `{"type": "STATE_DELTA", "delta": [` + strings.Join(operations, ",") + `]}`
}

func TestStateIsKeptBetweenRuns(t *testing.T) {
	const push = `{"op": "add", "path": "/list/-", "value": 1}`
	huge := `"` + strings.Repeat("x", maxStateBytes) + `"`
	for name, tc := range map[string]struct {
		events       []string
		want, notice string
	}{
		"deltas from nothing":  {[]string{delta(`{"op": "add", "path": "/list", "value": []}`), delta(push)}, `{"list": [1]}`, ""},
		"a later snapshot":     {[]string{delta(push), state(`{"id": 9007199254740993}`)}, `{"id": 9007199254740993}`, ""},
		"a null":               {[]string{state(`{"a": 1}`), state(`null`)}, `{}`, ""},
		"many deltas":          {append([]string{state(`{"list": []}`)}, slices.Repeat([]string{delta(push)}, 600)...), `{"list": [1` + strings.Repeat(",1", 599) + `]}`, ""},
		"one does not apply":   {[]string{state(`{"list": []}`), delta(push), delta(push, `{"op": "remove", "path": "/none"}`), delta(push)}, `{"list": [1, 1]}`, patchSkipped},
		"not a patch":          {[]string{state(`{"a": 1}`), delta(`{"op": "private"}`, `null`)}, `{"a": 1}`, patchSkipped},
		"copies that double":   {[]string{state(`{"a": [1]}`), delta(slices.Repeat([]string{`{"op": "copy", "from": "/a", "path": "/a/-"}`}, 60)...)}, `{"a": [1]}`, patchSkipped},
		"too large":            {[]string{state(`{"a": ` + huge + `}`), delta(`{"op": "add", "path": "/b", "value": 1}`)}, `{}`, stateTooLarge},
		"LangGraph's messages": {[]string{state(`{"a": 1, "messages": [` + huge + `]}`)}, `{"a": 1}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.ok(r.say("hello", append(tc.events, finished)...))
			expect.Equal(t, "notice", strings.TrimPrefix(strings.Join(r.host.Events()[1:], ""), "notice "), tc.notice)
			r.ok(r.say("next", finished))
			r.ok(r.say("and the next", finished))
			r.has(r.last(), "state", tc.want)
		})
	}
}

func TestTheStateOfAFailedRunIsKept(t *testing.T) {
	r := newRig(t)
	r.fails(r.say("hello", state(`{"refunded": true}`), runError), outside.Failed)
	r.ok(r.say("next", finished))
	r.has(r.last(), "state", `{"refunded": true}`)
}

func FuzzAPatchNeverPanics(f *testing.F) {
	for _, value := range []string{`{"a": [null, {}]}`, `[]`, `1`, `"x"`, `null`} {
		for _, operation := range []string{
			`{"op": "test", "path": "/a/0", "value": null}`, `{"op": "test", "path": "", "value": [null]}`, `{"op": "replace", "path": "", "value": null}`,
			`{"op": "move", "from": "", "path": "/a"}`, `{"op": "copy", "from": "/a/0", "path": "/a/9"}`, `{"op": "add", "path": "", "value": 1}`,
			`{"op": "test", "path": "/a", "value": [null, {}]}`,
		} {
			f.Add(value, `[`+operation+`, {"op": "add", "path": "/0", "value": 1}]`)
		}
	}
	f.Fuzz(func(t *testing.T, value, patch string) {
		s := sharedState{}
		if stored, err := marshal(json.RawMessage(value)); err == nil {
			s.replace(stored)
		}
		s.patch(json.RawMessage(patch))
		_, err := session{State: s.current()}.encode()
		expect.NoError(t, err)
	})
}
