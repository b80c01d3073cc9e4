//go:build peers

package e2e_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/harness"
)

func TestCluster(t *testing.T) {
	t.Parallel()
	harness.UseCluster(t)
	t.Run("a client on any node watches, sends, resumes and stops", func(t *testing.T) { useBothNodes(newWorld(t)) })
	t.Run("revocation and rates hold on every node", limitsHoldAcrossNodes)
	t.Run("sign-ins at once pass, and guesses are limited", func(t *testing.T) {
		harness.UsePlainBinary(t)
		w := newWorld(t, fourSignInsAMinute)
		signInAtOnce(w, w.AddNode())
	})
	t.Run("nodes share a provider's places", func(t *testing.T) { waitForAFullProvider(t, 2) })
	t.Run("a killed node's turn runs elsewhere", aKilledNodesTurnMoves)
	t.Run("a frozen node writes nothing when it thaws", aThawedNodeIsFenced)
	t.Run("a draining node hands over", aDrainingNodeHandsOver)
	t.Run("nodes warn of differing configurations", differingNodesWarn)
}

func watchOn(node *harness.Gateway, token, cursor string) *harness.Client {
	client := node.Connect(token)
	client.Accepted("conversation:watch", object{"conversationId": "c", "cursor": cursor})
	return client
}

func useBothNodes(w *world) {
	t, other := w.t, w.AddNode()
	sender := w.Connect(w.token)
	sender.Send("c", "hold one")
	watcher := watchOn(other, w.token, "")
	// Only Redis can bring text that is not stored yet.
	first := watcher.Next("agent:text")
	equal(t, "the live text", first.Text, "first ")
	watcher.Accepted("abort", object{"conversationId": "c"})
	equal(t, "the stopped turn", sender.Turn("c").End.Status, "aborted")
	equal(t, "the stopped turn, elsewhere", watcher.Turn("c").End.Status, "aborted")

	watcher.Send("c", "hold two")
	resumed := watchOn(w.Gateway, w.token, sender.Next("agent:text").Cursor)
	sender.Send("c", "queued")
	w.release()
	completed(t, resumed.RestOfTurn("c"), "second")
	completed(t, resumed.Turn("c"), "re: queued")
	completed(t, watcher.Turn("c"), "first second")
	completed(t, watcher.Turn("c"), "re: queued")
	equal(t, "model calls", len(w.model.Requests()), 3)
}

func limitsHoldAcrossNodes(t *testing.T) {
	w := newWorld(t, "security.messages_per_minute = 2")
	here, there := w.Connect(w.token), w.AddNode().Connect(w.token)
	here.Send("c", "one")
	there.Send("c", "two")
	here.Refused("message", object{"content": "three"}, "rate_limited")

	w.Run("token", "revoke", w.token).Succeed()
	here.AwaitClose()
	there.AwaitClose()
}

// seesARestart checks that the text of the lost attempt is withdrawn, and that the turn is answered once.
func (w *world) seesARestart(watcher *harness.Client) {
	w.t.Helper()
	equal(w.t, "the lost attempt", watcher.RestOfTurn("c").End.Status, "retrying")
	completed(w.t, watcher.Turn("c"), "first second")
}

func aKilledNodesTurnMoves(t *testing.T) {
	w := newWorld(t)
	other := w.AddNode()
	w.Connect(w.token).Send("c", "hold on")
	watcher := watchOn(other, w.token, "")
	watcher.Next("agent:text")
	w.Kill()
	killed := time.Now()
	w.model.Await(2)
	if took := time.Since(killed); took > 20*time.Second {
		t.Errorf("the takeover took %v", took)
	} else {
		t.Logf("the takeover took %v", took)
	}
	w.release()
	w.seesARestart(watcher)
}

func aThawedNodeIsFenced(t *testing.T) {
	w := newWorld(t)
	other := w.AddNode()
	sender := w.Connect(w.token)
	sender.Send("c", "hold on")
	sender.Next("agent:text")
	w.Signal(syscall.SIGSTOP)
	w.model.Await(2)
	w.release()
	awaitHistory(t, other.API(w.token), "c", "user: hold on", "assistant: first second")

	w.Signal(syscall.SIGCONT)
	w.seesARestart(sender)
	completed(t, sender.Ask("c", "next"), "re: next")
	equal(t, "history", len(history(w.api, "c")), 4)
}

func aDrainingNodeHandsOver(t *testing.T) {
	w := newWorld(t)
	leaving := w.AddNode(`server.shutdown_timeout = "3s"`)
	sender := leaving.Connect(w.token)
	sender.Send("c", "hold on")
	cursor := sender.Next("agent:text").Cursor
	leaving.Signal(syscall.SIGTERM)
	harness.Eventually(t, "/ready to fail", func() bool { return !leaving.Ready() })
	sender.Send("c", "queued")
	leaving.Succeed()

	w.model.Await(2)
	w.release()
	resumed := watchOn(w.Gateway, w.token, cursor)
	w.seesARestart(resumed)
	completed(t, resumed.Turn("c"), "re: queued")
}

func differingNodesWarn(t *testing.T) {
	w := newWorld(t)
	other := w.AddNode("limits.attachments = 3")
	w.AwaitOutput("node.differs")
	other.AwaitOutput("node.differs")
	equal(t, "warnings", strings.Count(w.Logs(), "node.differs"), 1)
}
