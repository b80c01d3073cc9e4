package tool

import (
	"context"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/config"
)

const (
	// exitGrace is how long a child gets after its stdin closes, and again after SIGTERM.
	exitGrace  = time.Second
	maxLogLine = 16 << 10
)

// inheritedVariables are those that MCP's TypeScript and Python SDKs pass on, and that servers therefore count on.
func inheritedVariables(goos string) []string {
	if goos == "windows" {
		return []string{"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT", "PROCESSOR_ARCHITECTURE",
			"PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE"}
	}
	return []string{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}
}

// environment is never nil, which would pass on all of the gateway's. Of two values for one name, the later counts.
func environment(entry config.Tool) []string {
	env := []string{}
	for _, name := range inheritedVariables(runtime.GOOS) {
		// A value that starts with "()" is a shell's function.
		if text, set := os.LookupEnv(name); set && !strings.HasPrefix(text, "()") {
			env = append(env, name+"="+text)
		}
	}
	for name, text := range entry.Env {
		env = append(env, name+"="+text)
	}
	return env
}

// stdioTransport starts a server's process. The SDK's own ends the connection at the first line that is not a message.
type stdioTransport struct {
	entry        config.Tool
	messageBytes int
	logger       *slog.Logger
}

func (t stdioTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	cmd := exec.CommandContext(ctx, t.entry.Command[0], t.entry.Command[1:]...)
	// Closing the session asks the child to leave. One that no longer reads blocks that, and is killed after the delay.
	cmd.Cancel = nil
	cmd.WaitDelay = 3 * exitGrace
	cmd.Dir = t.entry.Dir
	cmd.Env = environment(t.entry)
	cmd.Stderr = &stderrLog{logger: t.logger}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, finalError{err}
	}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, finalError{err}
	}
	if err := cmd.Start(); err != nil {
		return nil, finalError{err}
	}
	p := &process{cmd: cmd, stdin: stdin}
	output := stdoutReader{lines: newLineReader(stdout, t.messageBytes), logger: t.logger}
	p.messageReader = messageReader{nextText: output.next, decode: output.messagesIn}
	p.stop = sync.OnceValue(p.terminate)
	return p, nil
}

// process is the mcp.Connection to a child.
type process struct {
	messageReader
	cmd  *exec.Cmd
	stop func() error

	writing sync.Mutex
	stdin   io.WriteCloser
}

func (*process) SessionID() string { return "" }

func (p *process) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	p.writing.Lock()
	defer p.writing.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	written, err := p.stdin.Write(append(data, '\n'))
	openCallOf(ctx).setSent(written >= len(data))
	return err
}

func (p *process) Close() error { return p.stop() }

// terminate takes the steps that MCP prescribes: it closes stdin, then sends SIGTERM, and then kills.
func (p *process) terminate() error {
	_ = p.stdin.Close() // The signals follow anyway.
	// Each fails only if the child has gone, or on Windows, which has no SIGTERM.
	term := time.AfterFunc(exitGrace, func() { _ = p.cmd.Process.Signal(syscall.SIGTERM) })
	defer term.Stop()
	kill := time.AfterFunc(2*exitGrace, func() { _ = p.cmd.Process.Kill() })
	defer kill.Stop()
	return p.cmd.Wait()
}

// stderrLog logs whole lines, so that the log's redaction sees whole secrets.
type stderrLog struct {
	logger *slog.Logger
	line   []byte
}

func (w *stderrLog) Write(text []byte) (int, error) {
	for _, b := range text {
		switch {
		case b == '\n':
			w.logger.Info("a tool server wrote to stderr", "event", "tool.stderr", "line", strings.TrimSpace(string(w.line)))
			w.line = w.line[:0]
		case len(w.line) < maxLogLine:
			w.line = append(w.line, b)
		}
	}
	return len(text), nil
}
