package engineio

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"runtime/debug"

	"golang.org/x/time/rate"
)

// Handler receives what happens on one session. Its methods never overlap, and
// none is called from inside a Session method. A panic closes the session.
type Handler interface {
	// Message may keep data. Returning a violation closes the session.
	Message(data []byte, binary bool) *Violation
	// OnViolation is the last chance to send something to a client that broke a rule.
	OnViolation(*Violation)
	// Closed is the last call, made exactly once.
	Closed()
}

// burstSeconds is how many seconds' worth of packets may arrive at once.
const burstSeconds = 5

func newLimiter(perSecond int) *rate.Limiter {
	if perSecond < 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Limit(perSecond), burstSeconds*perSecond)
}

func (s *Session) countPacket() *Violation {
	if s.limiter.Allow() {
		return nil
	}
	return &Violation{LimitRate, fmt.Sprintf("more than the limit of %d packets per second", s.srv.cfg.MaxPacketsPerSecond)}
}

// receive handles one packet, and returns when the handler is done with it.
func (s *Session) receive(packet []byte, binary bool) *Violation {
	var kind string
	switch {
	case binary:
		kind = packetMessage
	case len(packet) > 0:
		kind = string(packet[:1])
		packet = packet[1:]
	}
	if kind == packetPong && s.recordPong() {
		return nil // asked for, so not counted against the client
	}
	if violation := s.countPacket(); violation != nil {
		return violation
	}

	var violation *Violation
	switch kind {
	case packetMessage:
		s.whileOpen(func() { violation = s.handler.Message(packet, binary) })
	case packetClose:
		s.closeByPeer()
	case packetPong, packetNoop:
	default:
		violation = Malformed("unknown Engine.IO packet type")
	}
	return violation
}

// closeForViolation closes the session for a broken rule.
func (s *Session) closeForViolation(violation *Violation) {
	s.whileOpen(func() {
		s.srv.cfg.Logger.Info("closing a connection that broke a limit", "addr", s.addr, "limit", violation.Message)
		s.handler.OnViolation(violation)

		s.mu.Lock()
		defer s.mu.Unlock()
		if s.ws == nil && s.poll == nil && s.queue.empty() {
			s.abortLocked(violation.Message) // no further poll is worth waiting for
		}
		s.closeLocked()
	})
}

// Schedule runs f later, as if it were a call to the handler. It is skipped if
// the session has started to close by then.
func (s *Session) Schedule(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.state == stateOpen {
		s.srv.running.Go(func() { s.whileOpen(f) })
	}
}

func (s *Session) whileOpen(f func()) {
	s.inbound.Lock()
	defer s.inbound.Unlock()
	if s.ctx.Err() == nil {
		s.Guard(f)
	}
}

// Guard runs f, and turns a panic into a log record and the end of the session.
func (s *Session) Guard(f func()) {
	defer func() {
		if cause := recover(); cause != nil {
			s.srv.cfg.Logger.Error("panic in a socket handler", "addr", s.addr, "panic", cause, "stack", string(debug.Stack()))
			s.Close()
		}
	}()
	f()
}

// Trust lifts Config.MaxUntrustedPayload for the rest of the session.
func (s *Session) Trust() { s.trusted.Store(true) }

// HoldFunc waits until bytes of memory may be used, or fails with a reason that the client may read.
type HoldFunc func(ctx context.Context, bytes int) (release func(), err error)

// ChargeTo has hold asked before each large payload is read, for the rest of the session.
func (s *Session) ChargeTo(hold HoldFunc) { s.hold.Store(&hold) }

// freePayload is how much of a payload is read before memory is held for it.
const freePayload = 64 << 10

// readPayload reads a WebSocket message or a request body, up to the size limit, and hands it to use.
func (s *Session) readPayload(r io.Reader, use func([]byte) *Violation) (*Violation, error) {
	limit := s.srv.cfg.MaxPayload
	if lower := s.srv.cfg.MaxUntrustedPayload; lower > 0 && !s.trusted.Load() {
		limit = min(limit, lower)
	}
	payload, err := io.ReadAll(io.LimitReader(r, int64(min(limit, freePayload))+1))
	if err == nil && len(payload) > freePayload && len(payload) <= limit {
		if hold := s.hold.Load(); hold != nil {
			// A message does not state its length.
			release, refusal := (*hold)(s.ctx, limit)
			if refusal != nil {
				return NoMemory(refusal), nil
			}
			defer release()
		}
		payload, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(payload), r), int64(limit)+1))
	}
	if len(payload) > limit {
		return TooLarge(limit), nil
	}
	if err != nil {
		return nil, err
	}
	return use(payload), nil
}

// NoMemory is the violation of a client whose payload a HoldFunc refused.
func NoMemory(refusal error) *Violation {
	return &Violation{Limit: LimitRate, Message: refusal.Error()}
}
