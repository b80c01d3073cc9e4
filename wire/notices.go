package wire

import "fmt"

// EventAgentNotice says that the agent does not get the whole of a file.
const EventAgentNotice = "agent:notice"

// FileNotice tells a sender that a file of their message cannot be read, or is cut, and what to do.
// One with no Name is about the turn itself, such as that an outside agent had lost its session.
type FileNotice struct {
	// Name is the file's.
	Name string `json:"name"`
	// Note is in whole sentences.
	Note string `json:"note"`
}

// Describe words the notice as one line of plain text.
func (n FileNotice) Describe() string {
	if n.Name == "" {
		return n.Note
	}
	return fmt.Sprintf("%q: %s", n.Name, n.Note)
}

// AgentNotice carries a FileNotice, before the answer that it concerns.
type AgentNotice struct {
	ConversationID string `json:"conversationId"`
	FileNotice
	Cursor string `json:"cursor"`
}

func (AgentNotice) EventName() string { return EventAgentNotice }
func (AgentNotice) event()            {}
