package agui

import (
	"slices"
	"time"

	"github.com/parley/parley/internal/outside"
)

type resumeEntry struct {
	InterruptID string `json:"interruptId"`
	Status      string `json:"status"`
	Payload     any    `json:"payload,omitempty"`
}

func anyExpired(open []interrupt, now time.Time) bool {
	return slices.ContainsFunc(open, func(i interrupt) bool { return !i.ExpiresAt.IsZero() && !i.ExpiresAt.After(now) })
}

// resolveAll gives each question the answer, and each approval its decisions. A request that has none is denied.
func resolveAll(open []interrupt, answer string, decisions []outside.Decision) (entries []resumeEntry) {
	for _, i := range open {
		payload := i.verdict(decisions)
		if !i.isApproval() {
			payload = parseSchema(i.Schema).payload(answer)
		}
		entries = append(entries, resumeEntry{InterruptID: i.ID, Status: "resolved", Payload: payload})
	}
	return entries
}

func cancelAll(open []interrupt) (entries []resumeEntry) {
	for _, i := range open {
		entry := resumeEntry{InterruptID: i.ID, Status: "cancelled"}
		// LangGraph hands a cancellation to the graph as an object, which "if interrupt(…)" takes for a yes.
		if i.ResumesAlone && i.isApproval() && !anyExpired([]interrupt{i}, time.Now()) {
			entry = resumeEntry{InterruptID: i.ID, Status: "resolved", Payload: i.verdict(nil)}
		}
		entries = append(entries, entry)
	}
	return entries
}

// verdict is an approval's payload.
func (i interrupt) verdict(decisions []outside.Decision) any {
	var allowed []bool
	for _, r := range i.Requests {
		allowed = append(allowed, slices.Contains(decisions, outside.Decision{ID: r.ID, Allowed: true}))
	}
	switch {
	case len(allowed) == 0:
		return nil
	case i.Review:
		return reviewPayload(allowed)
	case i.Flag == "":
		return allowed[0]
	}
	return map[string]bool{i.Flag: allowed[0]}
}
