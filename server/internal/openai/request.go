package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/parley/parley/chat"
	"github.com/parley/parley/wire"
)

// completionRequest holds the fields of OpenAI's request that have an effect, or that cannot be ignored in good faith.
type completionRequest struct {
	Model    string `json:"model"`
	Messages []struct {
		Role    string       `json:"role"`
		Content contentParts `json:"content"`
		Refusal string       `json:"refusal"`
	} `json:"messages"`
	Stream        bool `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	N                   int `json:"n"`
	ToolChoice          any `json:"tool_choice"`
	ResponseFormat      struct {
		Type string `json:"type"`
	} `json:"response_format"`
}

// contentParts is a message's content, which may also be written as one string.
type contentParts []contentPart

type contentPart struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
	fileFields
}

func (parts *contentParts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]contentPart)(parts))
	}
	*parts = contentParts{{Type: "text"}}
	return json.Unmarshal(data, &(*parts)[0].Text)
}

// messageGroup is what one side said before the other spoke.
type messageGroup struct {
	texts []string
	files []sentFile
}

func (u messageGroup) text() string { return strings.Join(u.texts, "\n\n") }
func (u messageGroup) empty() bool  { return len(u.texts)+len(u.files) == 0 }

func (u *messageGroup) add(parts contentParts) {
	for _, part := range parts {
		switch part.Type {
		case "text", "refusal":
			if text := cmp.Or(part.Text, part.Refusal); text != "" {
				u.texts = append(u.texts, text)
			}
		case "image_url":
			u.files = append(u.files, fileAt("image", "", part.ImageURL.URL))
		case "file":
			u.files = append(u.files, fileAt(cmp.Or(part.File.Name, "file"), "", part.File.Data))
		case "input_audio":
			format := part.InputAudio.Format
			u.files = append(u.files, fileAt("audio."+format, "audio/"+format, part.InputAudio.Data))
		default:
			refusal := wire.Errorf(wire.CodeInvalidRequest, "content of type %.32q is not supported: use text, image_url, input_audio or file", part.Type)
			u.files = append(u.files, sentFile{name: fmt.Sprintf("%.32s", part.Type), refusal: refusal})
		}
	}
}

func (r completionRequest) check() error {
	switch {
	case r.Model == "":
		return wire.Errorf(wire.CodeInvalidRequest, "model is required: choose an agent from /v1/models")
	case r.N > 1:
		return wire.Errorf(wire.CodeInvalidRequest, "n must be 1: an agent gives one reply")
	case r.ToolChoice != nil && r.ToolChoice != "auto" && r.ToolChoice != "none":
		return wire.Errorf(wire.CodeInvalidRequest, "tool_choice cannot demand a call: an agent uses its own tools, and not the caller's")
	case r.ResponseFormat.Type != "" && r.ResponseFormat.Type != "text":
		return wire.Errorf(wire.CodeInvalidRequest, "response_format must be text: ask for JSON in the message")
	}
	return nil
}

// conversation is a request's messages: the one to answer, and its context.
type conversation struct {
	last  messageGroup
	given chat.Given
	// earlierFiles holds the files of each of given's turns.
	earlierFiles [][]sentFile
}

func (r completionRequest) conversation() (c conversation, err error) {
	var system, reply messageGroup
	for _, m := range r.Messages {
		switch m.Role {
		case "system", "developer":
			system.add(m.Content)
		case "assistant":
			reply.add(append(m.Content, contentPart{Type: "refusal", Refusal: m.Refusal}))
		case "user", "tool", "function":
			if !reply.empty() {
				c.endTurn(reply)
				reply = messageGroup{}
			}
			c.last.add(m.Content)
		default:
			return c, wire.Errorf(wire.CodeInvalidRequest, "a message's role must be system, developer, user, assistant or tool")
		}
	}
	if c.last.empty() || !reply.empty() {
		err = wire.Errorf(wire.CodeInvalidRequest, "messages must end with a user's message that has content")
	}
	// Models take files only from a user.
	c.last.files = append(c.last.files, system.files...)
	c.given.System = system.text()
	c.given.MaxOutputTokens = max(cmp.Or(r.MaxCompletionTokens, r.MaxTokens), 0)
	return c, err
}

// endTurn makes the last message and its reply an earlier turn. The reply's files, if any, go with that message.
func (c *conversation) endTurn(reply messageGroup) {
	// Providers refuse an empty message, which is what precedes an assistant's greeting.
	c.given.Turns = append(c.given.Turns, chat.GivenTurn{Text: cmp.Or(c.last.text(), "[No text.]"), Reply: reply.text()})
	c.earlierFiles = append(c.earlierFiles, append(c.last.files, reply.files...))
	c.last = messageGroup{}
}
