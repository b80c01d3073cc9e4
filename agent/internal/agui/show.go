package agui

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/internal/outside"
)

// maxUnstreamed bounds the messages of a snapshot that are compared with what has been shown.
const maxUnstreamed = 100

// delta returns the text that an event adds.
func (e event) delta() (string, error) {
	text, ok := unquote(e.Delta)
	if !ok && !isNull(e.Delta) {
		return "", outside.Errorf(outside.Failed, "the delta of a %s is not a string", e.Type)
	}
	return text, nil
}

func (r *run) onText(e event) error {
	text, err := e.delta()
	if err != nil {
		return err
	}
	r.gotGoing = true
	d := r.added.text(e)
	r.added.write(&d.content, text)
	switch {
	case text == "" || d.Role != roleAssistant:
		return nil
	case d.SubagentRunID != "":
		return r.showThought(d, text)
	}
	if d != r.speaking {
		r.host.Paragraph()
	}
	r.speaking = d
	r.shown.WriteString(text)
	return r.host.Text(text)
}

func (r *run) onReasoning(e event) error {
	text, err := e.delta()
	if err != nil {
		return err
	}
	r.gotGoing = true
	d := r.added.reasoning(e)
	r.added.write(&d.content, text)
	return r.showThought(d, text)
}

func (r *run) showThought(d *draft, text string) error {
	if text == "" {
		return nil
	}
	if r.thinking != nil && r.thinking != d {
		text = "\n\n" + text
	}
	r.thinking = d
	return r.host.Thought(text)
}

// showApart shows text as a paragraph of its own.
func (r *run) showApart(text string) error {
	r.speaking = nil
	r.shown.WriteString(text)
	r.host.Paragraph()
	return r.host.Text(text)
}

// ask shows a question. It joins the thread too, so that an agent that keeps none can tell what the next message answers.
func (r *run) ask(open interrupt) error {
	text := open.question(r.shown.String())
	if text == "" {
		return nil
	}
	if !r.session.Snapshots {
		asked := message{ID: r.id + "-" + open.ID, Role: roleAssistant, Content: quote(text)}
		r.session.Messages = append(r.session.Messages, entry{message: asked})
	}
	return r.showApart(text)
}

func (r *run) onToolCall(e event) error {
	text, err := e.delta()
	if err != nil {
		return err
	}
	r.gotGoing = true
	call, isNew := r.added.call(e)
	if call == nil {
		return nil
	}
	r.added.write(&call.arguments, text)
	if !isNew {
		return nil
	}
	// Some agents go on in the same message after a call.
	r.speaking = nil
	return r.host.ToolStarted(outside.ToolCall{ID: call.ID, Name: call.Function.Name})
}

func (r *run) onToolResult(ctx context.Context, e event) error {
	r.gotGoing = true
	r.added.result(e, clip.Middle(textOf(e.Content), maxResultBytes))
	// The event has no way to say that a call failed.
	if err := r.host.ToolEnded(e.ToolCallID, false); err != nil {
		return err
	}
	return r.showFiles(ctx, e.Content)
}

func (r *run) onSnapshot(e event) {
	if e.Messages == nil {
		return
	}
	r.snapshot = e.Messages
	r.added.supersede()
}

// showUnstreamed shows the part of the answer that came as no text event: the snapshot's new messages, or failing those
// a subagent's last message, or the run's result.
func (r *run) showUnstreamed(result json.RawMessage) error {
	for _, m := range r.newInSnapshot() {
		// A snapshot may give a streamed message another ID.
		if text := textOf(m.Content); !strings.Contains(r.shown.String(), strings.TrimSpace(text)) {
			if err := r.showApart(text); err != nil {
				return err
			}
		}
	}
	if r.shown.Len() > 0 {
		return nil
	}
	if text, _ := unquote(result); text != "" {
		return r.showApart(text)
	}
	if last := r.added.lastText; last != nil && last.Role == roleAssistant && last.content.Len() > 0 {
		return r.showApart(last.content.String())
	}
	return nil
}

// newInSnapshot returns the agent's own messages since the user's last, less those that were sent or streamed.
func (r *run) newInSnapshot() (messages []message) {
	for _, m := range slices.Backward(r.snapshot) {
		if m.Role == roleUser || len(messages) == maxUnstreamed {
			break
		}
		old, sent := r.sent[m.ID]
		if (sent && textOf(old.Content) == textOf(m.Content)) || r.added.hasText(m.ID) {
			continue
		}
		if m.Role == roleAssistant && m.SubagentRunID == "" {
			messages = append(messages, m)
		}
	}
	slices.Reverse(messages)
	return messages
}
