package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	// initializeVersion is the latest version of MCP that begins with initialize. Later ones begin with server/discover.
	initializeVersion = "2025-11-25"
	firstVersion      = "2024-11-05"
	listenWait        = 500 * time.Millisecond
)

var clientInfo = &mcp.Implementation{Name: "parley", Version: "1"}

// handshake is a way to begin a session.
type handshake struct {
	// version is what initialize asks for. Without one, the session begins with server/discover.
	version string
	// overEvents chooses HTTP+SSE, the transport of the first version.
	overEvents bool
}

func (s *mcpServer) dial(conn *mcpConn) (*mcp.ClientSession, error) {
	// The session outlives this call, so the timeout ends the connection and not a context of its own.
	deadline := time.AfterFunc(s.timing.startTimeout, conn.end)
	session, err := s.tryHandshakes(conn.ctx)
	timedOut := !deadline.Stop()
	if err != nil && timedOut {
		return nil, fmt.Errorf("the server did not answer within %s", s.timing.startTimeout)
	}
	return session, err
}

// tryHandshakes begins with initialize, since older servers exit on server/discover or stop answering, while one that has
// dropped initialize refuses it properly. If no handshake works, the error is that of the first, unless a later one is final.
func (s *mcpServer) tryHandshakes(ctx context.Context) (*mcp.ClientSession, error) {
	session, firstErr := s.open(ctx, handshake{version: initializeVersion})
	if firstErr == nil || isFinal(firstErr) {
		return session, firstErr
	}
	var others []handshake
	if version := olderVersion(firstErr); version != "" {
		others = append(others, handshake{version: version})
	}
	others = append(others, handshake{})
	if s.cfg.URL != "" {
		others = append(others, handshake{version: initializeVersion, overEvents: true})
	}
	for _, h := range others {
		if ctx.Err() != nil {
			break
		}
		if session, err := s.open(ctx, h); err == nil || isFinal(err) {
			return session, err
		}
	}
	return nil, firstErr
}

// olderVersion is for a server that has refused initialize, where most would have answered with a version of their own.
// It is the latest that the refusal lists, or else the first of all. It is empty if no version can help.
func olderVersion(err error) string {
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	if !refused || refusal.Code == transportCode || refusal.Code == jsonrpc.CodeMethodNotFound {
		return ""
	}
	listed := gjson.GetBytes(refusal.Data, "supported").Array()
	if len(listed) == 0 {
		return firstVersion
	}
	for _, version := range mcp.SupportedProtocolVersions() {
		if version < initializeVersion && slices.ContainsFunc(listed, func(l gjson.Result) bool { return l.Str == version }) {
			return version
		}
	}
	return ""
}

// finalError is a failure that no other handshake can mend.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

func isFinal(err error) bool {
	_, final := errors.AsType[finalError](err)
	return final
}

// open starts the server or dials it, and begins a session in one way.
func (s *mcpServer) open(ctx context.Context, h handshake) (*mcp.ClientSession, error) {
	var transport mcp.Transport
	web := &httpTransport{server: s, overEvents: h.overEvents}
	switch {
	case s.cfg.URL == "":
		transport = stdioTransport{entry: s.cfg, messageBytes: s.messageBytes, logger: s.logger}
	case h.overEvents:
		transport = eventStreamTransport{web}
	default:
		// The size is checked in httpTransport, where too large a result fails only its own call.
		transport = &mcp.StreamableClientTransport{Endpoint: s.cfg.URL, HTTPClient: web.client(), DisableStandaloneSSE: true, MaxEventSize: 2 * s.messageBytes}
	}
	tapped := &tap{transport: transport, toolsChanged: s.announceChange}
	session, err := s.newClient(web).Connect(ctx, tapped, &mcp.ClientSessionOptions{ProtocolVersion: h.version})
	if err != nil {
		tapped.closeIfOpen()
		return nil, err
	}
	version := session.InitializeResult().ProtocolVersion
	web.version.Store(&version)
	web.established.Store(true)
	// In later versions the SDK subscribes to changes itself.
	if s.cfg.URL != "" && !h.overEvents && version <= initializeVersion && (session.ID() != "" || announcesChanges(session)) {
		opened := make(chan struct{})
		s.conns.Go(func() { web.listen(ctx, tapped, sync.OnceFunc(func() { close(opened) })) })
		// A change before the stream is open would be missed. But some servers send no headers until they have an event.
		_ = awaitUntil(ctx, opened, time.Now().Add(listenWait))
	}
	return session, nil
}

func (s *mcpServer) newClient(web *httpTransport) *mcp.Client {
	client := mcp.NewClient(clientInfo, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		// It would send a call again.
		MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true},
		// The tap has seen the notification by now. This comes after the SDK has dropped its own copy of the list.
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { s.announceChange() },
		Logger:                 s.logger.With("event", "tool.protocol"),
	})
	client.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, req)
			if initialized, ok := result.(*mcp.InitializeResult); ok && slices.Contains(mcp.SupportedProtocolVersions(), initialized.ProtocolVersion) {
				web.version.Store(&initialized.ProtocolVersion)
			}
			return result, err
		}
	})
	return client
}

func announcesChanges(session *mcp.ClientSession) bool {
	capabilities := session.InitializeResult().Capabilities
	return capabilities != nil && capabilities.Tools != nil && capabilities.Tools.ListChanged
}
