package socketio

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/parley/parley/server/socketio/internal/engineio"
)

const (
	// maxRefusals stops one connection from trying credentials without end.
	maxRefusals = 16
	// maxUnjoinedPayload keeps clients that are not signed in from making us buffer megabytes each.
	maxUnjoinedPayload = 64 << 10
)

var violationNotJoined = engineio.Malformed("the namespace is not joined")

// conn is the Socket.IO side of one Engine.IO session. The session serialises
// its calls, so its fields need no lock.
type conn struct {
	server  *Server
	session *engineio.Session
	decoder decoder
	client  *libraryClient // nil until the first CONNECT
	sockets []*Socket

	unjoined *time.Timer // runs while the connection is in no namespace
	refusals int
	hasLeft  bool // some namespace was joined and left

	memory MemoryHolder // nil unless a handler is one
	// releaseAttachments is set while memory is held for a packet's attachments.
	releaseAttachments func()
}

func newConn(server *Server, session *engineio.Session) *conn {
	return &conn{
		server:   server,
		session:  session,
		decoder:  decoder{maxPayload: server.opts.MaxPayload, maxDepth: server.opts.MaxDepth},
		unjoined: time.AfterFunc(server.opts.ConnectTimeout, session.Close),
	}
}

// Message decodes one message and, once its packet is complete, dispatches it.
func (c *conn) Message(data []byte, binary bool) *engineio.Violation {
	p, violation := c.decoder.decode(data, binary)
	if c.decoder.partial != nil && len(c.sockets) == 0 && !c.hasLeft {
		return violationNotJoined // before any attachment is buffered
	}
	if violation != nil {
		return violation
	}
	if p == nil {
		return c.holdForAttachments()
	}
	defer c.releaseMemory()
	s := c.socket(p.namespace)
	switch {
	case p.kind == typeConnect && s == nil:
		return c.join(p)
	case p.kind == typeConnect:
		return engineio.Malformed("the namespace is already joined")
	case s == nil && (c.hasLeft || p.kind == typeDisconnect):
		// It crossed our DISCONNECT or our refusal on the wire.
	case s == nil:
		return violationNotJoined
	case p.kind == typeEvent:
		if reply, ok := c.client.event(p); ok {
			s.handler.Event(p.event, p.args, s.ack(reply))
		}
	case p.kind == typeAck:
		s.peer.resolveAck(*p.id, p.args)
	case p.kind == typeDisconnect:
		c.leave(s)
	}
	return nil
}

func (c *conn) holdForAttachments() *engineio.Violation {
	if c.memory == nil || c.releaseAttachments != nil {
		return nil
	}
	release, err := c.memory.HoldForAttachments(c.session.Context(), c.server.opts.MaxPayload)
	if err != nil {
		return engineio.NoMemory(err)
	}
	c.releaseAttachments = release
	return nil
}

func (c *conn) releaseMemory() {
	if c.releaseAttachments != nil {
		c.releaseAttachments()
		c.releaseAttachments = nil
	}
}

// socket finds the live socket of a namespace.
func (c *conn) socket(namespace string) *Socket {
	for _, s := range c.sockets {
		if s.namespace != namespace {
			continue
		}
		if s.ctx.Err() == nil {
			return s
		}
		c.leave(s) // disconnected a moment ago; the client may be joining again
		break
	}
	return nil
}

func (c *conn) join(p *packet) *engineio.Violation {
	if c.client == nil {
		c.client = c.server.library.newClient(c)
	}
	var handler Handler
	peer := c.client.connect(p.namespace, func() (refusal *Refusal) {
		handler, refusal = c.accept(p.namespace, p.auth)
		return refusal
	})
	if peer == nil {
		c.refusals++
		if c.refusals > maxRefusals {
			violation := tooMany(maxRefusals, "refused attempts to join")
			violation.Limit = LimitRate
			return violation
		}
		return nil
	}
	c.unjoined.Stop()
	s := newSocket(c, peer, handler)
	c.sockets = append(c.sockets, s)
	handler.Open(s)
	return nil
}

func (c *conn) accept(namespace string, auth json.RawMessage) (Handler, *Refusal) {
	accept := c.server.acceptor(namespace)
	if accept == nil {
		return nil, &Refusal{Message: "Invalid namespace"} // as the library words it
	}
	ctx := c.session.Context()
	handler, err := accept(ctx, Handshake{Auth: auth, Addr: c.session.Addr(), Captured: c.session.Captured()})
	if err == nil {
		if memory, holds := handler.(MemoryHolder); holds {
			c.memory = memory
			c.session.ChargeTo(memory.HoldForReading)
		}
		c.session.Trust()
		return handler, nil
	}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return nil, refusal
	}
	if ctx.Err() == nil {
		c.server.opts.Logger.Error("could not decide on a connection", "namespace", namespace, "error", err)
	}
	return nil, &Refusal{Code: "internal", Message: "internal error"}
}

// leave ends a socket, unless that is done already.
func (c *conn) leave(s *Socket) {
	i := slices.Index(c.sockets, s)
	if i < 0 {
		return
	}
	c.sockets = slices.Delete(c.sockets, i, i+1)
	c.hasLeft = true
	if len(c.sockets) == 0 {
		c.unjoined.Reset(c.server.opts.ConnectTimeout)
	}
	s.end()
	s.peer.remove()
	c.session.Guard(s.handler.Close)
}

// finishDisconnect finishes a disconnect by the server.
func (c *conn) finishDisconnect(s *Socket) {
	c.leave(s)
	if len(c.sockets) == 0 {
		c.session.Close()
	}
}

// OnViolation emits Options.OnLimit's event on each of the connection's sockets.
func (c *conn) OnViolation(violation *engineio.Violation) {
	if c.server.opts.OnLimit == nil || len(c.sockets) == 0 {
		return
	}
	if event, payload := c.server.opts.OnLimit(violation.Limit, violation.Message); event != "" {
		for _, s := range c.sockets {
			_ = s.Emit(event, payload) // the connection closes either way
		}
	}
}

// Closed ends every socket of the connection, and closes its handler.
func (c *conn) Closed() {
	for len(c.sockets) > 0 {
		c.leave(c.sockets[0])
	}
	c.unjoined.Stop()
	c.releaseMemory()
	if c.client != nil {
		c.client.close()
	}
}

func (c *conn) send(kind byte, namespace string, id *uint64, b body) error {
	header := encodeHeader(kind, len(b.attachments), namespace, id)
	if len(b.attachments) > 0 {
		return c.session.SendBinary(append(header, b.json...), b.attachments...)
	}
	return c.session.Send(header, b.json)
}
