package anthropic

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/exchange"
)

// messages joins tool results and a user's message that follows them, since the API has only two roles.
func messages(req provider.Request, images *exchange.Images) []message {
	type turn struct {
		role   provider.Role
		blocks []block
	}
	var turns []turn
	for _, m := range req.Messages {
		next := turn{role: provider.RoleUser}
		switch m.Role {
		case provider.RoleUser:
			next.blocks = appendText(imageBlocks(m.Images, images), m.Text)
		case provider.RoleAssistant:
			recorded := exchange.DecodeReplay[layout](author(req), m.Replay)
			next = turn{m.Role, recorded.arrange(m.Text, toolUses(m.ToolCalls))}
		case provider.RoleTool:
			next.blocks = []block{toolResult(m, images)}
		}
		if last := len(turns) - 1; last >= 0 && turns[last].role == next.role {
			turns[last].blocks = append(turns[last].blocks, next.blocks...)
		} else {
			turns = append(turns, next)
		}
	}
	out := make([]message, len(turns))
	for i, t := range turns {
		out[i] = message{t.role, t.blocks}
		if t.role == provider.RoleUser {
			out[i].Content = plainIfText(t.blocks)
		}
	}
	return out
}

// plainIfText returns blocks that are all text as one string.
func plainIfText(blocks []block) any {
	if slices.ContainsFunc(blocks, func(b block) bool { return b.Type != textBlock }) {
		return blocks
	}
	texts := make([]string, len(blocks))
	for i, b := range blocks {
		texts[i] = b.Text
	}
	return strings.Join(texts, "\n\n")
}

func appendText(blocks []block, text string) []block {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, block{Type: textBlock, Text: text})
}

func imageBlocks(shown []provider.Image, images *exchange.Images) (blocks []block) {
	for _, image := range shown {
		blocks = append(blocks, block{Type: imageBlock, Source: imageSource{"base64", image.MimeType, images.StandIn(image)}})
	}
	return blocks
}

func toolUses(calls []provider.ToolCall) (blocks []block) {
	for _, call := range calls {
		blocks = append(blocks, block{Type: toolUseBlock, ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)})
	}
	return blocks
}

func toolResult(m provider.Message, images *exchange.Images) block {
	content := append(appendText(nil, m.Text), imageBlocks(m.Images, images)...)
	return block{Type: toolResultBlock, ToolUseID: m.ToolCallID, IsError: m.IsError, Content: plainIfText(content)}
}
