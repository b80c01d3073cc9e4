package acp

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"
)

// withOtherMembers adds to an object the members that only the earlier one has. A request may repeat just a part of a call's
// input, such as a command without the folder in which it runs.
func withOtherMembers(input, earlier json.RawMessage) json.RawMessage {
	own := decode[map[string]json.RawMessage](input)
	others := gjson.ParseBytes(earlier)
	if len(own) == 0 || !others.IsObject() {
		return input
	}
	merged := bytes.Clone(bytes.TrimSuffix(input, []byte("}")))
	for key, value := range others.ForEach {
		if own[key.Str] == nil {
			merged = fmt.Appendf(merged, ",%s:%s", key.Raw, value.Raw)
		}
	}
	return append(merged, '}')
}

type diff struct {
	Path    string  `json:"path"`
	OldText *string `json:"oldText"`
	NewText string  `json:"newText"`
}

// arguments is what an approver sees: the call's input, inside an object if the agent has said more about the call.
func (c toolCall) arguments() json.RawMessage {
	all := struct {
		Input     json.RawMessage `json:"arguments,omitempty"`
		Locations json.RawMessage `json:"locations,omitempty"`
		Diffs     []diff          `json:"diffs,omitempty"`
		Notes     []string        `json:"notes,omitempty"`
	}{Input: c.RawInput}
	if !namesEveryPath(c.RawInput, c.Locations) {
		all.Locations = c.Locations
	}
	for _, item := range decode[[]struct {
		diff
		Type    string
		Content content
	}](c.Content) {
		if item.Type == "diff" {
			all.Diffs = append(all.Diffs, item.diff)
		} else if item.Content.Text != "" {
			all.Notes = append(all.Notes, item.Content.Text)
		}
	}
	if all.Locations == nil && all.Diffs == nil && all.Notes == nil {
		return c.RawInput
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	// An approver must be able to read "a && b > c".
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(all) // Each part was valid JSON.
	return bytes.TrimSpace(encoded.Bytes())
}

// namesEveryPath reports whether the locations would tell an approver nothing that the input does not.
func namesEveryPath(input, locations json.RawMessage) bool {
	named := map[string]bool{}
	for _, value := range gjson.ParseBytes(input).ForEach {
		named[value.Str] = true
	}
	for _, location := range decode[[]struct{ Path string }](locations) {
		if !named[location.Path] {
			return false
		}
	}
	return true
}
