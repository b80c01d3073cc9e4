package exchange

import (
	"bytes"
	"crypto/rand"
	"slices"

	"github.com/parley/parley/agent/provider"
)

// AppendCall adds a finished call to calls. It gets a new ID if the server gave none, or one already in use.
func AppendCall(calls []provider.ToolCall, id, name string, arguments []byte) ([]provider.ToolCall, error) {
	if name == "" {
		return nil, &provider.Error{Kind: provider.APIError, Transient: true, Detail: "a tool call has no name"}
	}
	if id == "" || slices.ContainsFunc(calls, func(c provider.ToolCall) bool { return c.ID == id }) {
		id = "call_" + rand.Text()
	}
	if len(bytes.TrimSpace(arguments)) == 0 {
		arguments = []byte("{}")
	}
	return append(calls, provider.ToolCall{ID: id, Name: name, Arguments: string(arguments)}), nil
}
