//go:build peers

package e2e_test

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/agentpeer"
	"github.com/parley/parley/internal/testing/harness"
)

func TestOutsideAgentsInACluster(t *testing.T) {
	t.Parallel()
	harness.UseCluster(t)
	for _, kind := range []string{"http", "agui", "a2a"} {
		t.Run(kind, func(t *testing.T) {
			w := newKindWorld(t, kind)
			streamsAndRemembers(w)
			takesAndSendsFiles(w)
			asksForApproval(w)
			equal(t, "the reply through another node", w.AddNode().Connect(w.token).Ask("c", "elsewhere").Text, "re: elsewhere")
		})
	}
	t.Run("acp", acpStaysOnItsNode)
}

// The agent cannot load a session, so it would lose one on any other node.
func acpStaysOnItsNode(t *testing.T) {
	t.Parallel()
	w := &kindWorld{t: t, kind: "acp", gates: map[string]chan struct{}{}}
	peer := agentpeer.Start(t, "acp", func(call agentpeer.Call, reply *agentpeer.Reply) { w.act(call, reply) })
	home := harness.New(t, peer.Config("coder", `approval = "requester"`))
	w.token = home.AddUser(ada)
	home.Start()
	home.Connect(w.token).Ask("c", "hello")

	w.Gateway = home.AddNode()
	w.client = w.Connect(w.token)
	w.client.Send("c", "run once")
	w.API(w.token).Post(w.nextApproval()+"/approve", nil).OK()
	turn := w.client.Turn("c")
	equal(t, "the reply through the other node, and its attempt", []any{turn.Text, turn.Start.Attempt}, []any{"It ran.", 1})
	equal(t, "the session", peer.Calls()[1].Session, peer.Calls()[0].Session)
	equal(t, "the other node has run a turn", strings.Contains(w.Logs(), "turn.ended"), false)
	harness.Eventually(t, "the agent's models on the other node", func() bool {
		return strings.Contains(string(w.API(w.token).Get("/api/providers/models").Body), "acp/large")
	})

	w.client.Send("c", "run never")
	approval := w.nextApproval()
	w.client.Send("c", "and then")
	home.Kill()
	equal(t, "once the node has died", w.outcomes("c", 4), []string{"re: hello", "It ran.", outcomeUnknown, "re: and then"})
	w.API(w.token).Post(approval+"/approve", nil).Refused(409, "conflict")
	contains(t, w.client.Next("agent:notice").Note, "lost its session")
	contains(t, w.await(&w.heard, "and then"), "hello", "It ran.", "may have been acted on")
	equal(t, "runs", w.matching(&w.done, ""), []string{"executed run once"})
}
