package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// tap stands between the SDK and one connection of a transport. It does what the SDK cannot:
//   - It keeps a call's result as it was sent. The SDK rounds large numbers, and refuses a whole result for one unknown kind of content.
//   - It trims other results to what the gateway uses.
//   - It gives a failure that names no request to the only open call.
//   - It reports a change of tools before it passes on the messages that follow, such as the result of the call that made the change.
type tap struct {
	mcp.Connection
	transport    mcp.Transport
	toolsChanged func()

	incoming chan received
	// ctx ends with Close.
	ctx    context.Context
	cancel context.CancelFunc

	mu   sync.Mutex
	open map[jsonrpc.ID]openRequest
}

type openRequest struct {
	method string
	// call is nil for other methods than tools/call.
	call *openCall
	// stop is that of the function that forgets the request when its context ends.
	stop func() bool
}

type received struct {
	message jsonrpc.Message
	err     error
}

// openCall travels in the context of a tools/call.
type openCall struct {
	// result has room for the one result.
	result chan json.RawMessage
	// abort ends the wait for it.
	abort context.CancelCauseFunc
	// sent says that the server may have got the call.
	sent atomic.Bool
}

// The keys under which a transport finds the *openCall and the jsonrpc.ID of the request that it sends.
type (
	openCallKey  struct{}
	requestIDKey struct{}
)

// openCallOf returns nil for any other message. The methods of nil do nothing.
func openCallOf(ctx context.Context) *openCall {
	call, _ := ctx.Value(openCallKey{}).(*openCall)
	return call
}

func (c *openCall) setSent(sent bool) {
	if c != nil {
		c.sent.Store(sent)
	}
}

func (c *openCall) fail(err error) {
	if c != nil {
		c.abort(err)
	}
}

// withOpenCall returns the context for a tools/call. The caller must abort the call once it is over.
func withOpenCall(ctx context.Context) (context.Context, *openCall) {
	ctx, abort := context.WithCancelCause(ctx)
	call := &openCall{result: make(chan json.RawMessage, 1), abort: abort}
	return context.WithValue(ctx, openCallKey{}, call), call
}

// Connect implements mcp.Transport.
func (t *tap) Connect(ctx context.Context) (mcp.Connection, error) {
	inner, err := t.transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	t.Connection = inner
	t.open = map[jsonrpc.ID]openRequest{}
	t.incoming = make(chan received)
	t.ctx, t.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for {
			message, err := inner.Read(t.ctx)
			t.deliver(message, err)
			if err != nil {
				return
			}
		}
	}()
	return t, nil
}

// deliver hands a message to Read.
func (t *tap) deliver(message jsonrpc.Message, err error) {
	select {
	case t.incoming <- received{message, err}:
	case <-t.ctx.Done():
	}
}

func (t *tap) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case next := <-t.incoming:
		t.inspect(next.message)
		return next.message, next.err
	case <-t.ctx.Done():
		return nil, io.EOF
	}
}

func (t *tap) inspect(message jsonrpc.Message) {
	switch m := message.(type) {
	case *jsonrpc.Request:
		if m.Method == "notifications/tools/list_changed" {
			t.toolsChanged()
		}
	case *jsonrpc.Response:
		if !m.ID.IsValid() {
			m.ID = t.onlyCall()
		}
		request, open := t.take(m.ID)
		if !open {
			return
		}
		request.stop()
		switch {
		case m.Error != nil:
			avoidSDKCodes(m.Error)
		case request.call != nil:
			request.call.result <- m.Result
			m.Result = json.RawMessage(`{"content":[]}`)
		default:
			m.Result, m.Error = trimResult(request.method, m.Result)
		}
	}
}

// avoidSDKCodes keeps the SDK from taking a server's error for its own, as it does for three codes that are free for servers to use.
func avoidSDKCodes(err error) {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code >= transportCode && refusal.Code <= closingCode {
		refusal.Code = jsonrpc.CodeInternalError
	}
}

// onlyCall returns an ID that is not valid unless exactly one call is open.
func (t *tap) onlyCall() (only jsonrpc.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for id, request := range t.open {
		if request.call == nil {
			continue
		}
		if only.IsValid() {
			return jsonrpc.ID{}
		}
		only = id
	}
	return only
}

// remember keeps a request until it is answered, or ctx ends.
func (t *tap) remember(ctx context.Context, request *jsonrpc.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := request.ID
	stop := context.AfterFunc(ctx, func() { t.take(id) })
	t.open[id] = openRequest{method: request.Method, call: openCallOf(ctx), stop: stop}
}

func (t *tap) take(id jsonrpc.ID) (request openRequest, open bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	request, open = t.open[id]
	delete(t.open, id)
	return request, open
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	request, isRequest := message.(*jsonrpc.Request)
	switch {
	case !isRequest || !request.IsCall():
		// The notice that a call is cancelled has that call's context.
		return t.Connection.Write(context.WithValue(ctx, openCallKey{}, nil), message)
	case request.Method == "subscriptions/listen":
		// Its answer never ends, so a proxy that buffers answers would hold up the start. Without it, lists are still renewed.
		go func() { _ = t.Connection.Write(ctx, message) }()
		return nil
	}
	t.remember(ctx, request)
	err := t.Connection.Write(context.WithValue(ctx, requestIDKey{}, request.ID), message)
	if call := openCallOf(ctx); err != nil && call != nil && !call.sent.Load() && !isFinal(err) {
		// The transport had failed before this call came.
		return fmt.Errorf("%w: %w", mcp.ErrConnectionClosed, err)
	}
	return err
}

func (t *tap) Close() error {
	defer t.cancel()
	return t.Connection.Close()
}

// closeIfOpen follows a failed handshake, after which the SDK does not always close the connection.
func (t *tap) closeIfOpen() {
	if t.Connection != nil {
		_ = t.Close() // The handshake's error says more.
	}
}
