//go:build peers

package e2e_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/agentpeer"
	"github.com/parley/parley/internal/testing/harness"
)

// a2aWorld is a gateway whose only agent is on the A2A SDK, and does as a message's last line says:
//
//	hold  sends "first ", and "second" after release
//	book  sends some text, and asks a question
//
// The reply to anything else is "re: " and that line.
type a2aWorld struct {
	*world
	peer *agentpeer.Peer
	// cancelled gets a value for each held task that is cancelled.
	cancelled chan struct{}
}

func newA2AWorld(t *testing.T, env []string, config ...string) *a2aWorld {
	t.Parallel()
	w := &a2aWorld{world: &world{t: t, released: make(chan struct{}), Gateway: harness.New(t)}, cancelled: make(chan struct{}, 10)}
	w.peer = agentpeer.Start(t, "a2a", w.act, env...)
	w.Configure(append(config, w.peer.Config("travel"))...)
	w.open()
	return w
}

func (w *a2aWorld) act(call agentpeer.Call, reply *agentpeer.Reply) {
	switch line := call.Text[strings.LastIndex(call.Text, "\n")+1:]; line {
	case "hold":
		reply.Text("first ")
		if !reply.Wait(w.released) {
			w.cancelled <- struct{}{}
			return
		}
		reply.Text("second")
	case "book":
		reply.Text("Found a flight.")
		reply.Question("Which day?")
	default:
		reply.Text("re: ", line)
	}
}

// hold returns once the gateway has shown the first half of the reply.
func (w *a2aWorld) hold() *harness.Client {
	client := w.Connect(w.token)
	client.Send("c", "hold")
	client.Next("agent:text")
	return client
}

func streamingAndPollingA2A(t *testing.T, test func(t *testing.T, env []string)) {
	t.Parallel()
	t.Run("streaming", func(t *testing.T) { test(t, nil) })
	t.Run("polling", func(t *testing.T) { test(t, []string{"STREAMING=off"}) })
}

func TestAnA2ATaskIsPickedUpAfterAKill(t *testing.T) {
	streamingAndPollingA2A(t, func(t *testing.T, env []string) {
		w := newA2AWorld(t, env)
		w.hold()
		w.Kill()
		w.Start()
		client := w.Connect(w.token)
		client.Accepted("conversation:watch", object{"conversationId": "c"})
		client.Next("agent:text")
		w.release()
		awaitHistory(t, w.api, "c", "user: hold", "assistant: first second")
		equal(t, "executions", len(w.peer.Calls()), 1)
	})
}

func TestARestartDoesNotCancelAnA2ATask(t *testing.T) {
	w := newA2AWorld(t, []string{"BINDING=HTTP+JSON"}, `server.shutdown_timeout = "200ms"`)
	w.hold()
	w.Stop()
	w.release()
	w.Start()
	awaitHistory(t, w.api, "c", "user: hold", "assistant: first second")
	equal(t, "executions and cancellations", []int{len(w.peer.Calls()), len(w.cancelled)}, []int{1, 0})
}

func TestAnA2AQuestionAndItsAnswerEachOutliveAKill(t *testing.T) {
	streamingAndPollingA2A(t, func(t *testing.T, env []string) {
		w := newA2AWorld(t, env)
		completed(t, w.Connect(w.token).Ask("c", "book"), "Found a flight.\n\nWhich day?")
		w.Kill()
		w.Start()
		w.hold()
		w.Kill()
		w.release()
		w.Start()
		awaitHistory(t, w.api, "c", "user: book", "assistant: Found a flight.\n\nWhich day?", "user: hold", "assistant: first second")
		calls := w.peer.Calls()
		equal(t, "executions", len(calls), 2)
		equal(t, "the context", calls[1].Session, calls[0].Session)
	})
}

func TestAStopCancelsAnA2ATask(t *testing.T) {
	streamingAndPollingA2A(t, func(t *testing.T, env []string) {
		w := newA2AWorld(t, env)
		client := w.hold()
		client.Accepted("abort", object{"conversationId": "c"})
		equal(t, "the status", client.RestOfTurn("c").End.Status, "aborted")
		harness.Eventually(t, "the agent to stop", func() bool { return len(w.cancelled) == 1 })
		awaitHistory(t, w.api, "c", "user: hold", "assistant (aborted)")
		completed(t, w.Connect(w.token).Ask("c", "next"), "re: next")
		equal(t, "the next message", w.peer.Calls()[1].Text, "next")
	})
}

func TestAnA2AAgentThatRestartsInMidTaskGetsTheHistory(t *testing.T) {
	w := newA2AWorld(t, nil)
	client := w.hold()
	w.peer.Kill()
	w.peer.Start()
	equal(t, "the error", client.RestOfTurn("c").Code, "agent_outcome_unknown")

	client.Send("c", "next")
	contains(t, string(client.Next("agent:notice").Raw), "lost its session")
	completed(t, client.RestOfTurn("c"), "re: next")
	calls := w.peer.Calls()
	if len(calls) != 2 || !strings.Contains(calls[1].Text, "user:\n  hold") {
		t.Errorf("the agent got %+v", calls)
	}
}

func TestAFileOverTheA2ASDKsLimitArrivesByItsLink(t *testing.T) {
	w := newA2AWorld(t, nil)
	data := bytes.Repeat([]byte("0123456789"), 20_000)
	w.api.Post("/api/chat", withFiles("look", uploadFile(w.api, "digits.txt", "text/plain", string(data)))).OK()
	calls := w.peer.Calls()
	if len(calls) != 1 || len(calls[0].Files) != 1 || !bytes.Equal(calls[0].Files[0].Data, data) {
		t.Errorf("the file did not arrive whole in one call, of %d", len(calls))
	}
}
