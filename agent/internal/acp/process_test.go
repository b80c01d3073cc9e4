package acp

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/internal/testing/expect"
)

func atMost(processes int) func(*outside.Options) {
	return func(o *outside.Options) { o.MaxProcesses = processes }
}

func stubborn(o *outside.Options) { o.Env["STUBBORN"] = "1" }

// waiting starts a turn, and returns once it waits for a process.
func (r *rig) waiting(turn outside.Turn) *run {
	waits := make(chan struct{})
	started := r.start(turn, &outsidetest.Host{OnEvent: func(entry string) error {
		if entry == "wait" {
			close(waits)
		}
		return nil
	}})
	await(r.T, "the wait", waits)
	return started
}

func TestAStartThatFailsSaysWhy(t *testing.T) {
	for cause, test := range map[string]struct {
		fault  outside.Fault
		adjust func(*outside.Options)
		play   func(*rig)
	}{
		"check command": {fault: outside.Refused, adjust: func(o *outside.Options) { o.Command = []string{"no-such-agent"} }},
		"check dir":     {fault: outside.Refused, adjust: func(o *outside.Options) { o.Dir += "/absent" }},
		"(exit status 3) before it answered initialize": {fault: outside.Unreachable, play: func(r *rig) { r.accept().crash() }},
		"version 2 of ACP": {fault: outside.Refused, play: func(r *rig) {
			a := r.accept()
			a.expect("initialize")
			a.answer(`{"protocolVersion":2}`)
			a.expectExit()
		}},
		"requires authentication": {fault: outside.Refused, play: func(r *rig) {
			a := r.initialized(`{}`)
			a.expect("session/new")
			a.refuse(`{"code":-32000,"message":"Authentication required"}`)
			a.expectExit()
		}},
		"named no session": {fault: outside.Refused, play: func(r *rig) {
			a := r.initialized(`{}`)
			a.expect("session/new")
			a.answer(`null`)
		}},
	} {
		t.Run(cause, func(t *testing.T) {
			r := newRig(t)
			if test.adjust != nil {
				test.adjust(&r.client.options)
			}
			turn := r.start(turnOf("c", "hi"), nil)
			if test.play != nil {
				test.play(r)
			}
			turn.expectFault(test.fault, cause)
			expect.Equal(t, "the events", turn.Events(), nil)
		})
	}
}

func TestAStartThatHangsIsEnded(t *testing.T) {
	r := newRig(t, stubborn)
	r.client.timing.request = 50 * time.Millisecond
	r.start(turnOf("c", "hi"), nil).expectFault(outside.Refused, "did not answer initialize within 50ms")
}

func TestAProcessGetsOnlyHarmlessVariablesAndItsFirstWordsAreLogged(t *testing.T) {
	expect.NoError(t, os.Setenv("ACP_TEST_KEY", "private"))
	r := newRig(t, func(o *outside.Options) { o.Env["GIVEN"] = "yes" })
	turn := r.start(turnOf("c", "hi"), nil)
	a := r.accept()
	a.expect("initialize")
	a.send("stderr <$GIVEN,$ACP_TEST_KEY>")
	a.crash()
	turn.expectFault(outside.Unreachable, "exit status 3")
	expect.Contains(t, r.logged(), "<yes,>")
}

func TestTheLongestIdleProcessMakesWay(t *testing.T) {
	r := newRig(t, atMost(2))
	first, a := r.idle("a")
	_, b := r.idle("b")
	again := r.start(first.next("again"), nil)
	a.expectPrompt("again")
	a.finish()
	again.expectEvents("dispatch")
	r.idle("c")
	b.expectExit()
	a.sync()
}

func TestAProcessThatIsEndingCounts(t *testing.T) {
	r := newRig(t, atMost(1), stubborn)
	_, old := r.idle("a")
	r.start(turnOf("b", "hi"), nil)
	next := r.accept()
	defer next.crash()
	expect.NoError(t, old.conn.SetReadDeadline(time.Now().Add(100*time.Millisecond)))
	old.expectExit()
}

func TestTurnsWaitFairlyForAProcess(t *testing.T) {
	r := newRig(t, atMost(2))
	_, first := r.prompted("ada", nil)
	ofAda := func(conversation string) outside.Turn {
		turn := turnOf(conversation, conversation)
		turn.Owner = "ada"
		return turn
	}
	r.start(ofAda("second"), nil)
	r.opened().expectPrompt("second")
	r.waiting(ofAda("third"))
	r.waiting(turnOf("bob", "from bob"))
	first.finish()
	r.opened().expectPrompt("from bob")
}

func TestAnIdleProcessEnds(t *testing.T) {
	r := newRig(t, func(o *outside.Options) { o.IdleTimeout = time.Millisecond })
	_, a := r.idle("c")
	a.expectExit()
}

func TestAProcessThatDiedWhileIdleIsReplaced(t *testing.T) {
	r := newRig(t)
	first, a := r.idle("c")
	a.crash()
	await(t, "the exit", r.client.pool.idle[0].session.conn.gone)
	turn := r.start(first.next("again"), nil)
	a = r.initialized(`{"loadSession":true}`)
	a.expect("session/load")
	a.answer(`null`)
	a.expectPrompt("again")
	a.finish()
	turn.expectEvents("dispatch")
}

func TestAPromptThatCouldNotBeWrittenWasNotSent(t *testing.T) {
	r := newRig(t)
	dispatching, dead := make(chan struct{}), make(chan struct{})
	first, a := r.idle("c")
	conn := r.client.pool.idle[0].session.conn
	turn := r.start(first.next("again"), &outsidetest.Host{OnEvent: func(entry string) error {
		if entry == "dispatch" {
			close(dispatching)
			<-dead
		}
		return nil
	}})
	await(t, "the dispatch", dispatching)
	a.crash()
	await(t, "the exit", conn.gone)
	close(dead)
	turn.expectFault(outside.Unreachable, "exit status 3")
	expect.Equal(t, "the state", turn.next("").State, first.next("").State)
}

func TestAStoppedPromptsLateUpdatesDoNotReachTheNextTurn(t *testing.T) {
	r := newRig(t)
	r.client.timing.quiet = time.Second
	stopped, a := r.prompted("c", nil)
	stopped.stop()
	a.expect("session/cancel")
	expect.Equal(t, "the turn ends before the agent has answered", stopped.wait() != nil, true)

	turn := r.start(stopped.next("next"), nil)
	a.say("late")
	a.answer(`{"stopReason":"cancelled"}`)
	a.say("later")
	a.expectPrompt("next")
	a.say("new")
	a.finish()
	turn.expectEvents("dispatch", "text new")
	expect.Equal(t, "the stopped turn's events", stopped.Events(), []string{"dispatch"})
}

func TestAStoppedTurnHasItsUsage(t *testing.T) {
	r := newRig(t)
	r.client.timing.stop = patience
	turn, a := r.prompted("c", nil)
	turn.stop()
	a.expect("session/cancel")
	a.answer(`{"stopReason":"cancelled","usage":{"inputTokens":7,"outputTokens":0,"totalTokens":7}}`)
	expect.Equal(t, "the turn failed", turn.wait() != nil, true)
	_, _, usage := turn.Stored()
	expect.Equal(t, "the input", usage.Input, 7)
}

func TestAnAgentThatGoesOnAfterAStopIsKilled(t *testing.T) {
	r := newRig(t, stubborn)
	r.client.timing.cancel = 50 * time.Millisecond
	turn, a := r.prompted("c", nil)
	turn.stop()
	_, err := a.conn.Read(make([]byte, 1<<10))
	expect.Equal(t, "nothing happened", errors.Is(err, os.ErrDeadlineExceeded), false)
	a.expectExit()
	expect.Contains(t, r.logged(), "after it was told to stop")
}

func TestAStopIsNotHeldUpByAnAgentThatDoesNotRead(t *testing.T) {
	r := newRig(t)
	r.client.timing.cancel = 50 * time.Millisecond
	turn := r.start(turnOf("c", strings.Repeat("x", 16<<20)), nil)
	a := r.opened()
	_, err := a.lines.Peek(1)
	expect.NoError(t, err)
	turn.stop()
	expect.Equal(t, "the turn failed", turn.wait() != nil, true)
}

func TestCheckReportsTheAgentAndEndsIt(t *testing.T) {
	r := newRig(t)
	for capabilities, want := range map[string]string{
		`{}`:                                    "fake 1.2, which cannot load a session again",
		`{"sessionCapabilities":{"resume":{}}}`: "fake 1.2, which can load a session again",
	} {
		found := make(chan string)
		go func() {
			text, _ := r.client.Check(t.Context())
			found <- text
		}()
		r.initialized(capabilities).expectExit()
		expect.Equal(t, "the report", await(t, "the report", found), want)
	}
}
