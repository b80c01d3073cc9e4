package tool

import (
	"context"
	"encoding/json"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// tap stands between the SDK and one connection of a transport. It does two things that the SDK cannot:
//   - It keeps a call's result as it was sent. The SDK rounds large numbers, and refuses a whole result for one unknown kind of content.
//   - It reports a change of tools before it passes on the messages that follow, such as the result of the call that made the change.
type tap struct {
	mcp.Connection
	transport    mcp.Transport
	toolsChanged func()

	incoming chan received
	// ctx ends with Close.
	ctx    context.Context
	cancel context.CancelFunc
	// calls maps the ID of each open call to its *openCall.
	calls sync.Map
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
}

type openCallKey struct{}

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
		if call, open := t.calls.LoadAndDelete(m.ID); open && m.Error == nil {
			call.(*openCall).result <- m.Result
			m.Result = json.RawMessage(`{"content":[]}`)
		}
	}
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	request, isRequest := message.(*jsonrpc.Request)
	switch {
	case isRequest && request.Method == "tools/call":
		t.calls.Store(request.ID, ctx.Value(openCallKey{}))
		context.AfterFunc(ctx, func() { t.calls.Delete(request.ID) })
	case isRequest && request.Method == "subscriptions/listen":
		// Its answer never ends, so a proxy that buffers answers would hold up the start. Without it, lists are still renewed.
		go func() { _ = t.Connection.Write(ctx, message) }()
		return nil
	}
	return t.Connection.Write(ctx, message)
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
