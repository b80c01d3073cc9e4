package acp

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/internal/testing/expect"
)

const (
	lastingOptions = `{"optionId":"always","kind":"allow_always"},{"optionId":"never","kind":"reject_always"}`
	allOptions     = lastingOptions + `,{"optionId":"yes","kind":"allow_once"},{"optionId":"no","kind":"reject_once"}`
)

func (a *agent) ask(id, fields, options string) {
	a.request(id, "session/request_permission", `{"sessionId":"s","toolCall":{"toolCallId":"`+id+`"`+fields+`},"options":[`+options+`]}`)
}

// expectOutcome takes an option's ID, or "cancelled".
func (a *agent) expectOutcome(id, want string) {
	a.t.Helper()
	answer := a.read()
	got := answer.Get("result.outcome.[optionId,outcome].0").Str
	expect.Equal(a.t, "the answer", answer.Get("id").Str+" "+got, id+" "+want, answer.Raw)
}

// approver hands each request to the test, which answers on the channel that comes with it.
type approver chan pending

type pending struct {
	ctx    context.Context
	answer chan bool
}

func (p approver) host() *outsidetest.Host {
	return &outsidetest.Host{Decide: func(ctx context.Context, _ outside.Request) (bool, error) {
		answer := make(chan bool, 1)
		p <- pending{ctx, answer}
		select {
		case allowed := <-answer:
			return allowed, nil
		case <-ctx.Done():
			return false, ctx.Err()
		}
	}}
}

// asked starts a conversation whose request "1" is open.
func asked(r *rig) (*run, *agent, pending) {
	requests := make(approver, 2*maxOpenRequests)
	turn, a := r.prompted("c", requests.host())
	a.ask("1", "", allOptions)
	return turn, a, await(r.T, "the request", requests)
}

func TestRequestsAreDecidedOnceEachInAnyOrder(t *testing.T) {
	requests := make(approver)
	turn, a := newRig(t).prompted("c", requests.host())
	a.update("tool_call", `"toolCallId":"1","title":"ls","kind":"execute","rawInput":{"command":"ls","cwd":"/"},"locations":[{"path":"/"}]`)
	a.ask("1", `,"rawInput":{},"locations":[]`, allOptions)
	first := await(t, "the first request", requests)
	a.update("tool_call", `"toolCallId":"2","title":"a.go","kind":"edit","rawInput":{"path":"a","force":true},"locations":[{"path":"/b.go"}],"content":[{"type":"diff","path":"/a.go","oldText":"a","newText":"a && b"}]`)
	a.ask("2", `,"rawInput":{"path":"/a.go"}`, allOptions)
	await(t, "the second request", requests).answer <- false
	a.expectOutcome("2", "no")
	first.answer <- true
	a.expectOutcome("1", "yes")
	a.finish()
	turn.expectEvents("dispatch", "tool 1 execute ls", `permit 1 execute {"command":"ls","cwd":"/"}`, "tool 2 edit a.go",
		`permit 2 edit {"arguments":{"path":"/a.go","force":true},"locations":[{"path":"/b.go"}],"diffs":[{"path":"/a.go","oldText":"a","newText":"a && b"}]}`)
}

func TestARequestThatOvertakesItsCallsInputWaitsForIt(t *testing.T) {
	turn, a := newRig(t).prompted("c", nil)
	a.update("tool_call", `"toolCallId":"1","title":"bash","kind":"execute","status":"pending","rawInput":{"cwd":"/default"}`)
	a.ask("1", `,"rawInput":{"command":"ls"}`, allOptions)
	a.sync()
	a.update("tool_call_update", `"toolCallId":"1","title":"ls","status":"in_progress","rawInput":{"command":"ls","cwd":"/true"}`)
	a.expectOutcome("1", "no")
	a.finish()
	turn.expectEvents("dispatch", "tool 1 execute ls", `permit 1 execute {"command":"ls","cwd":"/true"}`)
}

func TestNoLastingAnswerIsGiven(t *testing.T) {
	turn, a := newRig(t).prompted("c", nil)
	a.ask("1", "", lastingOptions+`,{"optionId":"no","kind":"reject_once"}`)
	a.expectOutcome("1", "no")
	a.ask("2", "", lastingOptions+`,{"optionId":"yes","kind":"allow_once"}`)
	a.expectOutcome("2", "cancelled")
	a.answer(`{"stopReason":"cancelled"}`)
	turn.expectEvents("dispatch", "notice "+noticeNoAllowOnce, "tool 2 other", "permit 2 other ")
}

func TestRequestsOutsideTheTurnAreRefused(t *testing.T) {
	turn, a := newRig(t).prompted("c", nil)
	a.request("1", "session/request_permission", `{"sessionId":"other","toolCall":{"toolCallId":"1"},"options":[`+allOptions+`]}`)
	a.expectOutcome("1", "no")
	a.finish()
	a.ask("2", "", allOptions)
	a.expectOutcome("2", "cancelled")
	turn.expectEvents("dispatch", "notice "+noticeOtherSession)
}

func TestFilesAndTerminalsAreNeitherOfferedNorGiven(t *testing.T) {
	r := newRig(t)
	r.start(turnOf("c", "hi"), nil)
	a := r.accept()
	offered := a.expect("initialize").Get("clientCapabilities")
	for _, capability := range []string{"fs.readTextFile", "fs.writeTextFile", "terminal"} {
		expect.Equal(t, capability, offered.Get(capability).Bool(), false)
	}
	for _, method := range []string{"fs/read_text_file", "fs/write_text_file", "terminal/create"} {
		a.request("1", method, `{"sessionId":"s","path":"a","content":"b","command":"true"}`)
		expect.Equal(t, method, a.read().Get("error.code").Int(), -32601)
	}
}

func TestAnAgentThatDiesVoidsItsRequest(t *testing.T) {
	turn, a, request := asked(newRig(t))
	a.crash()
	await(t, "the withdrawal", request.ctx.Done())
	turn.expectFault(outside.Lost, "exit status 3")
}

func TestAnAgentMayWithdrawARequestAndGoOn(t *testing.T) {
	for name, withdraw := range map[string]func(*agent){
		"by cancelling it":   func(a *agent) { a.send(`{"jsonrpc":"2.0","method":"$/cancel_request","params":{"requestId":"1"}}`) },
		"by ending the call": func(a *agent) { a.update("tool_call_update", `"toolCallId":"1","status":"failed"`) },
	} {
		t.Run(name, func(t *testing.T) {
			turn, a, request := asked(newRig(t))
			withdraw(a)
			await(t, "the withdrawal", request.ctx.Done())
			a.expectOutcome("1", "cancelled")
			a.finish()
			expect.NoError(t, turn.wait())
		})
	}
}

func TestAStopCancelsThePromptAndThenItsRequests(t *testing.T) {
	turn, a, _ := asked(newRig(t))
	turn.stop()
	expect.Equal(t, "the session", a.expect("session/cancel").Get("sessionId").Str, "s")
	a.expectOutcome("1", "cancelled")
	expect.Equal(t, "the turn was stopped", errors.Is(turn.wait(), context.Canceled), true)
}

func TestAFloodOfRequestsFailsTheTurn(t *testing.T) {
	turn, a, _ := asked(newRig(t))
	for i := range maxOpenRequests {
		a.ask(fmt.Sprint("more", i), "", allOptions)
	}
	turn.expectFault(outside.Failed, "requests open at once")
}
