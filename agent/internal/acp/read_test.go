package acp

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/agent/internal/large"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
)

func TestAMessageIsFoundAmongOtherOutput(t *testing.T) {
	r := newRig(t)
	turn := r.start(turnOf("c", "hi"), nil)
	a := r.accept()
	a.expect("initialize")
	_, _ = io.WriteString(a.conn, "\uFEFF")
	a.answer(`{"protocolVersion":1}`)
	a.expect("session/new")
	a.answer(`{"sessionId":"s"}`)
	a.expect("session/prompt")
	for _, noise := range []string{"Loading... ", `{ step {"n":1} `, `{"jsonrpc":"2.0","method":"_ping"}`} {
		_, _ = io.WriteString(a.conn, noise)
		a.say("x")
	}
	a.send(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":`)
	a.finish()
	turn.expectEvents("dispatch", "text xxx", "notice "+noticeGarbled)
}

func TestAnAnswerMayQuoteItsID(t *testing.T) {
	r := newRig(t)
	turn, a := r.prompted("c", nil)
	a.id = `"` + a.id + `"`
	a.finish()
	turn.expectEvents("dispatch")

	turn = r.start(turn.next("again"), nil)
	a.expectPrompt("again")
	a.id = `"` + a.id + `"`
	a.refuse(`{"code":-32603,"message":"No"}`)
	expect.Equal(t, "what it said", turn.expectFault(outside.Failed, "-32603"), "No")
}

func TestALargeMessageWaitsForItsPlace(t *testing.T) {
	r := newRig(t)
	other := r.client.places.Claim(func() {})
	expect.NoError(t, other.Grow(t.Context(), large.Bytes+1))
	expect.NoError(t, r.client.places.Claim(func() {}).Grow(t.Context(), large.Bytes+1))
	turn, a := r.prompted("c", nil)
	text := strings.Repeat("x", 2*large.Bytes)
	go func() {
		a.say(text)
		a.finish()
	}()
	for deadline := time.Now().Add(patience); turn.SignsOfLife() < 2 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	expect.Equal(t, "it waits, and counts as alive", len(turn.Events()) == 1 && turn.SignsOfLife() >= 2, true)
	other.Release()
	turn.expectEvents("dispatch", "text "+text)
}
