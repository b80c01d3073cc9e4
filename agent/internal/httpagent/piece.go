package httpagent

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/url"
	"strings"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/outside"
)

// piece is a whole JSON answer, or one event of a stream. A null is the same as a field that is left out.
type piece struct {
	Text        *string          `json:"text"`
	Thinking    string           `json:"thinking"`
	Attachments []attachment     `json:"attachments"`
	Usage       *json.RawMessage `json:"usage"`
	Approval    *approval        `json:"approval"`
	Error       any              `json:"error"`
	// Message is read only to recognize n8n's default answer.
	Message any `json:"message"`
}

type attachment struct {
	Name     string `json:"name"`
	MimeType string `json:"mimeType"`
	Data     []byte `json:"data"`
	URL      string `json:"url"`
}

type usage struct {
	InputTokens  *int64 `json:"inputTokens"`
	OutputTokens int64  `json:"outputTokens"`
}

// approval asks whether the agent may make a call.
type approval struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Title     string          `json:"title,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// parsePiece's errors quote nothing of data. The name of a field that has the wrong type is one of ours.
func parsePiece(data []byte) (p piece, err error) {
	err = json.Unmarshal(data, &p)
	if err == nil {
		return p, nil
	}
	if _, ok := errors.AsType[base64.CorruptInputError](err); ok {
		return p, outside.Errorf(outside.Failed, `the "data" of an attachment is not base64`)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return p, outside.Errorf(outside.Failed, "the %q of its answer has the wrong type", wrong.Field)
	}
	return p, cmp.Or(oncehttp.CutShort(data), nonsense("it sent something other than one JSON object"))
}

// answers reports whether the piece could be a turn's whole answer.
func (p piece) answers() bool {
	_, failed := p.failure()
	return p.Text != nil || len(p.Attachments) > 0 || p.Approval != nil || failed
}

// failure reads "error", which is a text or has a "message". Many agents send an empty or false one beside a good answer.
func (p piece) failure() (said string, failed bool) {
	switch e := p.Error.(type) {
	case nil:
		return "", false
	case bool:
		return "", e
	case string:
		return e, e != ""
	case map[string]any:
		said, _ = e["message"].(string)
		return said, len(e) > 0
	}
	return "", true
}

func (r *reply) show(ctx context.Context, p piece) error {
	r.noteUsage(p.Usage)
	if p.Thinking != "" {
		if err := r.host.Thought(p.Thinking); err != nil {
			return err
		}
	}
	if p.Text != nil && *p.Text != "" {
		if err := r.showText(*p.Text); err != nil {
			return err
		}
	}
	for _, file := range p.Attachments {
		if err := r.attach(ctx, file); err != nil {
			return err
		}
	}
	if said, failed := p.failure(); failed {
		return &outside.Error{Fault: outside.Failed, Cause: "it reported an error", Said: said}
	}
	return r.ask(p.Approval)
}

// noteUsage ignores a report that it cannot read, so that the answer stands and its tokens are estimated.
func (r *reply) noteUsage(report *json.RawMessage) {
	var u usage
	if report == nil || json.Unmarshal(*report, &u) != nil {
		return
	}
	// Counts under other names, such as OpenAI's, must not pass for a report of none.
	if u.InputTokens != nil || u.OutputTokens > 0 {
		input := cmp.Or(u.InputTokens, new(int64))
		r.usage = &provider.Usage{Input: max(*input, 0), Output: max(u.OutputTokens, 0)}
	}
}

func (r *reply) showText(text string) error {
	if r.afterLink {
		r.host.Paragraph()
	}
	r.afterLink = false
	return r.host.Text(text)
}

func (r *reply) attach(ctx context.Context, file attachment) error {
	if len(file.Data) > 0 || (file.Data != nil && file.URL == "") {
		return r.host.File(ctx, file.Name, file.MimeType, file.Data)
	}
	address, err := url.Parse(file.URL)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") {
		return outside.Errorf(outside.Failed, `an attachment has neither "data" in base64 nor a "url" that begins with http`)
	}
	r.host.Paragraph()
	r.afterLink = true
	return r.host.Text(strings.TrimPrefix(file.Name+": "+address.String(), ": "))
}

// ask notes an approval, which takes effect only if the answer ends well.
func (r *reply) ask(a *approval) error {
	switch {
	case a == nil:
		return nil
	case a.ID == "" || a.Name == "":
		return outside.Errorf(outside.Failed, `its "approval" needs an "id" and a "name"`)
	case r.asked != nil:
		return outside.Errorf(outside.Failed, "it asked for two approvals in one answer: ask for the second after the decision on the first")
	}
	r.asked = a
	return nil
}
