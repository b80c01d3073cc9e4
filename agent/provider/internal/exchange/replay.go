package exchange

import (
	"encoding/json"

	"github.com/parley/parley/agent/provider"
)

// Author says who wrote a Replay. Signatures hold only for the model that made them,
// and other servers refuse the fields, so after a fallback they are left out.
type Author struct {
	Protocol string `json:"protocol"`
	Model    string `json:"model"`
}

type envelope struct {
	Author
	Content json.RawMessage `json:"content"`
}

// Seal encodes content as a Replay.
func (a Author) Seal(content any) (json.RawMessage, error) {
	encoded, err := json.Marshal(content)
	if err == nil {
		encoded, err = json.Marshal(envelope{a, encoded})
	}
	if err != nil {
		return nil, &provider.Error{Kind: provider.APIError, Detail: "cannot keep the reasoning: " + err.Error()}
	}
	return encoded, nil
}

// Open decodes a Replay that author sealed. For any other it returns the zero value.
func Open[T any](author Author, replay json.RawMessage) T {
	var none T
	if len(replay) == 0 {
		return none
	}
	var sealed envelope
	var content T
	if json.Unmarshal(replay, &sealed) != nil || sealed.Author != author ||
		json.Unmarshal(sealed.Content, &content) != nil {
		return none
	}
	return content
}
