package acp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/child"
	"github.com/parley/parley/agent/internal/large"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/panics"
	"github.com/parley/parley/internal/ratelimit"
)

const stderrLinesPerMinute = 200

// listener is told what an agent sends of its own accord.
type listener interface {
	// update holds up the reading of the agent's output until it returns.
	update(params json.RawMessage)
	// skipped is told of a message that could not be read, with a notice for the sender.
	skipped(notice string)
	// alive is called while a message waits for memory.
	alive()
	// requestPermission runs on a goroutine of its own.
	requestPermission(ctx context.Context, params json.RawMessage) sdk.RequestPermissionOutcome
}

// connection is an agent's process, and the JSON-RPC spoken with it. It has one request of the gateway's open at a time.
type connection struct {
	process  *child.Process
	rpc      *sdk.Connection
	listener listener
	logger   *slog.Logger
	// lineBytes bounds a message from the agent.
	lineBytes int
	// claim counts the line that is being read, and stopWaiting ends its wait for memory.
	claim       *large.Claim
	stopWaiting context.CancelFunc

	// ending is set once the process is of no more use.
	ending atomic.Bool
	// gone is closed once it has exited, and its output is read. By then, cause says why.
	gone chan struct{}
	// private is set once the agent has seen messages, which its stderr may quote.
	private atomic.Bool
	rates   *ratelimit.Limiter
	// received counts the bytes since the last request began, and openRequests the agent's that have no answer yet.
	received, openRequests atomic.Int64

	mu    sync.Mutex
	call  *call
	cause *outside.Error
}

// call is a request to the agent.
type call struct {
	// id is guarded by the connection's lock.
	id             string
	sent, answered atomic.Bool
	// written is closed once sent is known.
	written chan struct{}
	// done is closed once result or err is set. The error is the agent's *sdk.RequestError, or the connection's *outside.Error.
	done   chan struct{}
	result json.RawMessage
	err    error
}

func connect(options outside.Options, places *large.Places, listener listener) (*connection, error) {
	c := &connection{listener: listener, logger: options.Logger, lineBytes: options.EventBytes(), gone: make(chan struct{}), rates: ratelimit.New()}
	var err error
	c.process, err = child.Start(child.Options{Command: options.Command, Dir: options.Dir, Env: options.Env, Stderr: c.logStderr, Contained: true})
	if err != nil {
		return nil, startError(err)
	}
	fromAgent, toSDK := io.Pipe()
	c.rpc = sdk.NewConnection(c.handle, (*input)(c), fromAgent)
	// The SDK's log quotes messages.
	c.rpc.SetLogger(slog.New(slog.DiscardHandler))
	c.claim = places.Claim(listener.alive)
	ctx, stopWaiting := context.WithCancel(context.Background())
	c.stopWaiting = stopWaiting
	go c.run(ctx, toSDK)
	return c, nil
}

// run reads the agent's output, and then sees its process out.
func (c *connection) run(ctx context.Context, toSDK io.WriteCloser) {
	// A process that has escaped may keep the output open after the agent has ended.
	go func() {
		<-c.process.Exited()
		c.ending.Store(true)
		select {
		case <-c.gone:
		case <-time.After(2 * child.ExitGrace):
			c.end()
		}
	}()
	if err := panics.Catch(func() error { return c.read(ctx, toSDK) }); err != nil {
		c.kill(asFault(err))
	}
	c.ending.Store(true)
	status := c.process.Stop()
	c.setCause(exitError(status))
	c.logger.Info("an agent's process ended", "event", "agent.process", "cause", c.failure().Error())
	_ = toSDK.Close() // A pipe's Close does not fail.
	close(c.gone)
}

// end asks the process to leave, and does not wait.
func (c *connection) end() {
	c.ending.Store(true)
	c.stopWaiting()
	go func() { _ = c.process.Stop() }() // run reports how it ended.
}

// kill ends the process at once. An open call fails with the cause.
func (c *connection) kill(cause *outside.Error) {
	c.ending.Store(true)
	c.setCause(cause)
	c.stopWaiting()
	c.process.Kill()
}

func (c *connection) isEnding() bool { return c.ending.Load() }

func (c *connection) setCause(cause *outside.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cause == nil {
		c.cause = cause
	}
}

func (c *connection) failure() *outside.Error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.cause
}

// begin sends a request, and does not wait, since a write blocks if the agent does not read.
// If the agent answers, then runs before anything that the agent sent later is read. Its result is nil after an error.
func (c *connection) begin(method string, params any, then func(result json.RawMessage)) *call {
	call := &call{written: make(chan struct{}), done: make(chan struct{})}
	c.mu.Lock()
	c.call = call
	c.mu.Unlock()
	c.received.Store(0)
	go func() {
		defer close(call.done)
		call.err = panics.Catch(func() (err error) {
			call.result, err = sdk.SendRequest[json.RawMessage](c.rpc, context.Background(), method, params)
			if call.answered.Load() {
				then(call.result)
				return err
			}
			c.end()
			<-c.gone
			return c.failure()
		})
	}()
	return call
}

// notify blocks while the agent does not read.
func (c *connection) notify(method string, params any) {
	_ = c.rpc.SendNotification(context.Background(), method, params) // The process has gone, which its open call will say.
}

// handle answers the agent's requests. Those for files and terminals are refused like any unknown one.
func (c *connection) handle(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var response sdk.RequestPermissionResponse
	err := panics.Catch(func() error {
		response.Outcome = c.listener.requestPermission(ctx, params)
		return nil
	})
	if err != nil {
		c.kill(asFault(err))
		return nil, sdk.NewInternalError(nil)
	}
	return response, nil
}

// input is the agent's stdin. It notes what the SDK does not tell: a request's ID, and whether all of it was written.
type input connection

// Write takes one whole message.
func (in *input) Write(message []byte) (int, error) {
	id := gjson.GetBytes(message, "id").Raw
	if !gjson.GetBytes(message, "method").Exists() {
		in.openRequests.Add(-1)
		return in.process.Stdin.Write(message)
	}
	if id == "" {
		return in.process.Stdin.Write(message)
	}
	in.mu.Lock()
	call := in.call
	call.id = id
	in.mu.Unlock()
	written, err := in.process.Stdin.Write(message)
	// An agent may take a last line that lacks its ending.
	call.sent.Store(written >= len(message)-1)
	close(call.written)
	return written, err
}

func (c *connection) logStderr(line string) {
	switch {
	case c.private.Load():
	case c.rates.Allow("stderr", stderrLinesPerMinute):
		c.logger.Info("an agent wrote to stderr", "event", "agent.stderr", "line", line)
	case c.rates.Allow("stderr notice", 1):
		c.logger.Warn("an agent writes too much to stderr, and some of it is dropped", "event", "agent.stderr", "linesPerMinute", stderrLinesPerMinute)
	}
}

// asFault takes any other error for a bug of the gateway's.
func asFault(err error) *outside.Error {
	if fault, ok := errors.AsType[*outside.Error](err); ok {
		return fault
	}
	return &outside.Error{Fault: outside.Lost, Cause: "the gateway could not handle what it sent", Err: err}
}
