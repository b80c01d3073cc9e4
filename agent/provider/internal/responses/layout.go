package responses

import (
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/provider"
)

// layout is the Replay of an answer that called tools: its items in order. The text and the calls are in the message itself.
type layout []slot

type slot struct {
	Type  string `json:"type"`
	ID    string `json:"id,omitempty"`
	Phase string `json:"phase,omitempty"`
	// Reasoning is the whole item, which must return unchanged.
	Reasoning json.RawMessage `json:"reasoning,omitempty"`
}

// layoutOf leaves out reasoning that has only an ID and a summary. The server would look for it in its storage, and refuse
// the request; so would it for the IDs of the items that belong with it.
func layoutOf(items []gjson.Result) (l layout) {
	whole := true
	for _, it := range items {
		s := slot{Type: it.Get("type").Str, ID: it.Get("id").Str, Phase: it.Get("phase").Str}
		switch {
		case s.Type == messageItem || s.Type == callItem:
		case s.Type == reasoningItem && (it.Get("encrypted_content").Str != "" || it.Get("content.0").Exists()):
			s.Reasoning = json.RawMessage(it.Raw)
		default:
			whole = false
			continue
		}
		l = append(l, s)
	}
	for i := range l {
		if !whole {
			l[i].ID = ""
		}
	}
	return l
}

// arrange puts a message's text and calls among its reasoning. With no layout, the text comes before the calls.
func (l layout) arrange(m provider.Message) (items []any) {
	text, calls := m.Text, m.ToolCalls
	if !slices.ContainsFunc(l, func(s slot) bool { return s.Type == messageItem }) {
		l = slices.Insert(l, 0, slot{Type: messageItem})
	}
	// Reasoning is refused without an item behind it, so it waits for one.
	var reasoning []any
	add := func(it item) {
		items = append(append(items, reasoning...), it)
		reasoning = nil
	}
	for _, s := range l {
		switch {
		case s.Type == reasoningItem:
			reasoning = append(reasoning, s.Reasoning)
		case s.Type == messageItem && text != "":
			add(s.message(text))
			text = ""
		case s.Type == callItem && len(calls) > 0:
			add(s.call(calls[0]))
			calls = calls[1:]
		}
	}
	for _, call := range calls {
		add(slot{}.call(call))
	}
	return items
}

func (s slot) message(text string) item {
	if s.ID == "" {
		return item{Type: messageItem, Role: provider.RoleAssistant, Phase: s.Phase, Content: text}
	}
	return item{
		Type: messageItem, ID: s.ID, Role: provider.RoleAssistant, Phase: s.Phase, Status: "completed",
		Content: []part{{Type: "output_text", Text: text, Annotations: []any{}, Logprobs: []any{}}},
	}
}

func (s slot) call(c provider.ToolCall) item {
	return item{Type: callItem, ID: s.ID, CallID: c.ID, Name: c.Name, Arguments: c.Arguments}
}
