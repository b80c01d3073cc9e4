package exchange

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/quirk"
	"github.com/parley/parley/agent/provider"
)

// Streams reports whether the answer is asked for as a stream.
func Streams(req provider.Request) bool {
	return !req.Quirks.Has(quirk.NoStreaming) && gjson.GetBytes(req.ExtraBody, "stream").Type != gjson.False
}

// withExtra merges the members of extra into a JSON object, as a JSON merge patch does:
// objects are merged, null removes a member, and any other value replaces it. Both must be valid.
func withExtra(object, extra []byte) ([]byte, error) {
	members := map[string]json.RawMessage{}
	if gjson.ParseBytes(object).IsObject() {
		if err := json.Unmarshal(object, &members); err != nil {
			return nil, err
		}
	}
	for name, value := range gjson.ParseBytes(extra).Map() {
		switch {
		case value.Type == gjson.Null:
			delete(members, name)
		case value.IsObject():
			merged, err := withExtra(members[name], []byte(value.Raw))
			if err != nil {
				return nil, err
			}
			members[name] = merged
		default:
			members[name] = json.RawMessage(value.Raw)
		}
	}
	return marshal(members)
}

func marshal(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return encoded.Bytes(), err
}
