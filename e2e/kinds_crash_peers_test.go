//go:build peers

package e2e_test

import (
	"cmp"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
)

const outcomeUnknown = "agent_outcome_unknown"

func TestAKillAtEachStepGivesOneOutcomeAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	for _, kind := range agentKinds {
		t.Run(kind, func(t *testing.T) {
			w := newKindWorld(t, kind)
			killedWhileTheAgentWorks(w)
			if kind != "a2a" {
				killedWhileItAsks(w)
				killedWhileItsToolRuns(w)
			}
			killedBeforeTheReplyIsDelivered(w)
		})
	}
}

func (w *kindWorld) crash() {
	w.Kill()
	w.Start()
	w.client = w.Connect(w.token)
}

// outcomes waits for that many, and gives each as its text or its error's code.
func (w *kindWorld) outcomes(conversation string, count int) (outcomes []string) {
	w.t.Helper()
	harness.Eventually(w.t, "the outcomes in "+conversation, func() bool {
		outcomes = nil
		for _, m := range w.API(w.token).Messages(conversation) {
			if m.Role == "assistant" && m.Error != nil {
				outcomes = append(outcomes, m.Error.Code)
			} else if m.Role == "assistant" {
				outcomes = append(outcomes, m.Content)
			}
		}
		return len(outcomes) >= count
	})
	return outcomes
}

// The model is asked again, and an A2A task is picked up. Nothing else can be known. A queued message was never sent, so it is answered.
func killedWhileTheAgentWorks(w *kindWorld) {
	w.client.Send("silent", "ponder this")
	w.await(&w.heard, "ponder this")
	w.client.Send("streaming", "hold on")
	w.client.Next("agent:text")
	w.client.Send("streaming", "queued")
	w.tell("ponder in a chat")
	w.await(&w.heard, "ponder in a chat")
	w.crash()
	for _, line := range []string{"ponder this", "hold on", "ponder in a chat"} {
		close(w.gate(line))
	}

	silent, streaming, inChat, sends := outcomeUnknown, outcomeUnknown, "its outcome is unknown", 1
	if w.kind == "model" || w.kind == "a2a" {
		silent, streaming, inChat = "done", "first second", "done"
	}
	equal(w.t, "before the first word", w.outcomes("silent", 1), []string{silent})
	equal(w.t, "in mid-reply, and queued", w.outcomes("streaming", 2), []string{streaming, "re: queued"})
	w.awaitInChat(inChat)
	if w.kind == "model" {
		sends = 2
	}
	for _, line := range []string{"ponder this", "hold on", "ponder in a chat"} {
		equal(w.t, "sends of "+line, len(w.matching(&w.heard, line)), sends)
	}
	equal(w.t, "sends of the queued message", len(w.matching(&w.heard, "queued")), 1)
}

func (w *kindWorld) nextApproval() (path string) {
	return "/api/approvals/" + parse[struct{ ApprovalID string }](w.t, string(w.client.Next("agent:approval").Raw)).ApprovalID
}

// Only an ACP agent waits with its request, so only its request dies with the node.
func killedWhileItAsks(w *kindWorld) {
	w.client.Send("asking", "run later")
	approval := w.nextApproval()
	w.crash()
	api, want, runs := w.API(w.token), "It ran.", 1
	if w.kind == "acp" {
		want, runs = outcomeUnknown, 0
		api.Post(approval+"/approve", nil).Refused(409, "conflict")
		equal(w.t, "the approval", harness.Decode[struct{ Outcome string }](api.Get(approval)).Outcome, "void")
	} else {
		api.Post(approval+"/approve", nil).OK()
	}
	equal(w.t, "while it asks", w.outcomes("asking", 1), []string{want})
	equal(w.t, "sends and runs", []int{len(w.matching(&w.heard, "run later")), len(w.matching(&w.done, "run later"))}, []int{1, runs})
}

func killedWhileItsToolRuns(w *kindWorld) {
	w.client.Send("running", "run slowly")
	w.API(w.token).Post(w.nextApproval()+"/approve", nil).OK()
	w.await(&w.done, "executed run slowly")
	w.crash()
	w.client.Send("running", "what happened?")
	want := cmp.Or(map[string]string{"model": "tool_outcome_unknown"}[w.kind], outcomeUnknown)
	equal(w.t, "while its tool runs, and then", w.outcomes("running", 2), []string{want, "re: what happened?"})
	equal(w.t, "sends and runs", []int{len(w.matching(&w.heard, "run slowly")), len(w.matching(&w.done, "run slowly"))}, []int{1, 1})
}

func killedBeforeTheReplyIsDelivered(w *kindWorld) {
	channel := w.ChannelAs(w.admin, "telegram")
	channel.AwaitDelivered()
	w.tell("hold the line")
	w.await(&w.heard, "hold the line")
	w.tg.SetDown(true)
	close(w.gate("hold the line"))
	channel.Until("the reply to be stored", func(s harness.ChannelStatus) bool { return s.PendingDeliveries > 0 })
	w.Kill()
	w.tg.SetDown(false)
	w.Start()
	w.awaitInChat("first second")
	equal(w.t, "sends", len(w.matching(&w.heard, "hold the line")), 1)
}
