// Package socketio is a Socket.IO 5 server (clients 3.x and 4.x) that knows
// nothing of chat. zishang520/socket.io provides namespaces, middleware and
// acknowledgements; the transport and the packet codec are ours, and no type of
// the library appears in this API.
//
// It guarantees that:
//   - a connection's events reach their handlers one at a time, in the order sent;
//   - emits and acknowledgements leave in the order made, across an upgrade too;
//   - emitting never blocks, and a client that falls too far behind is dropped;
//   - what is queued before Disconnect, Drop or Shutdown is sent before the close;
//   - a malformed, oversized or too deeply nested packet, a flood, or a panic in
//     a handler closes that connection and no other;
//   - only a namespace given to Handle can be joined, the root included;
//   - no HTTP request outlives its handler, and no payload is logged.
//
// There are no rooms, no broadcasts and no recovery of state after a reconnect.
package socketio

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/parley/parley/server/socketio/internal/engineio"
)

// Handshake is what is known of a client that asks to join a namespace.
type Handshake struct {
	Auth     json.RawMessage // always an object: {} if the client sent none
	Addr     string          // from Options.ClientAddr
	Captured any             // from Options.Capture
}

// AcceptFunc admits a client to a namespace, or refuses it. It may block
// briefly, which holds up that connection alone; ctx ends with the connection.
// A *Refusal reaches the client as connect_error {message, data: {code}}, and
// any other error is logged and sent as a refusal with the code "internal".
// A Handler that it returns is always opened and closed.
type AcceptFunc func(ctx context.Context, h Handshake) (Handler, error)

// Refusal is an error from an AcceptFunc that the client may see.
type Refusal struct{ Code, Message string }

// Error returns the code and the message.
func (r *Refusal) Error() string { return r.Code + ": " + r.Message }

// Handler serves one Socket. Its methods never overlap, and none is called from
// inside a Socket method, so a caller may hold its own locks while it emits.
//
// Nothing more is read from the connection while a method runs. They must return
// soon: Request and Confirm, called from one of them, would never be answered.
type Handler interface {
	// Open runs after the CONNECT reply is queued, and before any Event.
	Open(s *Socket)
	// Event may keep args. A binary attachment appears in them as a base64
	// string. ack is nil if the client passed no callback.
	Event(name string, args []json.RawMessage, ack Ack)
	// Close runs exactly once, last.
	Close()
}

// MemoryHolder is a Handler whose client's large packets count against a memory budget. Each method waits until bytes may be
// used. An error closes the connection, and the client reads its text. The two must not wait for each other's memory.
type MemoryHolder interface {
	// HoldForReading is asked before more than 64 KiB of a message is read.
	HoldForReading(ctx context.Context, bytes int) (release func(), err error)
	// HoldForAttachments is asked before a packet's binary attachments are gathered.
	HoldForAttachments(ctx context.Context, bytes int) (release func(), err error)
}

// Ack answers an event. It may be called later and from any goroutine; only the
// first call counts.
type Ack func(args ...any)

// Server is an http.Handler that ignores the URL path.
type Server struct {
	opts    Options
	engine  *engineio.Server
	library *library

	mu        sync.RWMutex
	acceptors map[string]AcceptFunc
}

// New returns a server with no namespaces.
func New(opts Options) *Server {
	opts = opts.withDefaults()
	s := &Server{opts: opts, library: newLibrary(), acceptors: map[string]AcceptFunc{}}
	s.engine = engineio.NewServer(engineio.Config{
		PingInterval:        opts.PingInterval,
		PingTimeout:         opts.PingTimeout,
		UpgradeTimeout:      opts.UpgradeTimeout,
		WriteTimeout:        opts.WriteTimeout,
		MaxPayload:          opts.MaxPayload,
		MaxUntrustedPayload: maxUnjoinedPayload,
		MaxSendQueue:        opts.MaxSendQueue,
		MaxPacketsPerSecond: opts.MaxPacketsPerSecond,
		MaxConnsPerAddr:     opts.MaxConnsPerAddr,
		ClientAddr:          opts.ClientAddr,
		Capture:             opts.Capture,
		Logger:              opts.Logger,
		Open:                func(session *engineio.Session) engineio.Handler { return newConn(s, session) },
	})
	return s
}

// Handle opens a namespace, such as "/chat", to the clients that accept admits.
func (s *Server) Handle(namespace string, accept AcceptFunc) {
	namespace = rootNamespace + strings.TrimPrefix(namespace, rootNamespace)
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, known := s.acceptors[namespace]; !known && namespace != rootNamespace {
		s.library.addNamespace(namespace)
	}
	s.acceptors[namespace] = accept
}

func (s *Server) acceptor(namespace string) AcceptFunc {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.acceptors[namespace]
}

// ServeHTTP checks the origin, and then serves a handshake, poll, post or upgrade.
// For a WebSocket it returns once the connection is taken over, not when that ends.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if s.checkOrigin(w, r) {
		s.engine.ServeHTTP(w, r)
	}
}

// Shutdown refuses new sessions, flushes every queue and closes the transports,
// so that clients reconnect by themselves. It returns once every Handler is
// closed; if ctx ends first, it cuts off what is left and returns ctx's error.
// Call it before the HTTP server stops listening, since a polling client needs
// further requests to fetch its queue.
func (s *Server) Shutdown(ctx context.Context) error {
	return s.engine.Shutdown(ctx)
}

// CheckJSON refuses what the server would refuse as an event's argument: JSON that is invalid, too deeply nested, or has too many values.
func (s *Server) CheckJSON(text []byte) error {
	d := decoder{maxDepth: s.opts.MaxDepth}
	if _, violation := d.scan(text, false); violation != nil {
		return errors.New(violation.Message)
	}
	return nil
}
