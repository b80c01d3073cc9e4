package agui

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// schema is the JSON Schema of an interrupt's answer. It may be absent. It is read only to shape an answer: the agent validates it.
type schema struct{ gjson.Result }

func parseSchema(raw json.RawMessage) schema {
	if !isObject(raw) {
		return schema{}
	}
	return schema{gjson.ParseBytes(raw)}
}

func (s schema) kind() string { return s.Get("type").Str }

// onlyField returns the one field that an object needs: its only required one, or else its only one.
func (s schema) onlyField() (name string, field schema, ok bool) {
	fields := s.Get("properties").Map()
	required := s.Get("required").Array()
	switch {
	case len(required) == 1:
		name = required[0].Str
	case len(required) == 0 && len(fields) == 1:
		for name = range fields {
			break
		}
	}
	return name, schema{fields[name]}, name != ""
}

// flag reports whether the answer is a yes or a no, and names its field if it is in an object.
func (s schema) flag() (name string, ok bool) {
	if s.kind() == "boolean" {
		return "", true
	}
	if s.Get("properties.approved.type").Str == "boolean" {
		return "approved", true
	}
	name, field, ok := s.onlyField()
	return name, ok && field.kind() == "boolean"
}

// hint tells a person what form their answer must have. It is empty if any text will do.
func (s schema) hint() string {
	if _, field, ok := s.onlyField(); ok {
		s = field
	}
	var choices []string
	for _, choice := range s.Get("enum").Array() {
		choices = append(choices, choice.String())
	}
	switch kind := s.kind(); {
	case len(choices) > 0:
		return "Answer with one of: " + strings.Join(choices, ", ")
	case kind == "number" || kind == "integer":
		return "Answer with a number."
	case kind == "object" || kind == "array":
		return "Answer with JSON that fits this schema: " + s.Get("@ugly").Raw
	}
	return ""
}

// payload gives a person's text the form that the schema asks for, as far as it can.
func (s schema) payload(text string) any {
	name, field, ok := s.onlyField()
	if !ok {
		return s.value(text)
	}
	if trimmed := json.RawMessage(strings.TrimSpace(text)); isObject(trimmed) && json.Valid(trimmed) && field.kind() != "object" {
		return trimmed
	}
	return map[string]any{name: field.value(text)}
}

func (s schema) value(text string) any {
	trimmed := strings.TrimSpace(text)
	for _, choice := range s.Get("enum").Array() {
		if choice.Type != gjson.Null && strings.EqualFold(choice.String(), trimmed) {
			return json.RawMessage(choice.Raw)
		}
	}
	if kind := s.kind(); kind != "" && kind != "string" && trimmed != "null" && json.Valid([]byte(trimmed)) {
		return json.RawMessage(trimmed)
	}
	return text
}
