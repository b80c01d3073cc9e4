package agui

import (
	"slices"

	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/internal/outside"
)

const (
	maxWithdrawn      = 10
	maxWithdrawnBytes = 4 << 10

	aboutWithdrawn = "An earlier message of the user's that got no reply. It may have been acted on. Do not act on it unless it is asked for again"
)

// withdrawn is an earlier message with no reply, for an agent that sends snapshots. Such an agent takes each message that it
// does not know for a new one, and would store a note in the thread for good. So it is told in a run's context.
type withdrawn struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// withdrawUnsettled takes the message of a run that was lost, failed, stopped or cut off by a crash out of the thread.
// If the agent has stored it, its next snapshot brings it back.
func (s *session) withdrawUnsettled() {
	if e, ok := byID(s.Messages)[s.Unsettled]; ok && s.Unsettled != "" && s.Snapshots {
		s.Messages = before(s.Messages, e.ID)
		s.noteWithdrawn(e.ID, textOf(e.Content))
	}
	s.Unsettled = ""
}

// withdrawUnanswered returns the messages that the agent has missed, less the user's at their end.
func (s *session) withdrawUnanswered(missed []outside.Message) []outside.Message {
	end := len(missed)
	for s.Snapshots && end > 0 && missed[end-1].Role == outside.RoleUser {
		end--
	}
	for _, m := range missed[end:] {
		s.noteWithdrawn(m.ID, m.Text)
	}
	return missed[:end]
}

func (s *session) noteWithdrawn(id, text string) {
	s.forgetWithdrawn(id)
	s.Withdrawn = append(s.Withdrawn, withdrawn{ID: id, Text: clip.Middle(text, maxWithdrawnBytes)})
	s.Withdrawn = s.Withdrawn[max(len(s.Withdrawn)-maxWithdrawn, 0):]
}

func (s *session) forgetWithdrawn(id string) {
	s.Withdrawn = slices.DeleteFunc(s.Withdrawn, func(w withdrawn) bool { return w.ID == id })
}
