package agui

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
)

const (
	mayRefund = `{"id": "i", "reason": "tool_call", "toolCallId": "c"}`
	whichCity = `{"id": "q", "reason": "input_required", "message": "Which city?"}`
	cancelled = `[{"interruptId": "i", "status": "cancelled"}]`
)

var (
	refund = calls("a", "c", "refund", `{"order":7}`)
	yes    = []bool{true}
)

func onInterrupt(value string) string {
	return fmt.Sprintf(`{"type": "CUSTOM", "name": "on_interrupt", "value": %q}`, value)
}

func (r *rig) asked(want string) {
	r.t.Helper()
	var got []string
	for _, request := range r.result.Requests {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s", request.ID, request.Name, request.Title, request.Arguments)), " "))
	}
	expect.Equal(r.t, "requests", strings.Join(got, "|"), want)
}

func TestApprovals(t *testing.T) {
	for name, tc := range map[string]struct{ interrupt, asked, payload string }{
		"a call":          {mayRefund, `c refund {"order":7}`, `{"approved": %t}`},
		"a custom reason": {`{"id": "i", "reason": "x:y", "toolCallId": "c"}`, `c refund {"order":7}`, `{"approved": %t}`},
		"a confirmation":  {`{"id": "i", "reason": "confirmation", "message": "Sure?"}`, "i confirmation Sure?", `%t`},
		"its own field":   {`{"id": "i", "reason": "x", "responseSchema": {"properties": {"go": {"type": "boolean"}, "why": {}}, "required": ["go"]}}`, "i confirmation", `{"go": %t}`},
		"a call that wants text": {`{"id": "i", "reason": "tool_call", "toolCallId": "c", "responseSchema": {"type": "string"}}`,
			`c refund {"order":7}`, `{"approved": %t}`},
		"Mastra's": {`{"id": "i", "reason": "mastra:tool_approval", "toolCallId": "m", "metadata": {"mastra": {"toolName": "pay", "args": {"to":1}}}}`,
			`m pay {"to":1}`, `{"approved": %t}`},
	} {
		for _, allowed := range []bool{true, false} {
			t.Run(fmt.Sprint(name, " ", allowed), func(t *testing.T) {
				r := newRig(t)
				r.ok(r.say("refund", refund, interrupted(tc.interrupt)))
				r.asked(tc.asked)
				r.ok(r.decide([]bool{allowed}, finished))
				r.has(r.last(), "resume", `[{"interruptId": "i", "status": "resolved", "payload": `+fmt.Sprintf(tc.payload, allowed)+`}]`)
				r.asked("")
			})
		}
	}
}

func TestTheResumedRunHasTheCallAndLaterOnesItsResult(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("refund", refund, interrupted(mayRefund)))
	r.ok(r.decide(yes, says("b", "Done"), returns("t", "c"), finished))
	input := r.last()
	r.has(input, ids, `["u1", "a"]`)
	r.has(input, "messages.1.toolCalls.#.function", `[{"name": "refund", "arguments": "{\"order\":7}"}]`)
	r.ok(r.say("thanks", finished))
	r.has(r.last(), "{resume,"+`"ids":`+ids+"}", `{"ids": ["u1", "a", "t", "b", "u2"]}`)
}

func TestOneDecisionApprovesOneInterrupt(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("refund", refund, interrupted(mayRefund, `{"id": "j", "reason": "tool_call", "toolCallId": "c"}`)))
	r.ok(r.decide([]bool{true, false}, finished))
	r.has(r.last(), "resume.#.payload.approved", `[true, false]`)
}

func TestQuestions(t *testing.T) {
	const pair = `{"type":"object","properties":{"a":{},"b":{}}}`
	for name, tc := range map[string]struct{ schema, hint, answer, payload string }{
		"any text":  {`null`, "", "42", `"42"`},
		"a number":  {`{"type": "integer"}`, "Answer with a number.", " 42", `42`},
		"a choice":  {`{"enum": ["Oslo", "Rome"]}`, "Answer with one of: Oslo, Rome", "rome", `"Rome"`},
		"one field": {`{"type": "object", "properties": {"city": {"type": "string"}}}`, "", "Oslo", `{"city": "Oslo"}`},
		"a form":    {pair, "Answer with JSON that fits this schema: " + pair, `{"a": 1}`, `{"a": 1}`},
		"a misfit":  {pair, "Answer with JSON that fits this schema: " + pair, "no", `"no"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.ok(r.say("fly", interrupted(`{"id": "q", "reason": "input_required", "message": "Which?", "responseSchema": `+tc.schema+`}`)))
			r.shown(strings.TrimSpace("text Which?\n\n" + tc.hint))
			r.asked("")
			r.ok(r.say(tc.answer, finished))
			input := r.last()
			r.has(input, "resume", `[{"interruptId": "q", "status": "resolved", "payload": `+tc.payload+`}]`)
			r.has(input, "messages.#.role", `["user", "assistant", "user"]`)
			r.ok(r.say("thanks", finished))
			r.has(r.last(), "resume", "")
		})
	}
}

func TestAQuestionThatWasStreamedIsNotRepeated(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("fly", says("a", "Fine. Which city?"), interrupted(whichCity)))
	r.shown("text Fine. Which city?")
}

func TestAQuestionBesideAnApprovalIsAnsweredFirst(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("refund", refund, interrupted(mayRefund, whichCity)))
	r.asked("")
	r.ok(r.say("yes"))
	r.shown("")
	r.ok(r.decide([]bool{false}, finished))
	r.has(r.last(), "resume.#.payload", `[{"approved": false}, "yes"]`)
}

func TestAMessageCancelsAnApprovalThatWasLeftOpen(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("refund", refund, interrupted(mayRefund)))
	r.ok(r.say("yes", finished))
	input := r.last()
	r.has(input, "resume", cancelled)
	r.has(input, ids, `["u1", "a", "u2"]`)
	r.ok(r.say("next", finished))
	r.has(r.last(), ids, `["u1", "u2", "u3"]`)
}

func TestAnApprovalIsNeverSentTwice(t *testing.T) {
	for name, tc := range map[string]struct {
		events []string
		crash  bool
	}{
		"lost at once":       {[]string{`{"type": "RUN_STARTED"}`}, false},
		"lost after it ran":  {[]string{returns("t", "c")}, false},
		"the gateway's died": {[]string{returns("t", "c")}, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.ok(r.say("refund", refund, interrupted(mayRefund)))
			r.fails(r.decide(yes, tc.events...), outside.Lost)
			if tc.crash {
				r.turn.State = r.dispatched
			}
			r.fails(r.again(), outside.Refused)
			r.ok(r.say("next", finished))
			// The decision has most likely arrived, and closed the interrupt.
			r.has(r.last(), "resume", "")
		})
	}
}

func TestWhatNeverReachedTheAgentCanStillBeSent(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("refund", refund, interrupted(mayRefund)))
	r.unreachable(func() error { return r.decide(yes) })
	r.ok(r.again(interrupted(whichCity)))
	r.has(r.last(), "resume.#.payload.approved", `[true]`)

	r.unreachable(func() error { return r.say("Oslo") })
	r.ok(r.say("Rome", refund, interrupted(mayRefund)))
	r.has(r.last(), "resume.#.payload", `["Rome"]`)

	r.unreachable(func() error { return r.say("never mind") })
	r.ok(r.again(finished))
	r.has(r.last(), "resume", cancelled)
}

func TestAThreadIsNotStuckOnAnInterruptThatMayBeClosed(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("refund", refund, interrupted(mayRefund)))
	for _, resume := range []string{cancelled, "", cancelled} {
		r.fails(r.say("next", runError), outside.Failed)
		r.has(r.last(), "resume", resume)
	}
}

func TestAnExpiredInterruptIsCancelled(t *testing.T) {
	const expired = `{"id": "i", "expiresAt": "2020-01-01T00:00:00Z", "reason": %q}`
	r := newRig(t)
	r.ok(r.say("refund", interrupted(fmt.Sprintf(expired, "confirmation"))))
	r.ok(r.decide(yes, interrupted(fmt.Sprintf(expired, "input_required"))))
	r.has(r.last(), "resume", cancelled)
	expect.Contains(t, r.host.Events()[0], "request had expired")
	r.ok(r.say("Oslo", finished))
	r.has(r.last(), "resume", cancelled)
	expect.Contains(t, r.host.Events()[0], "question had expired")
}

const review = `{"action_requests": [{"name": "refund", "args": {"order":7}}, {"name": "refund", "args": {"order":8}}], "review_configs": []}`

func TestLangGraphsCustomEvent(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("fly", onInterrupt("Which city?"), finished))
	r.shown("text Which city?")
	r.ok(r.say("Oslo", refund, calls("a", "d", "refund", `{"order":8}`), onInterrupt(review), finished))
	r.has(r.last(), "{resume,forwardedProps.command}", `{"command": {"resume": "Oslo"}}`)
	r.asked(`c refund {"order":7}|d refund {"order":8}`)
	r.ok(r.decide([]bool{false, true}, onInterrupt("Which city?"), interrupted(whichCity)))
	r.has(r.last(), "forwardedProps.command.resume", `{"decisions": [{"type": "reject"}, {"type": "approve"}]}`)

	r.shown("text Which city?")
	r.ok(r.say("Rome", finished))
	r.has(r.last(), "{resume.#.payload,forwardedProps.command}", `{"payload": ["Rome"]}`)
}

func TestLangGraphIsDeniedInARunOfItsOwnBeforeTheMessage(t *testing.T) {
	for _, cancelRun := range []string{finished, runError} {
		r := newRig(t)
		r.ok(r.say("refund", interrupted(`{"id": "i", "reason": "confirmation", "metadata": {"langgraph": {}}}`)))
		r.last()
		r.scripts <- []string{cancelRun}
		r.ok(r.say("next", finished))
		first, second := <-r.inputs, <-r.inputs
		r.has(first, "{resume.#.payload,"+ids+"}", `{"payload": [false], "id": ["u1"]}`)
		r.has(second, "{resume,"+ids+"}", `{"id": ["u1", "u2"]}`)
	}
}

func TestAnAgentThatAlwaysAsksAgainDoesNotGetTheMessage(t *testing.T) {
	r := newRig(t)
	again := []string{onInterrupt(review), finished}
	r.ok(r.say("refund", again...))
	for range maxCancelRuns {
		r.scripts <- again
	}
	r.fails(r.say("next"), outside.Refused)
	r.shown("")
}

func TestTheSenderIsToldWhenLangGraphOnlyRepeatsAnInterrupt(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("hello", snapshot(msg("u1", "user", "hello")), finished))
	r.ok(r.say("next", onInterrupt("Which city?"), finished))
	r.shown("notice The agent was still waiting for an answer, and has not read your message.|text Which city?")
}

func TestALangGraphInterruptCanAskForApproval(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("refund", onInterrupt(`{"reason":"confirmation","message":"Sure?"}`), finished))
	r.asked(`interrupt-0 confirmation Sure? {"reason":"confirmation","message":"Sure?"}`)
	r.ok(r.decide([]bool{false}, finished))
	r.has(r.last(), "forwardedProps.command", `{"resume": false}`)
}
