package agui

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/outside"
)

const maxInterrupts = 100

// announced is an Interrupt as the agent sends it.
type announced struct {
	ID             string          `json:"id"`
	Reason         string          `json:"reason"`
	Message        string          `json:"message"`
	ToolCallID     string          `json:"toolCallId"`
	ResponseSchema json.RawMessage `json:"responseSchema"`
	ExpiresAt      any             `json:"expiresAt"`
	Metadata       json.RawMessage `json:"metadata"`

	// legacy is set if it came as LangGraph's custom event, and value is then what the graph gave to interrupt().
	legacy bool
	value  json.RawMessage
}

// interrupt is an open one, as it is stored: an approval if it has requests, and otherwise a question.
type interrupt struct {
	ID         string    `json:"id"`
	ToolCallID string    `json:"toolCallId,omitempty"`
	ExpiresAt  time.Time `json:"expiresAt,omitzero"`

	// Requests has several only for a Review.
	Requests []request `json:"requests,omitempty"`
	// Flag is the payload's field for the decision. If it is empty, the payload is a bare boolean.
	Flag string `json:"flag,omitempty"`
	// Review is set for LangChain's human-in-the-loop middleware, which takes a list of decisions.
	Review bool `json:"review,omitempty"`

	Question string          `json:"question,omitempty"`
	Schema   json.RawMessage `json:"schema,omitempty"`

	// Legacy is set if it is resumed through forwardedProps.
	Legacy bool `json:"legacy,omitempty"`
	// ResumesAlone is set for LangGraph and Mastra, which read no new message in a run that resumes.
	ResumesAlone bool `json:"resumesAlone,omitempty"`
}

type request struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Title     string          `json:"title,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

func (i interrupt) isApproval() bool { return len(i.Requests) > 0 }

// classify makes each interrupt an approval or a question. An approver sees a call as it stands in the thread, which the agent gets back.
func classify(all []announced, thread []entry) ([]interrupt, error) {
	if len(all) > maxInterrupts {
		return nil, errTooManyInterrupts()
	}
	var open []interrupt
	seen := map[string]bool{}
	for _, a := range all {
		if a.ID == "" || seen[a.ID] {
			return nil, outside.Errorf(outside.Failed, "its interrupts do not each have an id of their own")
		}
		seen[a.ID] = true
		open = append(open, interruptOf(a, thread))
	}
	numberRepeats(open)
	if encoded, err := marshal(open); err != nil || len(encoded) > maxInterruptBytes {
		return nil, outside.Errorf(outside.Failed, "its interrupts are larger than %s", bytesize.Limit(maxInterruptBytes))
	}
	return open, nil
}

func errTooManyInterrupts() error {
	return outside.Errorf(outside.Failed, "its run ended with more than %d interrupts", maxInterrupts)
}

// numberRepeats gives each request an ID of its own, so that one decision cannot approve two.
func numberRepeats(open []interrupt) {
	taken := map[string]bool{}
	for _, i := range open {
		for n := range i.Requests {
			id := &i.Requests[n].ID
			for taken[*id] {
				*id += "-" + strconv.Itoa(len(taken))
			}
			taken[*id] = true
		}
	}
}

func interruptOf(a announced, thread []entry) interrupt {
	metadata := gjson.ParseBytes(a.Metadata)
	if raw := metadata.Get("langgraph.raw"); raw.Exists() {
		a.value = json.RawMessage(raw.Raw)
	}
	open := interrupt{ID: a.ID, ToolCallID: a.ToolCallID, Legacy: a.legacy}
	open.ResumesAlone = a.legacy || metadata.Get("langgraph").Exists() || metadata.Get("mastra").Exists()
	if text, ok := a.ExpiresAt.(string); ok {
		// The protocol takes any other form for "never".
		open.ExpiresAt, _ = time.Parse(time.RFC3339, text)
	}
	if requests := reviewRequests(a, thread); len(requests) > 0 {
		open.Requests = requests
		open.Review = true
		return open
	}
	if flag, ok := a.decisionFlag(); ok {
		open.Requests = []request{requestOf(a, metadata, thread)}
		open.Flag = flag
		return open
	}
	open.Question = cmp.Or(a.Message, metadata.Get("mastra.suspendPayload").Raw, string(a.value))
	if isObject(a.ResponseSchema) {
		open.Schema = a.ResponseSchema
	}
	return open
}

// decisionFlag reports whether the interrupt asks for a yes or a no, and in which field of the payload.
func (a announced) decisionFlag() (flag string, ok bool) {
	s := parseSchema(a.ResponseSchema)
	if flag, ok := s.flag(); ok {
		return flag, true
	}
	switch {
	case a.Reason == "tool_call":
		// Whatever else it asks for, a call must not get past the approvers as a question.
		return "approved", true
	case a.Reason == "confirmation" && s.kind() == "" && !s.Get("enum").Exists():
		return "", true
	case a.ToolCallID != "" && a.Reason != "input_required" && !s.Exists():
		return "approved", true
	}
	return "", false
}

// requestOf describes the call that an interrupt is about, as fully as the agent has.
func requestOf(a announced, metadata gjson.Result, thread []entry) request {
	if a.ToolCallID == "" {
		return request{ID: a.ID, Name: "confirmation", Title: a.Message, Arguments: a.value}
	}
	asked := request{ID: a.ToolCallID, Name: "tool", Title: a.Message, Arguments: a.value}
	// Mastra streams a call only once it is approved.
	if name := metadata.Get("mastra.toolName").Str; name != "" {
		asked.Name = name
		asked.Arguments = json.RawMessage(metadata.Get("mastra.args").Raw)
	} else if call, ok := lastCall(thread, a.ToolCallID); ok {
		asked.Name = call.Function.Name
		asked.Arguments = json.RawMessage(call.Function.Arguments)
	}
	if len(asked.Arguments) > 0 && !json.Valid(asked.Arguments) {
		asked.Arguments = quote(string(asked.Arguments))
	}
	return asked
}

// question is what the conversation is shown, after the text that it has been shown already.
func (i interrupt) question(shown string) string {
	text := cmp.Or(i.Question, "The agent needs your answer to go on.")
	if strings.HasSuffix(strings.TrimSpace(shown), strings.TrimSpace(text)) {
		text = ""
	}
	return strings.TrimSpace(text + "\n\n" + parseSchema(i.Schema).hint())
}

func requestsOf(open []interrupt) (requests []outside.Request) {
	for _, i := range open {
		for _, r := range i.Requests {
			requests = append(requests, outside.Request{ToolCall: outside.ToolCall{ID: r.ID, Name: r.Name, Title: r.Title}, Arguments: r.Arguments})
		}
	}
	return requests
}
