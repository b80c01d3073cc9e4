package sink

import (
	"context"
	"strings"

	"github.com/parley/parley/wire"
)

// Whole is a chat.Sink that keeps the last attempt. Read it once its watch is closed.
type Whole struct {
	text strings.Builder
	// Notices are about the message's files, or the turn.
	Notices []wire.FileNotice
	// Files are the reply's own.
	Files []wire.Attachment
	// Failure is the last error event, if there was one.
	Failure *wire.Error
	// End is nil until the turn has ended for good.
	End *wire.AgentEnd
}

// Text is the reply so far.
func (r *Whole) Text() string { return r.text.String() }

// Send takes in an event. The start of an attempt drops all that came before it.
func (r *Whole) Send(event wire.Event) {
	switch event := any(event).(type) {
	case wire.AgentStart:
		*r = Whole{}
	case wire.AgentText:
		r.text.WriteString(event.Text)
	case wire.AgentFile:
		r.Files = append(r.Files, event.Attachment)
	case wire.AgentNotice:
		r.Notices = append(r.Notices, event.FileNotice)
	case wire.ErrorEvent:
		r.Failure = &wire.Error{Code: event.Code, Message: event.Error}
		// An answer that is an error has no other place for what an outside agent said of it.
		for _, notice := range r.Notices {
			if notice.Name == "" {
				r.Failure.Message = strings.TrimSuffix(r.Failure.Message, ".") + ". " + notice.Note
			}
		}
	case wire.AgentEnd:
		if event.Status != wire.StatusRetrying {
			r.End = &event
		}
	}
}

// Backlogged is always false.
func (*Whole) Backlogged() bool { return false }

// WaitWritable returns at once.
func (*Whole) WaitWritable(context.Context) error { return nil }
