// Package child runs a program that speaks over its stdin and stdout, such as an MCP server or an ACP agent.
//
// Guarantees:
//   - The program gets only a few harmless variables of the gateway's environment.
//   - Stop and Kill end it in bounded time, whatever it ignores.
//   - All that it wrote to stdout can be read after it has ended.
//   - With Options.Contained, what it started ends with it, and it ends with the gateway. Each system's startContained says what can escape.
package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

const (
	// ExitGrace is how long a program gets after its stdin closes, and again after SIGTERM.
	ExitGrace = time.Second
	// pipeGrace is how long a program's own children may keep its stderr open after it has exited.
	pipeGrace = 200 * time.Millisecond
)

// Options describe a program to run.
type Options struct {
	Command []string
	Dir     string
	// Env is added to the inherited variables.
	Env map[string]string
	// Stderr is given whole lines, one at a time, so that the log's redaction sees whole secrets.
	Stderr func(line string)
	// Contained leaves no orphans.
	Contained bool
}

// Process is a program that was started. Its user must call Stop in the end. It is safe for concurrent use.
type Process struct {
	Stdin  io.Writer
	Stdout io.Reader

	pipes   pipes
	signals signals
	exited  chan struct{}
	// err is set before exited closes.
	err  error
	stop func()
}

// signals reach a program, or all that it started. They do nothing once it has gone.
type signals interface {
	terminate()
	kill()
	// release follows the program's exit.
	release()
}

// Start does not wait for the program to be ready. A missing program or folder is an error that wraps ErrNoProgram or ErrNoDir.
func Start(o Options) (*Process, error) {
	cmd, err := command(o)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := newPipes()
	if err != nil {
		return nil, err
	}
	defer theirs.close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs.stdin, theirs.stdout, theirs.stderr
	start := startAlone
	if o.Contained {
		start = startContained
	}
	signals, err := start(cmd)
	if err != nil {
		ours.close()
		return nil, err
	}
	p := &Process{Stdin: ours.stdin, Stdout: ours.stdout, pipes: ours, signals: signals, exited: make(chan struct{})}
	p.stop = sync.OnceFunc(p.askThenKill)
	go p.wait(cmd, o.Stderr)
	return p, nil
}

func (p *Process) wait(cmd *exec.Cmd, stderr func(string)) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		readLines(p.pipes.stderr, stderr)
	}()
	p.err = cmd.Wait()
	p.signals.release()
	select {
	case <-drained:
	case <-time.After(pipeGrace):
	}
	close(p.exited)
}

// Exited is closed once the program has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Wait returns how the program ended: nil for a status of 0, or else an *exec.ExitError.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}

// Stop closes the program's stdin, then sends SIGTERM, and then kills it. It closes Stdout, and returns what Wait does.
func (p *Process) Stop() error {
	p.stop()
	return p.Wait()
}

func (p *Process) askThenKill() {
	defer p.pipes.close()
	_ = p.pipes.stdin.Close() // The signals follow anyway.
	for _, signal := range []func(){p.signals.terminate, p.signals.kill} {
		select {
		case <-p.exited:
			return
		case <-time.After(ExitGrace):
			signal()
		}
	}
	<-p.exited
}

// Kill ends the program without asking, and does not wait.
func (p *Process) Kill() { p.signals.kill() }

// pipes are one side's ends. Those of os/exec would be closed by Wait, with output still unread.
type pipes struct{ stdin, stdout, stderr *os.File }

func newPipes() (ours, theirs pipes, err error) {
	var errs [3]error
	theirs.stdin, ours.stdin, errs[0] = os.Pipe()
	ours.stdout, theirs.stdout, errs[1] = os.Pipe()
	ours.stderr, theirs.stderr, errs[2] = os.Pipe()
	if err = errors.Join(errs[:]...); err != nil {
		ours.close()
		theirs.close()
	}
	return ours, theirs, err
}

func (p pipes) close() {
	for _, file := range []*os.File{p.stdin, p.stdout, p.stderr} {
		_ = file.Close() // It may be nil, or closed already.
	}
}
