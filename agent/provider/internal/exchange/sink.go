package exchange

import (
	"errors"
	"time"

	"github.com/parley/parley/agent/provider"
)

const (
	// maxBufferedBytes bounds what one answer holds until its end: tool arguments and reasoning to replay.
	maxBufferedBytes = 8 << 20
	// MaxParts bounds the tool calls, and the blocks, of one answer.
	MaxParts = 512
	// usageTimeout is how long the usage is awaited after a finish reason.
	usageTimeout = 5 * time.Second
)

// ErrBrokenEvent ends a stream that holds invalid JSON: to skip the event could lose text unnoticed.
var ErrBrokenEvent = errors.New("the stream holds an event that is not valid JSON")

// TooLarge is the error for a part of an answer that passed its bound.
func TooLarge(what string) error {
	return &provider.Error{Kind: provider.APIError, Unanswered: true, Detail: what + " passed the size limit"}
}

// Sink is where an Answer puts what it reads. Only what reaches the sink counts against the idle timeout,
// so keep-alives and empty chunks do not prolong a stalled answer.
type Sink struct {
	emit     func(provider.Delta) error
	emitErr  error
	watchdog *watchdog
	buffered int
	reply    thinkSplitter
}

// NewSink calls abort after idle without progress, unless it is closed first.
func NewSink(emit func(provider.Delta) error, idle time.Duration, abort func()) *Sink {
	s := &Sink{emit: emit, watchdog: newWatchdog(idle, abort)}
	s.reply.emit = s.pass
	return s
}

// Close stops the idle timeout.
func (s *Sink) Close() { s.watchdog.stop() }

// Emit passes a delta to the caller, unless it is empty. Reasoning in tags at the start of the reply is passed on as thinking.
func (s *Sink) Emit(delta provider.Delta) error {
	if delta.Thinking {
		return s.pass(delta)
	}
	return s.reply.write(delta.Text)
}

// pass does not count the caller's time as the model's idleness.
func (s *Sink) pass(delta provider.Delta) error {
	if len(delta.Text) == 0 {
		return nil
	}
	s.watchdog.pause()
	s.emitErr = s.emit(delta)
	s.watchdog.reset()
	return s.emitErr
}

// CountBuffered accounts for n more bytes held until the answer ends. They count as progress.
func (s *Sink) CountBuffered(n int) error {
	if n == 0 {
		return nil
	}
	s.Progress()
	s.buffered += n
	if s.buffered > maxBufferedBytes {
		return TooLarge("the answer's tool calls and reasoning")
	}
	return nil
}

// Progress restarts the idle timeout.
func (s *Sink) Progress() { s.watchdog.reset() }

// SetSilentThinking says whether the model is known to be at work on thoughts that it may not show.
// Meanwhile the idle timeout is longer.
func (s *Sink) SetSilentThinking(thinking bool) {
	if s.watchdog.stretched.Load() != thinking {
		s.watchdog.reset()
		s.watchdog.stretched.Store(thinking)
	}
}

// AwaitUsage shortens the idle timeout, for when only the usage is still to come.
func (s *Sink) AwaitUsage() { s.watchdog.shorten(usageTimeout) }
