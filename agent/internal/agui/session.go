package agui

import (
	"bytes"
	"encoding/json"
)

// Together these stay below outside.MaxStateBytes.
const (
	maxThreadBytes    = 1 << 20
	maxStateBytes     = 1 << 20
	maxInterruptBytes = 1 << 20
)

// awaits says what will settle a session's open interrupts.
type awaits string

const (
	// awaitsNothing means that they are to be cancelled.
	awaitsNothing   awaits = ""
	awaitsAnswer    awaits = "answer"
	awaitsDecisions awaits = "decisions"
)

// session is what a front end would hold for a thread.
//
// It has its own copy of the messages, because the gateway's history has neither the agent's IDs nor its tool calls.
// A server that keeps threads adds each message whose ID it does not know, and one that keeps none needs the calls.
type session struct {
	Messages []entry `json:"messages,omitempty"`
	// State is the agent's own.
	State json.RawMessage `json:"state,omitempty"`
	// Finished is set once a run has finished, and Snapshots once one has had a MESSAGES_SNAPSHOT.
	Finished  bool `json:"finished,omitempty"`
	Snapshots bool `json:"snapshots,omitempty"`

	// Unsettled is the ID of a message in the thread with which no run has finished.
	Unsettled string `json:"unsettled,omitempty"`
	// Withdrawn are such messages that have been taken out of the thread, since the last run that finished.
	Withdrawn []withdrawn `json:"withdrawn,omitempty"`

	// Open are the interrupts that the agent is not known to have closed.
	Open   []interrupt `json:"open,omitempty"`
	Awaits awaits      `json:"awaits,omitempty"`
	// MayBeClosed is set if the last run carried their answers or cancellations, and was not seen to get going.
	MayBeClosed bool `json:"mayBeClosed,omitempty"`
}

// mayCompare reports whether the agent may be one that compares the messages that it is sent with a thread of its own,
// as LangGraph does. Such an agent ends its runs with a snapshot.
func (s session) mayCompare() bool { return s.Snapshots || !s.Finished }

// decodeSession starts afresh from a state that is not one of ours.
func decodeSession(stored json.RawMessage) session {
	var s session
	if json.Unmarshal(stored, &s) != nil {
		return session{}
	}
	return s
}

func (s session) encode() (json.RawMessage, error) {
	s.Messages = newest(s.Messages, maxThreadBytes)
	return marshal(s)
}

// marshal leaves <, > and & as they are, so that what it is given in JSON does not grow.
func marshal(value any) (json.RawMessage, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(buffer.Bytes()), err
}

// quote returns text as a JSON string.
func quote(text string) json.RawMessage {
	quoted, _ := marshal(text)
	return quoted
}

// unquote returns the text of a JSON string.
func unquote(value json.RawMessage) (text string, ok bool) {
	if !bytes.HasPrefix(value, []byte(`"`)) {
		return "", false
	}
	err := json.Unmarshal(value, &text)
	return text, err == nil
}

func isNull(value json.RawMessage) bool { return len(value) == 0 || string(value) == "null" }

func isObject(value json.RawMessage) bool { return bytes.HasPrefix(value, []byte("{")) }

func orEmpty(value json.RawMessage) json.RawMessage {
	if isNull(value) {
		return json.RawMessage("{}")
	}
	return value
}
