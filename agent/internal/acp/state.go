package acp

import "encoding/json"

// state is what the gateway stores of a session.
type state struct {
	// Session is the agent's ID for it.
	Session string `json:"session"`
	// Mark is new at each prompt. A process that knows another has missed a turn.
	Mark string `json:"mark"`
	// DefaultModel is the one that the session began with.
	DefaultModel string `json:"defaultModel,omitempty"`
	// Context is a digest of the last Turn.Context that the session was sent.
	Context string `json:"context,omitempty"`
	// Behind says that the session has yet to be sent the history, and Lost that it replaces one which had it.
	Behind bool `json:"behind,omitempty"`
	Lost   bool `json:"lost,omitempty"`
}

func parseState(data json.RawMessage) state { return decode[state](data) }

func (s state) encode() json.RawMessage {
	data, _ := json.Marshal(s) // Strings and booleans cannot fail.
	return data
}
