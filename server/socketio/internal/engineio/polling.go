package engineio

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

const (
	separator    = "\x1e"
	binaryPrefix = "b"

	// probedPollWait ends a poll that crossed the answer to a probe. Ending it at
	// once would make a client spin if that answer never arrives.
	probedPollWait = 50 * time.Millisecond
)

// poll is a GET in progress. Session.mu guards its fields.
type poll struct {
	woken    chan struct{}
	response *http.ResponseController
	released bool // an upgrade wants it to end, even with nothing to say
	writing  bool
}

func (p *poll) wake() {
	select {
	case p.woken <- struct{}{}:
	default:
	}
}

func (p *poll) interrupt() {
	if p.writing {
		_ = p.response.SetWriteDeadline(time.Now())
	}
	p.wake()
}

// checkRequestLocked decides whether a polling request may start; busy says that one
// of its kind is in progress.
func (s *Session) checkRequestLocked(busy bool) *HTTPError {
	if s.state == stateOpen {
		s.heartbeatLocked() // the timer may be running late
	}
	switch {
	case s.state == stateClosed:
		return errUnknownSession
	case s.ws != nil:
		return errUpgraded
	case busy:
		s.closeLocked() // order can no longer be promised
		return errOverlap
	}
	return nil
}

func (s *Session) servePoll(w http.ResponseWriter, r *http.Request) *HTTPError {
	p := &poll{woken: make(chan struct{}, 1), response: http.NewResponseController(w)}
	var probeTimeout <-chan time.Time

	s.mu.Lock()
	if refusal := s.checkRequestLocked(s.poll != nil); refusal != nil {
		s.mu.Unlock()
		return refusal
	}
	s.poll = p
	if s.probed {
		probeTimeout = time.After(probedPollWait)
	}
	for s.state == stateOpen && s.ws == nil && s.queue.empty() && !p.released {
		s.mu.Unlock()
		select {
		case <-p.woken:
			s.mu.Lock()
		case <-probeTimeout:
			s.mu.Lock()
			p.released = true
		case <-r.Context().Done():
			s.mu.Lock()
			s.abortLocked("poll cancelled")
		}
	}
	_ = p.response.SetWriteDeadline(s.writeDeadline())
	if s.ws == nil && !s.queue.empty() {
		batch := s.queue.take()
		p.writing = true
		s.mu.Unlock()
		s.writeBatch(w, p, batch)
		return nil
	}
	s.poll = nil
	packet, refusal := s.emptyAnswerLocked(p)
	s.mu.Unlock()

	if refusal == nil {
		writeText(w, packet)
	}
	return refusal
}

// emptyAnswerLocked answers a poll that has no messages to carry. The close
// packet always travels alone: socket.io-client does not deliver events that
// share a response with it.
func (s *Session) emptyAnswerLocked(p *poll) (string, *HTTPError) {
	switch {
	case s.ws != nil && !p.released:
		return "", errUpgraded
	case s.ws != nil || s.state == stateOpen:
		return packetNoop, nil
	case s.peerClosed:
		s.abortLocked("closed by the client")
		return packetNoop, nil
	default:
		s.abortLocked("closed by the server")
		return packetClose, nil
	}
}

// writeBatch streams batch as the response, without a second copy of it.
func (s *Session) writeBatch(w http.ResponseWriter, p *poll, batch queue) {
	frames := frameReader{queue: batch, onFreed: func(bytes int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.sentLocked(bytes)
		if s.state != stateClosed {
			_ = p.response.SetWriteDeadline(s.writeDeadline())
		}
	}}
	writeText(w, "")
	err := writePackets(w, &frames)

	// The response ends only when the handler returns, so the client's next poll
	// cannot overlap this one.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.poll = nil
	dropped := frames.discard()
	s.unsent.Add(-int64(dropped))
	if err != nil {
		s.abortLocked("write failed")
	} else if s.state == stateClosing {
		s.timer.Reset(linger)
	}
}

func writePackets(w io.Writer, frames *frameReader) error {
	for lead := ""; !frames.empty(); lead = separator {
		opcode, size := frames.next()
		if opcode == websocket.BinaryMessage {
			lead += binaryPrefix
		}
		if _, err := io.WriteString(w, lead); err != nil {
			return err
		}
		if opcode == websocket.TextMessage {
			if err := frames.copyTo(w, size); err != nil {
				return err
			}
			continue
		}
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		if err := errors.Join(frames.copyTo(encoder, size), encoder.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) servePost(w http.ResponseWriter, r *http.Request) *HTTPError {
	s.mu.Lock()
	refusal := s.checkRequestLocked(s.posting)
	if refusal == nil {
		s.posting = true
	}
	s.mu.Unlock()
	if refusal != nil {
		return refusal
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.posting = false
	}()

	// No pong can arrive during a post, so a slower body has lost its session anyway.
	cfg := &s.srv.cfg
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(cfg.PingInterval + cfg.PingTimeout))
	violation, err := s.readPayload(r.Body, s.receiveBody)
	if err != nil {
		s.Close()
		return errBody
	}
	if violation != nil {
		s.closeForViolation(violation)
		return violation.httpError()
	}
	writeText(w, "ok")
	return nil
}

func (s *Session) receiveBody(body []byte) *Violation {
	for packet := range bytes.SplitSeq(body, []byte(separator)) {
		encoded, binary := bytes.CutPrefix(packet, []byte(binaryPrefix))
		if binary {
			var err error
			packet, err = base64.StdEncoding.AppendDecode(nil, encoded)
			if err != nil {
				return Malformed("invalid base64")
			}
		}
		if violation := s.receive(packet, binary); violation != nil {
			return violation
		}
	}
	return nil
}

func writeText(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=UTF-8")
	_, _ = io.WriteString(w, text) // fails only if the client has left
}
