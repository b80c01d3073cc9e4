package dialect

import (
	"fmt"
	"slices"

	"github.com/parley/parley/agent/internal/quirk"
	"github.com/parley/parley/agent/provider"
)

// noText stands where servers demand content and there is none.
const noText = "(empty)"

// lastOfUser returns the position of the message to answer, or -1.
func lastOfUser(messages []provider.Message) int {
	for i, m := range slices.Backward(messages) {
		if m.Role == provider.RoleUser {
			return i
		}
	}
	return -1
}

// leaveOut removes the reasoning and the images that the quirks forbid.
func leaveOut(messages []provider.Message, q quirk.Set) {
	newest := lastOfUser(messages)
	for i := range messages {
		m := &messages[i]
		if q.Has(quirk.NoReplay) {
			m.Replay = nil
		}
		if len(m.Images) > 0 && (q.Has(quirk.NoImages) || q.Has(quirk.OnlyNewImages) && i != newest) {
			m.Text = paragraphs(m.Text, fmt.Sprintf("[%d image(s) left out here, which you cannot see.]", len(m.Images)))
			m.Images = nil
		}
	}
}

// moveImagesBehindResults waits for the last result of a step, since nothing may come between them.
func moveImagesBehindResults(messages []provider.Message, q quirk.Set) []provider.Message {
	out := make([]provider.Message, 0, len(messages))
	var images []provider.Image
	for i, m := range messages {
		if m.Role == provider.RoleTool {
			images = append(images, m.Images...)
			m.Images = nil
		}
		out = append(out, m)
		moreResults := i+1 < len(messages) && messages[i+1].Role == provider.RoleTool
		if moreResults || len(images) == 0 {
			continue
		}
		if q.Has(quirk.ReplyAfterResults) {
			out = append(out, provider.Message{Role: provider.RoleAssistant, Text: "I have the results."})
		}
		out = append(out, provider.Message{Role: provider.RoleUser, Text: "Images from the tool results above:", Images: images})
		images = nil
	}
	return out
}

// alternate joins neighbours of one role and fills what is empty, so that the user begins and the two sides take turns.
func alternate(messages []provider.Message) []provider.Message {
	out := messages[:0]
	for _, m := range messages {
		last := len(out) - 1
		switch {
		case m.Role == provider.RoleAssistant && isEmpty(m):
		case last >= 0 && m.Role == out[last].Role && m.Role != provider.RoleTool:
			m.Text = paragraphs(out[last].Text, m.Text)
			m.Images = slices.Concat(out[last].Images, m.Images)
			out[last] = m
		default:
			out = append(out, m)
		}
	}
	if len(out) == 0 || out[0].Role != provider.RoleUser {
		out = slices.Insert(out, 0, provider.Message{Role: provider.RoleUser})
	}
	for i, m := range out {
		if isEmpty(m) {
			out[i].Text = noText
		}
	}
	return out
}

func isEmpty(m provider.Message) bool { return isBlank(m.Text) && len(m.Images)+len(m.ToolCalls) == 0 }
