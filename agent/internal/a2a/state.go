package a2a

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
)

// state is what is stored for a session. It holds no text of the conversation.
type state struct {
	Context string `json:"context,omitempty"`
	// Unnamed is set once the agent has answered without naming a context. It is then given one, unless it has refused that.
	Unnamed         bool `json:"unnamed,omitempty"`
	RefusesProposal bool `json:"refusesProposal,omitempty"`
	// Behind means that messages were sent in a context that is not known, and Lost that the agent has refused its own context.
	// The next message then carries the history.
	Behind bool `json:"behind,omitempty"`
	Lost   bool `json:"lost,omitempty"`
	// Task is the latest one whose answer has ended. If Waiting, it has asked for something, and gets the next message.
	Task    sdk.TaskID `json:"task,omitempty"`
	Waiting bool       `json:"waiting,omitempty"`
	Pending *pending   `json:"pending,omitempty"`
}

// pending is a message that may have been sent, and whose answer has not ended.
type pending struct {
	Message string `json:"message"`
	// Task is empty until the agent has named it.
	Task sdk.TaskID `json:"task,omitempty"`
	// Afresh means that the message carries the history, because the session was lost.
	Afresh bool `json:"afresh,omitempty"`
	// Before is set if the message went to a task that waited for it.
	Before *baseline `json:"before,omitempty"`
}

// baseline is what a task held while it waited. Earlier turns have shown all of that.
type baseline struct {
	State sdk.TaskState `json:"state"`
	// Question is the statusDigest.
	Question string `json:"question"`
	// Texts are by textKey. Others has the digests of the files and tool calls.
	Texts  map[string]prefix `json:"texts,omitempty"`
	Others []string          `json:"others,omitempty"`
}

// prefix recognises the start of a text.
type prefix struct {
	Bytes  int    `json:"bytes"`
	Digest string `json:"digest"`
}

// readState takes a state that it cannot read for none.
func readState(stored json.RawMessage) state {
	var s state
	if json.Unmarshal(stored, &s) != nil {
		return state{}
	}
	return s
}

// settled is the state once the pending message's answer has ended.
func (s state) settled(last sdk.TaskID, waiting bool) state {
	// An agent that has refused a context and names none has no use for the history.
	unnamed := s.Context == "" && !s.RefusesProposal
	return state{Context: s.Context, Unnamed: unnamed, RefusesProposal: s.RefusesProposal, Behind: unnamed, Task: last, Waiting: waiting}
}

func (s state) encode() json.RawMessage {
	// Strings, numbers and booleans always encode.
	encoded, _ := json.Marshal(s)
	return encoded
}

func newBaseline(task *sdk.Task) *baseline {
	before := &baseline{State: task.Status.State, Question: statusDigest(task.Status), Texts: map[string]prefix{}}
	for _, artifact := range artifactsOf(task) {
		content := readArtifact(artifact)
		for _, text := range content.texts() {
			if text.text != "" {
				before.Texts[textKey(artifact.ID, text.isThought)] = prefix{Bytes: len(text.text), Digest: digest(text.text)}
			}
		}
		for _, f := range joinChunks(nil, content.files) {
			before.Others = append(before.Others, f.digest())
		}
		for _, step := range content.steps {
			before.Others = append(before.Others, step.digest())
		}
	}
	return before
}

// trim returns what follows the prefix, or all of a text that does not start with it.
func (p prefix) trim(text string) string {
	if p.Bytes > 0 && p.Bytes <= len(text) && digest(text[:p.Bytes]) == p.Digest {
		return text[p.Bytes:]
	}
	return text
}

// statusDigest tells one status message from another. It prefers the message's ID to the time, which a server may set anew for the same message.
func statusDigest(status sdk.TaskStatus) string {
	var id, text string
	if status.Message != nil {
		id = status.Message.ID
		text = readMessage(status.Message).text
	}
	if id == "" && status.Timestamp != nil {
		id = status.Timestamp.UTC().String()
	}
	return digest(id, text)
}

func digest(fields ...string) string {
	hash := sha256.New()
	for _, field := range fields {
		fmt.Fprintf(hash, "%d:", len(field))
		_, _ = strings.NewReader(field).WriteTo(hash)
	}
	return base64.RawStdEncoding.EncodeToString(hash.Sum(nil)[:16])
}
