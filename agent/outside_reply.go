package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/redact"
	"github.com/parley/parley/wire"
)

const (
	maxNotices     = 50
	maxNoticeBytes = 2000
	// maxReportedTokens keeps a wild count from overflowing the sums.
	maxReportedTokens = 1 << 32
)

func (h *outsideHost) Text(delta string) error { return h.emit(delta, false) }

func (h *outsideHost) Thought(delta string) error { return h.emit(delta, true) }

func (h *outsideHost) emit(delta string, thinking bool) error {
	if delta == "" {
		return nil
	}
	return h.do(func() error {
		if h.received == 0 {
			h.firstOutput = time.Now()
		}
		h.received += len(delta)
		h.run.answered = h.run.answered || (!thinking && strings.TrimSpace(delta) != "")
		return h.events.Emit(provider.Delta{Thinking: thinking, Text: []byte(strings.ToValidUTF8(delta, "\uFFFD"))})
	})
}

func (h *outsideHost) Paragraph() {
	_ = h.do(h.paragraph) // A failure ends the answer.
}

func (h *outsideHost) paragraph() error {
	err := h.events.deltas.flush()
	h.journal.Paragraph()
	return err
}

func (h *outsideHost) Notice(text string) error {
	return h.do(func() error { return h.notice(text) })
}

func (h *outsideHost) notice(text string) error {
	part := noticePart(h.run.redactor, text)
	if h.notices[part] {
		return nil
	}
	if len(h.notices) == maxNotices {
		return outside.Errorf(outside.Failed, "over %d things in its answer could not be shown or allowed", maxNotices)
	}
	h.notices[part] = true
	h.events.Announce(part)
	return nil
}

func noticePart(redactor *redact.Redactor, text string) wire.Part {
	return wire.Part{Kind: wire.PartNotice, Notice: wire.FileNotice{Note: clip.Middle(redactor.String(text), maxNoticeBytes)}}
}

func (h *outsideHost) File(ctx context.Context, name, mimeType string, data []byte) error {
	return h.do(func() error {
		mask := h.run.redactor.String
		file := tool.File{Name: mask(name), MimeType: mask(mimeType), Data: data}
		kept, err := keepMasked(ctx, h.run.in, file, mask)
		if refusal, refused := errors.AsType[*wire.Error](err); refused {
			return h.notice(fmt.Sprintf("The agent's file %.100q could not be sent: %s.", cmp.Or(file.Name, "file"), refusal.Message))
		}
		if err == nil {
			h.run.answered = true
			h.events.Announce(wire.Part{Kind: wire.PartFile, File: &kept})
		}
		return err
	})
}

func (h *outsideHost) Used(u provider.Usage) {
	bounded := func(count int64) int64 { return min(max(count, 0), maxReportedTokens) }
	bound := func(u provider.Usage) provider.Usage {
		return provider.Usage{Input: bounded(u.Input), Output: bounded(u.Output), CacheRead: bounded(u.CacheRead), CacheWrite: bounded(u.CacheWrite)}
	}
	_ = h.do(func() error { // It fails only once the answer has ended.
		h.usage = bound(h.usage.Plus(bound(u)))
		return nil
	})
}

// finish ends an answer that is whole. With requests it commits a step, and the turn waits unless nobody has to be asked.
func (h *outsideHost) finish(ctx context.Context, requests []outside.Request) error {
	if err := h.events.deltas.flush(); err != nil {
		return err
	}
	if err := h.endCalls(false, requests); err != nil || len(requests) == 0 {
		return cmp.Or(err, h.events.announceErr)
	}
	step, err := h.commitRequests(ctx, requests, false)
	if err == nil {
		h.run.beginRound(step)
	}
	return err
}
