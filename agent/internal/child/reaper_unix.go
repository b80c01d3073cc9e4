//go:build unix

package child

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A reaper is the gateway's own binary, run as the parent of a contained program. When the program ends, or the lifeline
// closes, it kills all that is left. Only a process that outlives the gateway can do that after a kill -9.
const (
	// reaperName is its first argument. The program's path and arguments follow.
	reaperName = "agent-reaper"
	lifelineFD = 3
	// sweepTime bounds the killing, since a process of another user cannot be killed.
	sweepTime = time.Second

	// These exit statuses are a shell's.
	statusCannotRun = 126
	statusSignalled = 128
)

// init takes over a reaper, so that any binary which can start one can also be one.
func init() {
	if len(os.Args) > 2 && os.Args[0] == reaperName {
		// Under the race detector, os.Exit would sleep for a second.
		syscall.Exit(reap(os.Args[1], os.Args[2:]))
	}
}

// reap returns the program's exit status.
func reap(path string, args []string) int {
	// These are meant for the program. They are caught and not ignored, because it would inherit the ignoring.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT)
	syscall.CloseOnExec(lifelineFD)
	adoptOrphans()
	program, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: programAttributes()})
	if err != nil {
		fmt.Fprintf(os.Stderr, "cannot run %s: %v\n", path, err)
		return statusCannotRun
	}
	// The gateway must see it when the program closes these.
	_ = os.Stdin.Close()
	_ = os.Stdout.Close()

	exited := make(chan int, 1)
	go collectChildren(program, exited)
	cut := make(chan struct{})
	go func() {
		defer close(cut)
		_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline")) // Only its end matters.
	}()
	select {
	case status := <-exited:
		sweep()
		return status
	case <-cut:
		sweep()
		return statusSignalled + int(syscall.SIGKILL)
	}
}

// collectChildren waits for every child, adopted ones too, so that none stays a zombie.
func collectChildren(program int, exited chan<- int) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, 0, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case pid == program && status.Signaled():
			exited <- statusSignalled + int(status.Signal())
			program = 0
		case pid == program:
			exited <- status.ExitStatus()
			program = 0
		}
	}
}

// sweep looks again after each round, since a process may have started another meanwhile.
func sweep() {
	for deadline := time.Now().Add(sweepTime); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		all, err := processes()
		if err != nil {
			_ = syscall.Kill(0, syscall.SIGKILL) // The whole group, and so the reaper too.
			return
		}
		left := family(all, os.Getpid())
		if len(left) == 0 {
			return
		}
		for _, pid := range left {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have gone.
		}
	}
}

type processEntry struct{ pid, parent, group int }

// family lists the members of the leader's process group, and all descendants of any of them, without the leader.
func family(all []processEntry, leader int) (pids []int) {
	children := map[int][]int{}
	for _, p := range all {
		switch {
		case p.pid == leader:
		case p.group == leader || p.parent == leader:
			pids = append(pids, p.pid)
		default:
			children[p.parent] = append(children[p.parent], p.pid)
		}
	}
	for i := 0; i < len(pids); i++ {
		pids = append(pids, children[pids[i]]...)
	}
	return pids
}
