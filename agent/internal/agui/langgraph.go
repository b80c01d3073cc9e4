package agui

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/outside"
)

// onCustom notes an on_interrupt event, which by default is LangGraph's only word of an interrupt.
func (r *run) onCustom(e event) error {
	switch {
	case e.Name != "on_interrupt":
		return nil
	case len(r.legacy) == maxInterrupts:
		return errTooManyInterrupts()
	case len(e.Value) > maxInterruptBytes:
		return outside.Errorf(outside.Failed, "its interrupt is larger than %s", bytesize.Limit(maxInterruptBytes))
	}
	a := announced{ID: cmp.Or(e.RawEvent.ID, fmt.Sprintf("interrupt-%d", len(r.legacy))), legacy: true, value: e.Value}
	// A string comes as it is, and any other value as a string of JSON.
	if text, isText := unquote(e.Value); isText && json.Valid([]byte(text)) {
		a.value = json.RawMessage(text)
	}
	value := gjson.ParseBytes(a.value)
	a.Reason = value.Get("reason").Str
	a.Message = cmp.Or(value.Str, value.Get("message").Str, value.Get("question").Str)
	a.ToolCallID = either(value, "toolCallId", "tool_call_id").Str
	a.ResponseSchema = json.RawMessage(either(value, "responseSchema", "response_schema").Raw)
	if !value.IsObject() && !value.IsArray() {
		a.value = nil
	}
	r.legacy = append(r.legacy, a)
	return nil
}

// either reads a field by its name in JavaScript or in Python.
func either(value gjson.Result, camel, snake string) gjson.Result {
	if field := value.Get(camel); field.Exists() {
		return field
	}
	return value.Get(snake)
}

// legacyCommand resumes interrupts that came as custom events. That way has no status, and reads a null as no answer at all.
func legacyCommand(entries []resumeEntry) map[string]any {
	payloads := map[string]any{}
	for _, entry := range entries {
		payloads[entry.InterruptID] = entry.Payload
		if entry.Payload == nil {
			payloads[entry.InterruptID] = false
		}
	}
	if len(entries) == 1 {
		return map[string]any{"resume": payloads[entries[0].InterruptID]}
	}
	return map[string]any{"resume": payloads}
}

// reviewRequests returns the calls that LangChain's human-in-the-loop middleware holds, if the interrupt is one of its.
// It names no call's ID, but lists them in the order of the model's last message.
func reviewRequests(a announced, thread []entry) (requests []request) {
	var calls []toolCall
	if len(thread) > 0 {
		calls = thread[len(thread)-1].ToolCalls
	}
	for n, action := range either(gjson.ParseBytes(a.value), "actionRequests", "action_requests").Array() {
		asked := request{ID: fmt.Sprintf("%s-%d", a.ID, n), Name: action.Get("name").Str, Arguments: json.RawMessage(action.Get("args").Raw)}
		if i := slices.IndexFunc(calls, func(call toolCall) bool { return call.Function.Name == asked.Name }); i >= 0 {
			asked.ID = calls[i].ID
			calls = calls[i+1:]
		}
		requests = append(requests, asked)
	}
	return requests
}

func reviewPayload(allowed []bool) any {
	decisions := make([]map[string]string, len(allowed))
	for n, ok := range allowed {
		decisions[n] = map[string]string{"type": "reject"}
		if ok {
			decisions[n]["type"] = "approve"
		}
	}
	return map[string]any{"decisions": decisions}
}
