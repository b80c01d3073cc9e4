//go:build peers

package e2e_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/agentpeer"
	"github.com/parley/parley/internal/testing/harness"
)

// acpWorld is a gateway whose only agent is the ACP peer.
type acpWorld struct {
	*harness.Gateway
	peer   *agentpeer.Peer
	token  string
	client *harness.Client
}

// newACPWorld lets edit change the agent's entry.
func newACPWorld(t *testing.T, edit func(entry string) string, env ...string) *acpWorld {
	t.Parallel()
	peer := agentpeer.Start(t, "acp", func(_ agentpeer.Call, reply *agentpeer.Reply) { reply.Text("done") }, env...)
	w := &acpWorld{Gateway: harness.New(t, edit(peer.Config("coder")), `log.level = "debug"`), peer: peer}
	w.token = w.AddUser(ada)
	w.Start()
	w.client = w.Connect(w.token)
	return w
}

func withACPKeys(keys string) func(string) string {
	return func(entry string) string { return entry + keys }
}

// ask returns what reached the agent.
func (w *acpWorld) ask(t *testing.T, conversation, text string) agentpeer.Call {
	t.Helper()
	turn := w.client.Ask(conversation, text)
	equal(t, "the reply to "+text, turn.Text+turn.Code, "done")
	calls := w.peer.Calls()
	return calls[len(calls)-1]
}

func (w *acpWorld) execute(conversation, command, args string) harness.Event {
	w.client.Emit("command:execute", object{"conversationId": conversation, "command": command, "args": args})
	return w.client.Next("command:result")
}

func TestACPCommandsAndModelsAreOffered(t *testing.T) {
	w := newACPWorld(t, withACPKeys(""))
	equal(t, "the default model", w.ask(t, "c", "hello").Model, "small")
	contains(t, w.execute("c", "help", "").Message, "/review [what to review]")

	equal(t, "/model", w.execute("c", "model", "acp/large").Success, true)
	command := w.ask(t, "c", "/review main")
	equal(t, "the command and its model", []string{command.Text, command.Model}, []string{"/review main", "large"})

	equal(t, "/model", w.execute("c", "model", "acp/coder").Success, true)
	equal(t, "the default model again", w.ask(t, "c", "hello").Model, "small")
}

func TestACPSessionsOutliveTheirProcesses(t *testing.T) {
	w := newACPWorld(t, withACPKeys("max_processes = 1\ncontext = false"), "SESSIONS="+t.TempDir())
	first := w.ask(t, "a", "a private word")
	other := w.ask(t, "b", "another")
	equal(t, "the other conversation's session is the same, and its history", []any{other.Session == first.Session, len(other.History)}, []any{false, 0})

	again := w.ask(t, "a", "again")
	equal(t, "the session, its history and the prompt", []any{again.Session, again.History, again.Text}, []any{first.Session, []string{"a private word", "done"}, "again"})
	equal(t, "a message is in the log", strings.Contains(w.Logs(), "a private word"), false)
}

func TestACPAgentThatCannotLoadIsGivenTheHistory(t *testing.T) {
	w := newACPWorld(t, withACPKeys(""))
	first := w.ask(t, "c", "remember the heron")
	w.Restart()
	w.client = w.Connect(w.token)
	again := w.ask(t, "c", "which bird?")
	equal(t, "the session is the same", again.Session == first.Session, false)
	contains(t, again.Text, "remember the heron", "which bird?")
	contains(t, string(w.API(w.token).Get("/api/conversations/c/messages").OK().Body), "had lost its session")
	equal(t, "the next prompt", w.ask(t, "c", "thanks").Text, "thanks")
}

func TestACPAgentLeavesNothingBehindAKilledGateway(t *testing.T) {
	// The wrapper and a command of its own ignore stdin and SIGTERM. Each holds the pipe open for as long as it lives.
	pipe := filepath.Join(t.TempDir(), "alive")
	must(t, syscall.Mkfifo(pipe, 0o600))
	alive, err := os.OpenFile(pipe, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	must(t, err)
	defer alive.Close()
	wrapper := fmt.Sprintf(`["sh", "-c", 'exec 9>%s; trap "" TERM; sleep 60 & node "$0"; sleep 60',`, pipe)
	w := newACPWorld(t, func(entry string) string { return strings.Replace(entry, `["node",`, wrapper, 1) })
	w.ask(t, "c", "hello")

	w.Kill()
	must(t, alive.SetReadDeadline(time.Now().Add(harness.Patience)))
	_, err = io.ReadAll(alive)
	must(t, err)
}
