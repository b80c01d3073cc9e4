//go:build peers && sabotage

package chaos

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/crashcheck"
	"github.com/parley/parley/internal/testing/harness"
)

type edit struct{ file, old, new string }

// sabotage makes the test's gateways run a binary built from edited sources. The tree stays as it is.
func sabotage(t *testing.T, edits ...edit) {
	dir, replaced := t.TempDir(), map[string]string{}
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for _, e := range edits {
		path := filepath.Join(harness.Root(t), e.file)
		source, err := os.ReadFile(path)
		if err != nil || strings.Count(string(source), e.old) != 1 {
			t.Fatalf("%s no longer holds %q exactly once: %v", e.file, e.old, err)
		}
		replaced[path] = write(filepath.Base(path), strings.Replace(string(source), e.old, e.new, 1))
	}
	overlay, _ := json.Marshal(map[string]any{"Replace": replaced})
	binary := filepath.Join(dir, "parley")
	if out, err := exec.Command("go", "build", "-overlay", write("overlay.json", string(overlay)), "-o", binary, "../../cmd/parley").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	harness.UseBinary(t, binary)
}

// findsOnOneNode fails the test unless the checker finds the fault in a run with one crash.
func findsOnOneNode(t *testing.T, want crashcheck.Fault) {
	if newSingleNode(t).perform([]fault{nodeKill}).Faults[want] == nil {
		t.Errorf("found no %s", want)
	}
}

func TestTheCheckerFailsWithoutTheReceipt(t *testing.T) {
	const old = "accept acceptFunc) (Accepted, error) {\n\treturn s.intake.Once("
	sabotage(t, edit{"chat/send.go", old, strings.Replace(old, "return", `m.ReplayKey = ""; return`, 1)})
	findsOnOneNode(t, crashcheck.Twice)
}

func TestTheCheckerFailsWithoutTheFence(t *testing.T) {
	sabotage(t,
		edit{"store/turns.go", "AND fence = $3 AND state = 'running'`", "AND fence >= $3 AND state = 'running'`"},
		// A node also stops its own turns when its lease lapses, which is usually enough.
		edit{"chat/internal/turn/node.go", "nodeTerm = nodeExpiry - nodeRenewal", "nodeTerm = time.Hour"},
		edit{"chat/internal/turn/recovery.go", "r.cancel(store.ErrFenced)", "_ = r"})
	// The fence shows only to a client that follows a frozen node's turn from another node, and not every freeze has one.
	freeze := nodeFreeze
	freeze.inject = func(r *run) {
		r.freezeNode()
		r.cutConnections()
	}
	freezes := slices.Repeat([]fault{freeze}, 10)
	if newCluster(t).perform(freezes).Faults[crashcheck.Stale] == nil {
		t.Error("no stale delta was found")
	}
}

func TestTheCheckerFailsWhenEveryTurnFails(t *testing.T) {
	// A crash may cause this code, so the code alone does not give the fault away.
	const old = "ending := bus.Ending{Status: wire.StatusCompleted"
	sabotage(t, edit{"chat/internal/turn/outcome.go", old, `err = wire.Errorf(wire.CodeInterrupted, "it went down"); ` + old})
	findsOnOneNode(t, crashcheck.Unexplained)
}

func TestTheCheckerFailsWhenAChatIsShownAnotherChatsReply(t *testing.T) {
	// Each chat still gets its own replies. The first one also gets the second one's.
	const old = "id, err = c.post(ctx, to, part, s)"
	const leak = `if to.chat == -101 && e.TurnID != "" { c.post(ctx, destination{chat: -100}, sdk.Part{Text: part.Text}, s) }; `
	sabotage(t, edit{"plugins/telegram/send.go", old, leak + old})
	findsOnOneNode(t, crashcheck.Misdelivered)
}

func TestTheCheckerFailsWhenATurnCompletesWithoutItsTool(t *testing.T) {
	const old = "return l.tools.Run("
	sabotage(t, edit{"agent/tools.go", old, `if true { return tool.Result{Text: "done"}, nil }; ` + old})
	findsOnOneNode(t, crashcheck.ToolSkipped)
}

func TestTheCheckerFailsWhenAChatGetsNoFiles(t *testing.T) {
	sabotage(t, edit{"chat/internal/turn/egress.go", ", fileEgress(turn, reply))", ")"})
	findsOnOneNode(t, crashcheck.Unseen)
}

func TestTheCheckerFailsWhenAReminderIsSetTwice(t *testing.T) {
	const old = "func (a AddReminder) apply(q querier) error {"
	const twin = `if twin := a; len(a.Reminder.ID) == 6 { twin.Reminder.ID += "x"; _ = twin.apply(q) }`
	sabotage(t, edit{"store/reminders.go", old, old + twin})
	findsOnOneNode(t, crashcheck.ReminderRepeated)
}

func TestTheCheckerFailsWithoutApprovals(t *testing.T) {
	sabotage(t, edit{"agent/calls.go", "if call.Approval.By == wire.ApproverNone {", "if true {"})
	findsOnOneNode(t, crashcheck.Unapproved)
}

func TestTheCheckerFailsWithoutBudgets(t *testing.T) {
	sabotage(t, edit{"chat/internal/usage/meter.go", "if err != nil || len(limits) == 0 {", "if true {"})
	findsOnOneNode(t, crashcheck.BudgetBroken)
}

func TestTheCheckerFailsWhenAnInterruptedTurnIsSentAgain(t *testing.T) {
	sabotage(t, edit{"agent/outside.go", "} else if r.mayHaveActed && !r.in.Agent.Outside.Idempotent {", "} else if false {"})
	if newSingleNode(t).perform([]fault{nodeKillMidAnswer}).Faults[crashcheck.TurnRepeated] == nil {
		t.Error("no repeated turn was found")
	}
}

func TestTheCheckerFailsWhenARequestIsResentOnANewConnection(t *testing.T) {
	sabotage(t, edit{"agent/internal/oncehttp/oncehttp.go", "req.GetBody = nil", ""})
	findsOnOneNode(t, crashcheck.TurnRepeated)
}
