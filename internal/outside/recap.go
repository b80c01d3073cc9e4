package outside

import (
	"strings"

	"github.com/parley/parley/internal/label"
)

// SessionLost is the Notice for a session that had to be started afresh.
const SessionLost = "The agent had lost its session, so it was given the conversation's messages again. It may not remember what else it did."

// NoAnswer is the Notice for a whole answer that has neither text nor a file.
const NoAnswer = "The agent has finished, and wrote no answer."

// Recap words earlier messages for an agent that takes no history, as a block to go above the turn's own. It is empty if there are none.
func Recap(messages []Message) string {
	if len(messages) == 0 {
		return ""
	}
	var entries []string
	for _, m := range messages {
		text := m.Text
		for _, file := range m.Files {
			text += "\n(attached: " + label.Name(file.Name) + ")"
		}
		// Indented, so that no text can pass for the start of another message.
		entries = append(entries, string(m.Role)+":\n  "+strings.ReplaceAll(label.Escape(text), "\n", "\n  "))
	}
	return label.Block(label.Note, ": these earlier messages of the conversation are background. Repeat no action for them", strings.Join(entries, "\n"))
}
