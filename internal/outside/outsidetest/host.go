// Package outsidetest has a Host that records what a client reports, for the tests of clients.
package outsidetest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/internal/outside"
)

// Host implements outside.Host. Set its exported fields before its first use.
type Host struct {
	// Past is what History returns, and Missed what Unseen does.
	Past, Missed []outside.Message
	// Decide answers Permit. If it is nil, each request is denied.
	Decide func(context.Context, outside.Request) (bool, error)
	// OnEvent, unless it is nil, is told of each entry before it joins Events. Its error is the method's.
	OnEvent func(entry string) error
	// HandedOver makes Abandoned false.
	HandedOver bool

	signsOfLife atomic.Int64

	mu     sync.Mutex
	events []string
	open   []string
	state  json.RawMessage
	offers outside.Offers
	usage  provider.Usage
}

var _ outside.Host = (*Host)(nil)

// Events lists what the client has reported, such as "dispatch" and "text Hello". Adjacent texts, or thoughts, are joined.
func (h *Host) Events() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.events)
}

// Stored returns the latest state and offers, and the sum of the usage.
func (h *Host) Stored() (json.RawMessage, outside.Offers, provider.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.state, h.offers, h.usage
}

// SignsOfLife counts the calls of Alive.
func (h *Host) SignsOfLife() int64 { return h.signsOfLife.Load() }

func (h *Host) add(kind, detail string) error {
	entry := kind
	if detail != "" {
		entry += " " + detail
	}
	if h.OnEvent != nil {
		if err := h.OnEvent(entry); err != nil {
			return err
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	last := len(h.events) - 1
	if (kind == "text" || kind == "thought") && last >= 0 && strings.HasPrefix(h.events[last], kind+" ") {
		h.events[last] += detail
		return nil
	}
	h.events = append(h.events, entry)
	return nil
}

// Dispatch implements outside.Host.
func (h *Host) Dispatch(_ context.Context, state json.RawMessage) error {
	if err := h.Keep(state); err != nil {
		return err
	}
	return h.add("dispatch", "")
}

// Save implements outside.Host.
func (h *Host) Save(_ context.Context, state json.RawMessage) error {
	if err := h.Keep(state); err != nil {
		return err
	}
	return h.add("save", "")
}

// Keep implements outside.Host.
func (h *Host) Keep(state json.RawMessage) error {
	if len(state) > outside.MaxStateBytes {
		return outside.Errorf(outside.Failed, "its state is too large")
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if state != nil {
		h.state = state
	}
	return nil
}

// Offer implements outside.Host.
func (h *Host) Offer(_ context.Context, offers outside.Offers) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.offers = offers
}

// Text implements outside.Host.
func (h *Host) Text(delta string) error { return h.addUnlessEmpty("text", delta) }

// Thought implements outside.Host.
func (h *Host) Thought(delta string) error { return h.addUnlessEmpty("thought", delta) }

func (h *Host) addUnlessEmpty(kind, delta string) error {
	if delta == "" {
		return nil
	}
	return h.add(kind, delta)
}

// Paragraph implements outside.Host. It is recorded only right after a text.
func (h *Host) Paragraph() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if last := len(h.events) - 1; last >= 0 && strings.HasPrefix(h.events[last], "text ") {
		h.events = append(h.events, "paragraph")
	}
}

// ToolStarted implements outside.Host.
func (h *Host) ToolStarted(call outside.ToolCall) error {
	h.mu.Lock()
	known := slices.Contains(h.open, call.ID)
	if !known {
		h.open = append(h.open, call.ID)
	}
	h.mu.Unlock()
	if known {
		return nil
	}
	return h.add("tool", strings.TrimSpace(call.ID+" "+call.Name+" "+call.Title))
}

// ToolEnded implements outside.Host.
func (h *Host) ToolEnded(id string, failed bool) error {
	h.mu.Lock()
	known := slices.Contains(h.open, id)
	h.open = slices.DeleteFunc(h.open, func(other string) bool { return other == id })
	h.mu.Unlock()
	switch {
	case !known:
		return nil
	case failed:
		return h.add("failed", id)
	}
	return h.add("done", id)
}

// File implements outside.Host.
func (h *Host) File(_ context.Context, name, mimeType string, data []byte) error {
	return h.add("file", fmt.Sprintf("%s %s %.100s", name, mimeType, data))
}

// Notice implements outside.Host.
func (h *Host) Notice(text string) error { return h.add("notice", text) }

// Used implements outside.Host.
func (h *Host) Used(u provider.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.usage = h.usage.Plus(u)
}

// History implements outside.Host.
func (h *Host) History(context.Context) ([]outside.Message, error) { return h.Past, nil }

// Unseen implements outside.Host.
func (h *Host) Unseen(context.Context) ([]outside.Message, error) { return h.Missed, nil }

// Permit implements outside.Host.
func (h *Host) Permit(ctx context.Context, request outside.Request) (bool, error) {
	if err := h.add("permit", fmt.Sprintf("%s %s %s", request.ID, request.Name, request.Arguments)); err != nil || h.Decide == nil {
		return false, err
	}
	return h.Decide(ctx, request)
}

// Await implements outside.Host. It records "wait" unless the hold is granted at once.
func (h *Host) Await(ctx context.Context, hold *fair.Hold) error {
	if hold.IsGranted() {
		return nil
	}
	if err := h.add("wait", ""); err != nil {
		hold.Release()
		return err
	}
	select {
	case <-hold.Granted():
		return nil
	case <-ctx.Done():
		hold.Release()
		return context.Cause(ctx)
	}
}

// HoldMemory implements outside.Host.
func (*Host) HoldMemory(context.Context, int) error { return nil }

// Alive implements outside.Host.
func (h *Host) Alive() { h.signsOfLife.Add(1) }

// Abandoned implements outside.Host.
func (h *Host) Abandoned() bool { return !h.HandedOver }
