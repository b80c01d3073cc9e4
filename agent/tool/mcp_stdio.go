package tool

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/agent/internal/child"
	"github.com/parley/parley/config"
)

// stdioTransport starts a server's process. The SDK's own ends the connection at the first line that is not a message.
type stdioTransport struct {
	entry        config.Tool
	messageBytes int
	logger       *slog.Logger
}

func (t stdioTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	server, err := child.Start(child.Options{Command: t.entry.Command, Dir: t.entry.Dir, Env: t.entry.Env, Stderr: t.logStderr})
	if err != nil {
		return nil, finalError{err}
	}
	p := &process{child: server}
	// Closing the session asks the child to leave. One that no longer reads blocks that, and is killed after the delay.
	p.unwatch = context.AfterFunc(ctx, func() { time.AfterFunc(3*child.ExitGrace, server.Kill) })
	output := stdoutReader{lines: newLineReader(server.Stdout, t.messageBytes), logger: t.logger}
	p.messageReader = messageReader{nextText: output.next, decode: output.messagesIn}
	return p, nil
}

func (t stdioTransport) logStderr(line string) {
	t.logger.Info("a tool server wrote to stderr", "event", "tool.stderr", "line", line)
}

// process is the mcp.Connection to a child.
type process struct {
	messageReader
	child   *child.Process
	unwatch func() bool
	writing sync.Mutex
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
	written, err := p.child.Stdin.Write(append(data, '\n'))
	openCallOf(ctx).setSent(written >= len(data))
	return err
}

// Close takes the steps that MCP prescribes: it closes stdin, then sends SIGTERM, and then kills.
func (p *process) Close() error {
	p.unwatch()
	return p.child.Stop()
}
