//go:build unix

package child

import (
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// group signals a reaper's process group, which the program is in.
type group struct {
	// lifeline is a pipe to the reaper. It closes when the gateway dies, too.
	lifeline *os.File

	mu sync.Mutex
	// id is 0 once the group has ended, since the system may then give the number to another.
	id int
}

// startContained runs the program under a reaper. If the reaper itself is killed, what has left its process group escapes.
// On systems other than Linux, so does a process that has left the group and has lost its parent.
func startContained(cmd *exec.Cmd) (signals, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Args = append([]string{reaperName, cmd.Path}, cmd.Args...)
	cmd.Path = self
	cmd.ExtraFiles = []*os.File{theirs}
	// A group of its own also keeps the terminal's Ctrl-C from the program, whose turn may still finish then.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		_ = ours.Close() // Nothing was written.
		return nil, err
	}
	return &group{lifeline: ours, id: cmd.Process.Pid}, nil
}

func executable() (string, error) {
	if runtime.GOOS == "linux" {
		// This is still the running program after an upgrade has replaced its file.
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

func (g *group) signal(signal syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.id != 0 {
		_ = syscall.Kill(-g.id, signal) // The group may be empty.
	}
}

func (g *group) terminate() { g.signal(syscall.SIGTERM) }

// kill leaves the work to the reaper, which can find more than the group. The timer is for a reaper that is stuck.
func (g *group) kill() {
	_ = g.lifeline.Close() // It may be closed already.
	g.signal(syscall.SIGCONT)
	time.AfterFunc(2*sweepTime, func() { g.signal(syscall.SIGKILL) })
}

func (g *group) release() {
	_ = g.lifeline.Close() // It may be closed already.
	g.signal(syscall.SIGKILL)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.id = 0
}
