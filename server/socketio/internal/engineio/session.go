package engineio

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"
)

// Packet types.
const (
	packetOpen    = "0"
	packetClose   = "1"
	packetPing    = "2"
	packetPong    = "3"
	packetMessage = "4"
	packetUpgrade = "5"
	packetNoop    = "6"
)

// linger is how long a closing session waits for the client's next step: a
// poll for the rest of the queue, or the answer to a WebSocket close.
const linger = 2 * time.Second

type state int

const (
	stateOpen    state = iota
	stateClosing       // takes no messages in either direction; the queue drains
	stateClosed
)

// Session is one client's connection, on whichever transport.
type Session struct {
	srv      *Server
	id, addr string
	captured any
	ctx      context.Context
	cancel   context.CancelFunc

	inbound sync.Mutex // held while the handler runs; taken before mu
	handler Handler
	limiter *rate.Limiter
	trusted atomic.Bool
	hold    atomic.Pointer[HoldFunc]

	unsent atomic.Int64 // bytes queued or being written

	mu       sync.Mutex
	state    state
	timer    *time.Timer // the heartbeat while open, the linger while closing
	beat     heartbeat
	queue    queue
	writable chan struct{} // non-nil while someone waits for the backlog to clear

	ws         *websocket.Conn // nil while polling
	writing    bool            // the WebSocket writer is running
	candidate  *websocket.Conn // an upgrade in progress
	probed     bool            // the candidate has passed its probe
	poll       *poll           // the GET in progress
	posting    bool
	peerClosed bool
}

func newSession(srv *Server, addr string) *Session {
	s := &Session{srv: srv, id: rand.Text(), addr: addr, limiter: newLimiter(srv.cfg.MaxPacketsPerSecond)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// ID is a secret: whoever knows it can use a polling session.
func (s *Session) ID() string { return s.id }

// Addr is what Config.ClientAddr returned for the handshake.
func (s *Session) Addr() string { return s.addr }

// Captured is what Config.Capture returned for the handshake.
func (s *Session) Captured() any { return s.captured }

// Context ends as soon as the session starts to close.
func (s *Session) Context() context.Context { return s.ctx }

func (s *Session) open(overWebSocket bool) *HTTPError {
	cfg := &s.srv.cfg
	upgrades := `["websocket"]`
	if overWebSocket {
		upgrades = `[]`
	}
	handshake := fmt.Appendf(nil, `{"sid":%q,"upgrades":%s,"pingInterval":%d,"pingTimeout":%d,"maxPayload":%d}`,
		s.id, upgrades, cfg.PingInterval.Milliseconds(), cfg.PingTimeout.Milliseconds(), cfg.MaxPayload)

	s.inbound.Lock()
	defer s.inbound.Unlock()
	s.mu.Lock()
	if refusal := s.srv.register(s); refusal != nil {
		s.mu.Unlock()
		return refusal
	}
	s.beat.lastAnswer = time.Now()
	s.timer = time.AfterFunc(cfg.PingInterval, s.onTimer)
	size := s.queue.push(websocket.TextMessage, packetOpen, handshake)
	s.unsent.Add(int64(size))
	s.mu.Unlock()
	s.handler = cfg.Open(s)
	return nil
}

// Close delivers what is queued and then closes the transport. It does not wait.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closeLocked()
}

func (s *Session) closeLocked() {
	if s.state != stateOpen {
		return
	}
	s.stopLocked()
	s.timer.Reset(linger)
	s.flushLocked()
}

// stopLocked leaves the open state. The handler hears of it on a goroutine of
// its own, because the caller may hold the handler's locks.
func (s *Session) stopLocked() {
	s.state = stateClosing
	s.cancel()
	s.srv.running.Go(func() {
		s.inbound.Lock()
		defer s.inbound.Unlock()
		s.Guard(s.handler.Closed)
	})
}

// abort ends the session now, and drops what is queued.
func (s *Session) abort(reason string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abortLocked(reason)
}

func (s *Session) abortLocked(reason string) {
	if s.state == stateClosed {
		return
	}
	if s.state == stateOpen {
		s.stopLocked()
	}
	s.state = stateClosed
	s.timer.Stop()
	s.dropQueueLocked()
	// Closing a TLS connection can block, so each reader is woken to close its own.
	for _, ws := range []*websocket.Conn{s.ws, s.candidate} {
		if ws != nil {
			_ = ws.NetConn().SetDeadline(time.Now())
		}
	}
	if s.poll != nil {
		s.poll.interrupt()
	}
	s.srv.running.Go(func() { s.srv.cfg.Logger.Debug("connection closed", "addr", s.addr, "reason", reason) })
	s.srv.unregister(s)
}

func (s *Session) dropQueueLocked() {
	dropped := s.queue.discard()
	s.unsent.Add(-int64(dropped))
}

// closeByPeer handles the client's close packet.
func (s *Session) closeByPeer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.peerClosed = true
	s.dropQueueLocked()
	s.closeLocked()
}

func (s *Session) onTimer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch s.state {
	case stateOpen:
		s.heartbeatLocked()
	case stateClosing:
		if s.writing || s.poll != nil || s.candidate != nil {
			s.timer.Reset(linger) // each of these has a deadline of its own
		} else {
			s.abortLocked("closed by the server")
		}
	case stateClosed:
	}
}

func (s *Session) writeDeadline() time.Time {
	return time.Now().Add(s.srv.cfg.WriteTimeout)
}
