package openai

import (
	"encoding/json"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/exchange"
	"github.com/parley/parley/wire"
)

type request struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	Tools         []tool    `json:"tools,omitempty"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int                `json:"max_tokens,omitempty"`
	MaxCompletionTokens int                `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     wire.ThinkingLevel `json:"reasoning_effort,omitempty"`
}

type message struct {
	Role provider.Role `json:"role"`
	// Content is a string, a list of parts, or nil beside tool calls.
	Content          any              `json:"content"`
	ToolCalls        []toolCall       `json:"tool_calls,omitempty"`
	ToolCallID       string           `json:"tool_call_id,omitempty"`
	ReasoningContent *string          `json:"reasoning_content,omitempty"`
	ReasoningDetails []map[string]any `json:"reasoning_details,omitempty"`
}

type part struct {
	Type     string   `json:"type"`
	Text     string   `json:"text,omitempty"`
	ImageURL imageURL `json:"image_url,omitzero"`
}

type imageURL struct {
	URL string `json:"url"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type toolCall struct {
	ID           string          `json:"id"`
	Type         string          `json:"type"`
	Function     function        `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

func newRequest(req provider.Request, maxTokensField string, images *exchange.Images) *request {
	out := &request{Model: req.Model, Messages: messages(req, images), Stream: true}
	out.StreamOptions.IncludeUsage = true
	if maxTokensField == "max_completion_tokens" {
		out.MaxCompletionTokens = req.MaxTokens
	} else {
		out.MaxTokens = req.MaxTokens
	}
	if req.Thinking != wire.ThinkingOff {
		out.ReasoningEffort = req.Thinking
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{"function", function{Name: t.Name, Description: t.Description, Parameters: exchange.Schema(t)}})
	}
	return out
}

func messages(req provider.Request, images *exchange.Images) []message {
	out := make([]message, 0, len(req.Messages)+1)
	if req.System != "" {
		out = append(out, message{Role: "system", Content: req.System})
	}
	var toolImages []provider.Image
	for i, m := range req.Messages {
		switch m.Role {
		case provider.RoleUser:
			out = append(out, userMessage(m.Text, m.Images, images))
		case provider.RoleAssistant:
			out = append(out, assistantMessage(m, exchange.DecodeReplay[replay](author(req), m.Replay)))
		case provider.RoleTool:
			out = append(out, message{Role: m.Role, Content: m.Text, ToolCallID: m.ToolCallID})
			// A result cannot hold images, and nothing may come between the results of one message.
			toolImages = append(toolImages, m.Images...)
			lastResult := i+1 == len(req.Messages) || req.Messages[i+1].Role != provider.RoleTool
			if lastResult && len(toolImages) > 0 {
				out = append(out, userMessage("Images from the tool results above:", toolImages, images))
				toolImages = nil
			}
		}
	}
	return out
}

func userMessage(text string, shown []provider.Image, images *exchange.Images) message {
	if len(shown) == 0 {
		return message{Role: provider.RoleUser, Content: text}
	}
	var parts []part
	if text != "" {
		parts = append(parts, part{Type: "text", Text: text})
	}
	for _, image := range shown {
		url := "data:" + image.MimeType + ";base64," + images.StandIn(image)
		parts = append(parts, part{Type: "image_url", ImageURL: imageURL{url}})
	}
	return message{Role: provider.RoleUser, Content: parts}
}

func assistantMessage(m provider.Message, kept replay) message {
	out := message{Role: m.Role, ReasoningContent: kept.ReasoningContent, ReasoningDetails: kept.ReasoningDetails}
	if m.Text != "" || len(m.ToolCalls) == 0 {
		out.Content = m.Text
	}
	for i, call := range m.ToolCalls {
		out.ToolCalls = append(out.ToolCalls, toolCall{
			ID: call.ID, Type: "function", ExtraContent: kept.ExtraContent[i],
			Function: function{Name: call.Name, Arguments: exchange.ObjectArguments(call)},
		})
	}
	return out
}
