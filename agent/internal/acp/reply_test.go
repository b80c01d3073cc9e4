package acp

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/internal/testing/expect"
)

func TestTextThoughtsAndPlansAreShown(t *testing.T) {
	turn, a := newRig(t).prompted("c", nil)
	a.update("agent_thought_chunk", `"content":{"type":"text","text":"hm"}`)
	a.update("plan", `"entries":[{"content":"read\nit","status":"in_progress"},{"content":"fix","status":"pending"}]`)
	a.update("plan", `"entries":[{"content":"read\nit","status":"in_progress","priority":"high"},{"content":"fix","status":"pending"}]`)
	a.update("plan", `"entries":[{"content":"read","status":"completed"}]`)
	a.update("agent_message_chunk", `"messageId":"1","content":{"type":"text","text":"On"}`)
	a.update("agent_message_chunk", `"messageId":"1","content":{"type":"text","text":"e"}`)
	a.update("agent_message_chunk", `"messageId":"2","content":{"type":"text","text":"Two"}`)
	a.finish()
	turn.expectEvents("dispatch", "thought hm\n\nPlan:\n[>] read it\n[ ] fix\n\nPlan:\n[x] read\n\n", "text One", "paragraph", "text Two")
}

func TestToolCallsAreShown(t *testing.T) {
	turn, a := newRig(t).prompted("c", nil)
	a.update("tool_call", `"toolCallId":"1","title":"bash","kind":"execute","status":"pending","rawInput":{}`)
	a.update("tool_call_update", `"toolCallId":"1","title":"ls","status":"in_progress","rawInput":{"command":"ls"}`)
	a.update("tool_call", `"toolCallId":"2","title":"Look","kind":"a secret","status":"pending"`)
	a.say("so")
	a.update("tool_call_update", `"toolCallId":"2","status":"failed"`)
	a.update("tool_call_update", `"toolCallId":"1","status":"completed"`)
	a.update("tool_call", `"toolCallId":"3","title":"a.go","kind":"read","status":"completed"`)
	a.update("tool_call_update", `"toolCallId":"of an earlier turn","title":"sleep","status":"failed"`)
	a.finish()
	turn.expectEvents("dispatch", "tool 1 execute ls", "tool 2 other Look", "text so", "failed 2", "done 1", "tool 3 read a.go", "done 3")
}

func TestACallThatStaysPendingIsShown(t *testing.T) {
	events := make(chan string, 2)
	_, a := newRig(t).prompted("c", &outsidetest.Host{OnEvent: func(entry string) error {
		events <- entry
		return nil
	}})
	a.update("tool_call", `"toolCallId":"1","title":"make","kind":"execute","status":"pending"`)
	expect.Equal(t, "the events", []string{await(t, "the dispatch", events), await(t, "the call", events)}, []string{"dispatch", "tool 1 execute make"})
}

func TestFilesAreShownAndLinksOnlyNamed(t *testing.T) {
	turn, a := newRig(t).prompted("c", nil)
	for _, block := range []string{
		`{"type":"image","mimeType":"image/png","data":"cG5nIQ=="}`,
		`{"type":"resource","resource":{"uri":"file:///tmp/a%20b.md","text":"words"}}`,
		`{"type":"resource","resource":{"uri":"file:///c.bin","mimeType":"x/y","blob":"Ymlu"}}`,
		`{"type":"resource_link","name":"notes","uri":"file:///work/notes.txt"}`,
		`{"type":"image","mimeType":"image/png","data":"?"}`,
	} {
		a.update("agent_message_chunk", `"content":`+block)
	}
	a.finish()
	turn.expectEvents("dispatch", "file  image/png png!", "file a b.md text/plain words", "file c.bin x/y bin",
		"text notes: file:///work/notes.txt", "paragraph", "notice "+noticeUnreadable)
}

func TestAFileMayExceedTheSDKsLineAndALargerOneIsNamedAsSuch(t *testing.T) {
	turn, a := newRig(t).prompted("c", nil)
	for _, megabytes := range []int{8, 16} {
		data := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", megabytes<<20)))
		a.update("agent_message_chunk", `"content":{"type":"image","mimeType":"image/png","data":"`+data+`"}`)
	}
	a.finish()
	turn.expectEvents("dispatch", "file  image/png "+strings.Repeat("x", 100), "notice "+noticeTooLarge)
}

func TestMoreUpdatesThanTheSDKQueuesArriveBeforeAnExit(t *testing.T) {
	turn, a := newRig(t).prompted("c", nil)
	for range 3000 {
		a.say("x")
	}
	a.finish()
	a.crash()
	turn.expectEvents("dispatch", "text "+strings.Repeat("x", 3000))
}

func TestOnlyThePromptsOwnUpdatesAreShown(t *testing.T) {
	r := newRig(t)
	turn, a := r.prompted("c", nil)
	a.send(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"other","update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"theirs"}}}}`)
	a.update("user_message_chunk", `"content":{"type":"text","text":"hi"}`)
	a.update("something_new", `"content":7`)
	a.send(`{"jsonrpc":"2.0","id":99,"result":{}}`)
	a.say("ours")
	a.finish()
	a.say("late")
	turn.expectEvents("dispatch", "text ours")
	a.sync()

	turn = r.start(turn.next("again"), nil)
	a.expectPrompt("again")
	a.finish()
	turn.expectEvents("dispatch")
}

func TestNoMessageReachesTheLog(t *testing.T) {
	r := newRig(t)
	turn, a := r.prompted("c", nil)
	for _, line := range []string{`private`, `{"private":1}`, `{"id":2,"level":"private"}`, `[1,"private"]`, `{"method":7,"x":"private"}`, `{"method":"private"}`, `stderr private`,
		`{"method":"$/cancel_request","params":"private"}`, strings.Repeat("[", 100_000)} {
		a.send(line)
	}
	a.say("private")
	a.refuse(`{"code":-32603,"message":"Internal error","data":{"details":"private reason"}}`)
	said := turn.expectFault(outside.Failed, "session/prompt with the error -32603")
	expect.Equal(t, "what it said", said, "private reason")
	expect.Equal(t, "the events", turn.Events(), []string{"dispatch", "text private"})
	log := r.logged() + turn.err.Error()
	expect.Contains(t, log, "agent.stdout")
	expect.Equal(t, "a message is in the log", strings.Contains(log, "private"), false, log)
}

func TestNonsenseFailsTheTurn(t *testing.T) {
	for cause, misbehave := range map[string]func(*agent){
		"not valid JSON-RPC":        func(a *agent) { a.refuse(`"no"`) },
		"could not read":            func(a *agent) { a.send(`{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"Parse error"}}`) },
		"a message of more than 8":  func(a *agent) { a.answer(`"` + strings.Repeat("x", maxRPCBytes) + `"`) },
		"cancelled the turn itself": func(a *agent) { a.answer(`{"stopReason":"cancelled"}`) },
		"no stopReason":             func(a *agent) { a.answer(`null`) },
		"stopReason that ACP has":   func(a *agent) { a.answer(`{"stopReason":"error"}`) },
		"requires authentication":   func(a *agent) { a.refuse(`{"code":-32000,"message":"Log in"}`) },
	} {
		t.Run(cause, func(t *testing.T) {
			turn, a := newRig(t).prompted("c", nil)
			misbehave(a)
			turn.expectFault(outside.Failed, cause)
		})
	}
}

func TestAFloodFailsTheTurn(t *testing.T) {
	for name, flood := range map[string]string{"one line": strings.Repeat("x", 2<<20), "empty lines": strings.Repeat("\n", 10_000)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			first, a := r.idle("c")
			conn := r.client.pool.idle[0].session.conn
			turn := r.start(first.next("again"), nil)
			a.expectPrompt("again")
			conn.received.Store(outside.MaxStreamBytes - 1<<20)
			a.send(flood)
			turn.expectFault(outside.Failed, "it sent more than 1")
			a.expectExit()
		})
	}
}

func TestStopReasons(t *testing.T) {
	r := newRig(t)
	turn, a := r.idle("c")
	for reason, want := range map[string]provider.StopReason{"max_tokens": provider.StopLength, "refusal": provider.StopRefusal, "end_turn": "", "max_turn_requests": ""} {
		turn = r.start(turn.next("hi"), nil)
		a.expectPrompt("hi")
		a.answer(`{"stopReason":"` + reason + `"}`)
		expect.NoError(t, turn.wait())
		expect.Equal(t, reason, turn.result.Stop, want)
		expect.Equal(t, "the sender is told", len(turn.Events()) > 1, reason == "max_turn_requests")
	}
}

func TestEachTokenIsCountedOnce(t *testing.T) {
	const counts = `"inputTokens":100,"outputTokens":20,"thoughtTokens":5,"cachedReadTokens":60`
	for usage, want := range map[string]provider.Usage{
		`{"totalTokens":185,` + counts + `}`:   {Input: 100, Output: 25, CacheRead: 60},
		`{"totalTokens":180,` + counts + `}`:   {Input: 100, Output: 20, CacheRead: 60},
		`{"totalTokens":125,` + counts + `}`:   {Input: 40, Output: 25, CacheRead: 60},
		`{"totalTokens":120,` + counts + `}`:   {Input: 40, Output: 20, CacheRead: 60},
		`{"inputTokens":-1,"outputTokens":20}`: {Output: 20},
		`null`:                                 {},
	} {
		var host outsidetest.Host
		reportUsage([]byte(`{"usage":`+usage+`}`), &host)
		_, _, got := host.Stored()
		expect.Equal(t, usage, got, want)
	}
}

func TestAnErrorOfTheHostCancelsThePrompt(t *testing.T) {
	full := errors.New("the reply is too long")
	turn, a := newRig(t).prompted("c", &outsidetest.Host{OnEvent: func(entry string) error {
		if entry == "text more" {
			return full
		}
		return nil
	}})
	a.say("more")
	a.expect("session/cancel")
	a.answer(`{"stopReason":"cancelled"}`)
	expect.Equal(t, "the error", turn.wait(), full)
}
