package fakemodel

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Reason says why an answer ended.
type Reason int

// The reasons for Finish.
const (
	// Done is the normal end, or the protocol's tool-call reason if the answer called a tool.
	Done Reason = iota
	Length
	Refusal
)

type object = map[string]any

type tokens struct{ input, output int }

// protocol reads one request, and renders its answer as server-sent events.
type protocol interface {
	parse(req *Request) error
	start() string
	text(piece string) string
	thinking(piece string) string
	toolCall(id, name string, fragments []string) string
	ping() string
	finish(reason Reason, usage *tokens) string
	failure(status int, message string) object
	overflow(window int) object
	lateFailure(body object) string
}

// Stream writes one answer, flushing each piece. Finish, Fail, Overflow, Stall, Cut and Drop end it,
// and whatever is sent after that is ignored. It is not safe for concurrent use.
type Stream struct {
	server         *Server
	w              http.ResponseWriter
	protocol       protocol
	gone, stopping <-chan struct{}
	usage          *tokens
	calls          int
	started, ended bool
}

// Text sends each piece as one delta of the reply.
func (s *Stream) Text(pieces ...string) {
	for _, piece := range pieces {
		s.send(s.protocol.text(piece))
	}
}

// Thinking sends each piece as one delta of reasoning.
func (s *Stream) Thinking(pieces ...string) {
	for _, piece := range pieces {
		s.send(s.protocol.thinking(piece))
	}
}

// ToolCall sends a call, with its arguments in two fragments.
// For half a call, pass half the arguments and then Cut.
func (s *Stream) ToolCall(id, name, arguments string) {
	if newID := s.server.dialect.Load().callID; id == "" && newID != nil {
		id = newID(s.server.calls.Add(1), s.calls, name)
	}
	s.calls++
	runes := []rune(arguments)
	half := len(runes) / 2
	s.send(s.protocol.toolCall(id, name, []string{string(runes[:half]), string(runes[half:])}))
}

// Usage sets the counts that Finish reports. Without it the answer reports none.
func (s *Stream) Usage(input, output int) { s.usage = &tokens{input, output} }

// Ping sends the protocol's keep-alive.
func (s *Stream) Ping() { s.send(s.protocol.ping()) }

// Raw sends bytes as they are, after the headers of an event stream and with no opening event.
func (s *Stream) Raw(text string) {
	if s.ended {
		return
	}
	if !s.started {
		s.started = true
		s.w.Header().Set("Content-Type", "text/event-stream")
	}
	// A write fails only when the client has gone, which Wait and Stall report.
	_, _ = io.WriteString(s.w, text)
	_ = http.NewResponseController(s.w).Flush()
}

// Header holds the response's headers, such as Retry-After. Set them before sending anything.
func (s *Stream) Header() http.Header { return s.w.Header() }

// Finish ends the answer properly.
func (s *Stream) Finish(reason Reason) {
	s.send(s.protocol.finish(reason, s.usage))
	s.ended = true
}

// Fail answers with an HTTP error or, if the stream has begun, with the matching error event.
func (s *Stream) Fail(status int, message string) {
	s.fail(status, s.protocol.failure(status, message))
}

// Overflow refuses the prompt as too long for a context of window tokens.
func (s *Stream) Overflow(window int) {
	s.fail(http.StatusBadRequest, s.protocol.overflow(window))
}

// Wait blocks until signal is closed or sent to, and reports false if the client or the test left first.
func (s *Stream) Wait(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-s.gone:
	case <-s.stopping:
	}
	s.ended = true
	return false
}

// Pause paces a stream: it is Wait for a length of time.
func (s *Stream) Pause(d time.Duration) bool {
	elapsed := make(chan struct{})
	defer time.AfterFunc(d, func() { close(elapsed) }).Stop()
	return s.Wait(elapsed)
}

// Stall sends the headers, and then nothing until the client goes. Wait(nil) withholds the headers too.
func (s *Stream) Stall() {
	s.Raw("")
	s.Wait(nil)
}

// Cut ends the HTTP response cleanly, with no finish reason.
func (s *Stream) Cut() {
	s.Raw("")
	s.ended = true
}

// Drop breaks the connection, or over HTTP/2 resets the stream. It does not return.
func (s *Stream) Drop() { panic(http.ErrAbortHandler) }

// refuse sends the dialect's words, and no code that its service does not send.
func (s *Stream) refuse(r Refused) { s.fail(r.Status, object{"error": object{"message": r.Message}}) }

func (s *Stream) send(events string) {
	if !s.started {
		events = s.protocol.start() + events
	}
	s.Raw(events)
}

func (s *Stream) fail(status int, body object) {
	if s.started {
		s.Raw(s.protocol.lateFailure(body))
	} else if !s.ended {
		s.w.Header().Set("Content-Type", "application/json")
		s.w.WriteHeader(status)
		_, _ = io.WriteString(s.w, encode(body))
	}
	s.ended = true
}

func encode(value object) string {
	var out strings.Builder
	if err := json.NewEncoder(&out).Encode(value); err != nil {
		panic(fmt.Sprintf("fakemodel: %v", err))
	}
	return strings.TrimSuffix(out.String(), "\n")
}
