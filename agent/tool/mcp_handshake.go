package tool

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/panics"
)

// initializeVersion is the latest version of MCP that begins with initialize. Later ones begin with server/discover.
const initializeVersion = "2025-11-25"

var clientInfo = &mcp.Implementation{Name: "parley", Version: "1"}

func (s *mcpServer) dial(conn *mcpConn) (*mcp.ClientSession, error) {
	// The session outlives this call, so the timeout ends the connection and not a context of its own.
	deadline := time.AfterFunc(s.timing.startTimeout, conn.end)
	client := mcp.NewClient(clientInfo, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		// It would send a call again.
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
	})
	client.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		h := &handshake{conn: conn, discoverWait: s.timing.discoverWait, next: next}
		return h.send
	})
	session, err := client.Connect(conn.ctx, s.transport(conn.ctx), nil)
	timedOut := !deadline.Stop()
	if err != nil && timedOut {
		return nil, fmt.Errorf("the server did not answer within %s", s.timing.startTimeout)
	}
	return session, err
}

// handshake copes with an older server that ignores server/discover. The SDK tries initialize only after a refusal.
//
// An unanswered server/discover is left open, for two reasons. Cancelling it sends a notification, which an older server
// may refuse in a way that ends the connection. And a newer server that was only slow to start answers it after all,
// and then refuses initialize.
type handshake struct {
	conn         *mcpConn
	discoverWait time.Duration
	next         mcp.MethodHandler
	// initialized is the server's answer, if initialize was sent before the SDK asked for that.
	initialized mcp.Result
}

func (h *handshake) send(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	switch {
	case method == "server/discover":
		return h.discover(ctx, method, req)
	case method == "initialize" && h.initialized != nil:
		return h.initialized, nil
	}
	result, err := h.next(ctx, method, req)
	if err != nil && method == "notifications/initialized" {
		// The SDK now closes the session, which would wait for the open request.
		h.conn.end()
	}
	return result, err
}

func (h *handshake) discover(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
	var result mcp.Result
	answered := make(chan error, 1)
	go func() {
		answered <- panics.Catch(func() (err error) {
			result, err = h.next(ctx, method, req)
			return err
		})
	}()
	select {
	case err := <-answered:
		return result, err
	case <-time.After(h.discoverWait):
	}

	initialized, err := h.next(h.conn.ctx, "initialize", &mcp.InitializeRequest{
		Session: req.GetSession().(*mcp.ClientSession),
		Params:  &mcp.InitializeParams{ProtocolVersion: initializeVersion, ClientInfo: clientInfo, Capabilities: &mcp.ClientCapabilities{}},
	})
	if err == nil {
		h.initialized = initialized
		return nil, errors.New("the server answered initialize instead")
	}
	err = <-answered
	return result, err
}
