package anthropic

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/exchange"
)

// placeholder stands where the API demands content and there is none.
const placeholder = "(empty)"

// messages shapes a history as the API demands: roles alternate, and no message or text is empty.
func messages(req provider.Request, images *exchange.Images) []message {
	type turn struct {
		role   provider.Role
		blocks []block
	}
	var turns []turn
	ids := callIDs{used: map[string]bool{}, latest: map[string]string{}}
	for i, m := range req.Messages {
		next := turn{role: provider.RoleUser}
		switch m.Role {
		case provider.RoleUser:
			next.blocks = appendText(imageBlocks(m.Images, images), m.Text)
			// Without it, the model would be asked to continue its own last reply.
			if len(next.blocks) == 0 && i == len(req.Messages)-1 {
				next.blocks = appendText(nil, placeholder)
			}
		case provider.RoleAssistant:
			recorded := exchange.DecodeReplay[layout](author(req), m.Replay)
			calls := ids.toolUses(m.ToolCalls)
			next = turn{m.Role, recorded.arrange(m.Text, calls)}
		case provider.RoleTool:
			next.blocks = []block{ids.toolResult(m, images)}
		}
		switch last := len(turns) - 1; {
		case len(next.blocks) == 0:
		case last >= 0 && turns[last].role == next.role:
			turns[last].blocks = append(turns[last].blocks, next.blocks...)
		default:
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

var notInID = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// callIDs renames the calls of other providers, which may repeat an ID or use characters that the API refuses.
type callIDs struct {
	used   map[string]bool
	latest map[string]string
}

func (ids callIDs) toolUses(calls []provider.ToolCall) (blocks []block) {
	for _, call := range calls {
		id := notInID.ReplaceAllString(call.ID, "_")
		for ids.used[id] {
			id += "_" + strconv.Itoa(len(ids.used))
		}
		ids.used[id] = true
		ids.latest[call.ID] = id
		blocks = append(blocks, block{Type: toolUseBlock, ID: id, Name: call.Name, Input: json.RawMessage(exchange.ObjectArguments(call))})
	}
	return blocks
}

func (ids callIDs) toolResult(m provider.Message, images *exchange.Images) block {
	result := block{Type: toolResultBlock, ToolUseID: ids.latest[m.ToolCallID], IsError: m.IsError}
	if content := append(appendText(nil, m.Text), imageBlocks(m.Images, images)...); len(content) > 0 {
		result.Content = plainIfText(content)
	} else if m.IsError {
		result.Content = placeholder
	}
	return result
}
