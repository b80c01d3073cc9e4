package agui

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/internal/outside"
)

const (
	roleUser      = "user"
	roleAssistant = "assistant"
	roleTool      = "tool"
	roleReasoning = "reasoning"

	// maxResultBytes bounds what is kept of one tool result, so that it cannot push the conversation out of the thread.
	maxResultBytes = 128 << 10

	unanswered = "[No reply was given. The message may have been acted on.]"
)

// message is a Message of any role.
type message struct {
	ID   string `json:"id"`
	Role string `json:"role"`
	// Content is a string, or a list of parts.
	Content        json.RawMessage `json:"content,omitempty"`
	Name           string          `json:"name,omitempty"`
	ToolCalls      []toolCall      `json:"toolCalls,omitempty"`
	ToolCallID     string          `json:"toolCallId,omitempty"`
	Error          string          `json:"error,omitempty"`
	EncryptedValue string          `json:"encryptedValue,omitempty"`
	SubagentRunID  string          `json:"subagentRunId,omitempty"`
	Metadata       json.RawMessage `json:"metadata,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	EncryptedValue string `json:"encryptedValue,omitempty"`
}

// entry is a message as it is stored. Its content is only text.
type entry struct {
	message
	// Files is a digest of the files that were sent with it, if any were.
	Files string `json:"files,omitempty"`
}

// textOf returns a content's text, without its other parts.
func textOf(content json.RawMessage) string {
	if text, ok := unquote(content); ok {
		return text
	}
	parts, ok := partsOf(content)
	if !ok && !isNull(content) {
		return string(content)
	}
	var texts []string
	for _, p := range parts {
		if p.Text != "" {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// appendNew adds those of the gateway's messages that the thread lacks.
func appendNew(thread []entry, messages ...outside.Message) []entry {
	known := byID(thread)
	for _, m := range messages {
		if _, ok := known[m.ID]; ok {
			continue
		}
		e := entry{message: message{ID: m.ID, Role: string(m.Role), Content: quote(m.Text)}}
		if m.Role == outside.RoleUser {
			e.Files = digest(m.Files)
		}
		thread = append(thread, e)
	}
	return thread
}

func byID(thread []entry) map[string]entry {
	entries := make(map[string]entry, len(thread))
	for _, e := range thread {
		entries[e.ID] = e
	}
	return entries
}

// before returns the thread up to the message with that ID, or all of it.
func before(thread []entry, id string) []entry {
	if i := slices.IndexFunc(thread, func(e entry) bool { return e.ID == id }); i >= 0 {
		return thread[:i]
	}
	return thread
}

// fromSnapshot returns the thread that a MESSAGES_SNAPSHOT describes, in a form that is valid as input.
func fromSnapshot(snapshot []message, old []entry) []entry {
	known := byID(old)
	var thread []entry
	for _, m := range snapshot {
		if own := known[m.ID]; own.Files != "" {
			thread = append(thread, own)
			continue
		}
		_, isText := unquote(m.Content)
		switch m.Role {
		case roleUser:
			// Without its files it would look edited.
			if !isText {
				continue
			}
		case roleTool:
			m.Content = quote(clip.Middle(textOf(m.Content), maxResultBytes))
		case roleAssistant, roleReasoning, "system", "developer":
			m.Content = quote(textOf(m.Content))
		default:
			continue
		}
		for i := range m.ToolCalls {
			m.ToolCalls[i].Type = "function"
		}
		if !isObject(m.Metadata) {
			m.Metadata = nil
		}
		thread = append(thread, entry{message: m})
	}
	return thread
}

// paired returns the thread as models demand it: each call is followed by its result, and neither is there without the other.
// Nor is reasoning there without what it led to.
// The calls that wait on the interrupts in settled stay, since the agent is about to add their results.
func paired(thread []entry, settled []interrupt) []entry {
	waiting := map[string]bool{}
	for _, open := range settled {
		waiting[open.ToolCallID] = true
	}
	// It goes backwards, because some models use one ID for a call in each turn. A result belongs to the nearest call before it.
	results := map[string]entry{}
	var out []entry
	for _, e := range slices.Backward(thread) {
		if e.Role == roleTool {
			results[e.ToolCallID] = e
			continue
		}
		if e.Role == roleReasoning && (len(out) == 0 || out[len(out)-1].Role == roleUser) {
			continue
		}
		var calls []toolCall
		for _, call := range slices.Backward(e.ToolCalls) {
			result, answered := results[call.ID]
			if answered {
				out = append(out, result)
			}
			if answered || waiting[call.ID] {
				calls = append(calls, call)
			}
			delete(results, call.ID)
			delete(waiting, call.ID)
		}
		slices.Reverse(calls)
		e.ToolCalls = calls
		if e.Role != roleAssistant || len(calls) > 0 || string(e.Content) != `""` {
			out = append(out, e)
		}
	}
	slices.Reverse(out)
	return out
}

// withGapsMarked puts a note after each earlier message that has no reply, so that it does not look as if it still asked for something.
func withGapsMarked(thread []message) []message {
	out := make([]message, 0, len(thread))
	for i, e := range thread {
		if i > 0 && e.Role == roleUser && thread[i-1].Role == roleUser {
			out = append(out, message{ID: thread[i-1].ID + "-unanswered", Role: roleAssistant, Content: quote(unanswered)})
		}
		out = append(out, e)
	}
	return out
}

// lastCall finds the call with that ID, unless it has had its result.
func lastCall(thread []entry, id string) (toolCall, bool) {
	for _, e := range slices.Backward(thread) {
		if e.ToolCallID == id {
			break
		}
		if i := slices.IndexFunc(e.ToolCalls, func(call toolCall) bool { return call.ID == id }); i >= 0 {
			return e.ToolCalls[i], true
		}
	}
	return toolCall{}, false
}

// newest returns the end of the thread that fits in limit bytes. Where it can, it begins with a user's message.
func newest(thread []entry, limit int) []entry {
	start := len(thread)
	for ; start > 0; start-- {
		encoded, _ := marshal(thread[start-1])
		limit -= len(encoded) + len(",")
		if limit < 0 {
			break
		}
	}
	kept := thread[start:]
	if first := slices.IndexFunc(kept, func(e entry) bool { return e.Role == roleUser }); start > 0 && first > 0 {
		return kept[first:]
	}
	return kept
}
