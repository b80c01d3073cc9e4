package e2e_test

import (
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/parley/parley/internal/testing/harness"
)

// limitFiles sets a limit on file size, which fails the gateway's writes as a full disk does, and needs no privilege.
func (w *world) limitFiles(bytes uint64) {
	must(w.t, unix.Prlimit(w.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}

func TestAFullDiskLosesNothingAndIsSurvived(t *testing.T) {
	w := newWorld(t)
	client := w.Connect(w.token)
	client.Send("c", "hold on")
	w.model.Await(1)
	w.limitFiles(0)
	w.release()
	w.AwaitOutput("could not store a reply")

	message := object{"conversationId": "c", "content": "hello", "clientMessageId": "m1"}
	client.Refused("message", message, "storage_unavailable")
	equal(t, "history", history(w.api, "c"), []string{"user: hold on"})

	w.limitFiles(unix.RLIM_INFINITY)
	completed(t, client.Turn("c"), "first second")
	equal(t, "the retry counts as a duplicate", client.Accepted("message", message).Duplicate, false)
	completed(t, client.Turn("c"), "re: hello")
	equal(t, "model calls", len(w.model.Requests()), 2)
}

func TestAFullDiskIsNotReady(t *testing.T) {
	w := newWorld(t)
	w.limitFiles(0)
	harness.Eventually(t, "/ready to fail with no message sent", func() bool { return !w.Ready() })
	contains(t, w.api.Get("/ready").Refused(503, "unavailable"), "cannot be written")
	w.api.Get("/health").OK()
	w.api.Post("/api/chat", object{"content": "hello"}).Refused(503, "storage_unavailable")
	contains(t, w.Run("ready").Fail(), "write its database")

	doctor := exec.Command("sh", "-c", `ulimit -f 0 && exec "$0" doctor`, harness.Binary(t))
	doctor.Dir, doctor.Env = w.Dir, w.Env
	onTheSameDisk := harness.Spawn(t, doctor)
	onTheSameDisk.Fail()
	contains(t, onTheSameDisk.Stdout(), "disk I/O error", "make room on the disk", "cannot reach or write its database")

	w.limitFiles(unix.RLIM_INFINITY)
	harness.Eventually(t, "/ready to recover", w.Ready)
	w.api.Post("/api/chat", object{"content": "hello"}).OK()
	equal(t, "what doctor finds wrong", doctorSays(t, w.Gateway, "failed"), map[string]string{})
	equal(t, "log lines about the outage", strings.Count(w.Logs(), "storage.unwritable"), 1)
	contains(t, w.Logs(), "storage.writable")
}
