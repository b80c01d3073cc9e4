package httpagent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/outside"
)

const (
	expected = `it must answer with JSON such as {"text": "…"}, with text/plain, or with text/event-stream`
	// maxErrorBytes bounds the body that is read beside a status of failure.
	maxErrorBytes = 64 << 10
	// textBuffer is larger than what a transform.Reader decodes at once, so that no read ends inside a character.
	textBuffer    = 8 << 10
	byteOrderMark = "\uFEFF"
)

// reply reads one answer, and passes it to the host.
type reply struct {
	host  outside.Host
	limit int

	// usage is the last that was reported. It and asked may be nil.
	usage *provider.Usage
	asked *approval
	// afterLink is set while the last thing shown is a link.
	afterLink bool
}

func nonsense(what string) error { return outside.Errorf(outside.Failed, "%s: %s", what, expected) }

func (r *reply) read(ctx context.Context, answer *oncehttp.Answer) error {
	if err := answer.Check(); err != nil {
		return withExplanation(err, answer)
	}
	switch media := answer.MediaType; {
	case answer.StatusCode == http.StatusNoContent || answer.ContentLength == 0:
		return nonsense("its answer is empty")
	case isJSON(media):
		return r.readJSON(ctx, answer)
	case media == "text/plain":
		return r.readText(answer)
	case media == "text/event-stream":
		return r.readEvents(ctx, answer)
	case media == "text/html":
		return nonsense("its answer is text/html, which is also what Flask and Express call a bare string")
	}
	return nonsense("its answer has another Content-Type")
}

// isJSON is true of no type at all, which is what Node.js sends unless it is told otherwise.
func isJSON(media string) bool {
	return media == "" || media == "application/json" || strings.HasSuffix(media, "+json")
}

// withExplanation adds the "error" of a JSON body to a failure. Any other body may be a stack trace, and is not for people.
func withExplanation(err error, answer *oncehttp.Answer) error {
	failure, ok := errors.AsType[*outside.Error](err)
	if !ok || !isJSON(answer.MediaType) {
		return err
	}
	var body piece
	if json.NewDecoder(io.LimitReader(answer.Body, maxErrorBytes)).Decode(&body) == nil {
		failure.Said, _ = body.failure()
	}
	return failure
}

// decoded returns a body in valid UTF-8, which may begin with a byte order mark.
func decoded(body io.Reader, declared string) (io.Reader, error) {
	charset := unicode.UTF8
	if declared != "" {
		var err error
		if charset, err = htmlindex.Get(declared); err != nil {
			return nil, outside.Errorf(outside.Failed, "its answer is in an unknown charset: use UTF-8")
		}
	}
	if charset == unicode.UTF8 {
		// A decoder that looks for the mark holds the first bytes back.
		return transform.NewReader(body, charset.NewDecoder()), nil
	}
	return transform.NewReader(body, unicode.BOMOverride(charset.NewDecoder())), nil
}

func (r *reply) readText(answer *oncehttp.Answer) error {
	text, err := decoded(answer.Body, answer.Charset)
	if err != nil {
		return err
	}
	buffer := make([]byte, textBuffer)
	for total := 0; ; {
		n, err := text.Read(buffer)
		delta := string(buffer[:n])
		if total == 0 {
			delta = strings.TrimPrefix(delta, byteOrderMark)
		}
		total += n
		if delta != "" {
			if err := r.host.Text(delta); err != nil {
				return err
			}
		}
		switch {
		case errors.Is(err, io.EOF) && total == 0:
			return nonsense("its answer is empty")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

func (r *reply) readJSON(ctx context.Context, answer *oncehttp.Answer) error {
	text, err := decoded(answer.Whole(), answer.Charset)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(text, int64(r.limit)+1))
	if err != nil {
		return err
	}
	if len(data) > r.limit {
		return outside.Errorf(outside.Failed, "its answer is larger than %s", bytesize.Limit(r.limit))
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte(byteOrderMark)))
	if len(data) == 0 {
		return nonsense("its answer is empty")
	}
	// n8n answers with a list of its items.
	var items []json.RawMessage
	if data[0] == '[' && json.Unmarshal(data, &items) == nil && len(items) == 1 {
		data = items[0]
	}
	whole, err := parsePiece(data)
	switch {
	case err != nil:
		return err
	case whole.answers():
		return r.show(ctx, whole)
	case whole.Message == "Workflow was started":
		return nonsense(`it answered before its workflow had run (in n8n's Webhook node, set Respond to "When Last Node Finishes")`)
	}
	return nonsense(`its JSON has no "text"`)
}

func (r *reply) readEvents(ctx context.Context, answer *oncehttp.Answer) error {
	var answered, ignored bool
	err := answer.Events(r.limit, "data: [DONE]", func(event sse.Event) (bool, error) {
		data := bytes.TrimSpace(event.Data)
		if string(data) == "[DONE]" && !oncehttp.IsError(event) {
			return true, nil
		}
		p, err := parsePiece(data)
		switch name := string(event.Name); {
		case oncehttp.IsError(event):
			r.noteUsage(p.Usage)
			return false, oncehttp.ErrorOf(event)
		case len(data) == 0, err != nil && name != "" && name != "message":
			// Keep-alives, and events of the agent's own.
			return false, nil
		case err != nil:
			return false, err
		}
		answered = answered || p.answers()
		ignored = ignored || !p.answers() && p.Thinking == "" && p.Usage == nil
		return false, r.show(ctx, p)
	})
	if err != nil {
		return err
	}
	if ignored && !answered {
		return outside.Errorf(outside.Failed, `none of its events has a "text": each must be JSON such as {"text": "a delta"}`)
	}
	answer.Drain()
	return nil
}
