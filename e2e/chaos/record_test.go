//go:build peers

package chaos

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/crashcheck"
	"github.com/parley/parley/internal/testing/harness"
)

// useUpBudget sends metered messages one at a time until one is refused. With nothing else running, the budget must then be spent.
func (r *run) useUpBudget(ctx context.Context) sender {
	last := r.newCaller("last-of-the-budget", false)
	for range 2 * budgetCap() / meteredOutput {
		message := crashcheck.Metered.Message(r.sent.Add(1))
		last.say(ctx, message)
		if last.seen.Answers[message].Code == "budget_exceeded" {
			break
		}
	}
	return last
}

// awaitDeliveries returns once the outboxes are empty, so that the chats show all that they ever will.
func (r *run) awaitDeliveries(ctx context.Context) {
	owes := func(channel harness.ChannelStatus) bool { return channel.PendingDeliveries > 0 }
	for slices.ContainsFunc(fetch[[]harness.ChannelStatus](ctx, r, http.MethodGet, "/api/admin/channels", nil), owes) {
		_ = backoff.Sleep(ctx, retryPause)
	}
}

func (r *run) record(senders []sender, kinds []fault) crashcheck.Record {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	record := crashcheck.Record{
		ModelCalls: slices.Concat(r.agent.modelCalls.All(), r.outside.calls.All()),
		ToolCalls:  r.agent.toolCalls.All(), Approvals: r.approvals.All(), Disruptions: r.disruptions, Reminders: r.reminders.record(),
	}
	for _, kind := range kinds {
		record.Planned = append(record.Planned, kind.name)
	}
	record.Planned = slices.Compact(record.Planned)
	for _, c := range r.clients {
		c.cut()
	}
	for _, p := range r.platforms {
		for _, chat := range p.chats {
			chat.record()
		}
	}
	for _, s := range senders {
		c := s.conversation()
		for _, m := range r.history(ctx, c.Name) {
			for _, file := range m.Attachments {
				m.Files = append(m.Files, string(r.insist(ctx, r.anyNode, http.MethodGet, "/api/attachments/"+file.ID, nil)))
			}
			c.Stored = append(c.Stored, m.Message)
		}
		record.Conversations = append(record.Conversations, c)
	}
	budget := &crashcheck.Budget{Cap: budgetCap(), Booked: r.booked(ctx)}
	if time.Now().UTC().Month() == r.began.UTC().Month() {
		record.Budget = budget
	}
	return record
}

type storedMessage struct {
	crashcheck.Message
	ID          string
	Attachments []struct{ ID string }
}

func (r *run) history(ctx context.Context, conversation string) (stored []storedMessage) {
	for after := ""; ; after = "&after=" + stored[len(stored)-1].ID {
		page := fetch[[]storedMessage](ctx, r, http.MethodGet, "/api/conversations/"+conversation+"/messages?limit=1000"+after, nil)
		if len(page) == 0 {
			return stored
		}
		stored = append(stored, page...)
	}
}

func (r *run) booked(ctx context.Context) int {
	type sum struct {
		AgentID string
		Tokens  struct{ Total int }
	}
	for _, s := range fetch[[]sum](ctx, r, http.MethodGet, "/api/admin/usage?by=agent", nil) {
		if s.AgentID == meteredAgent {
			return s.Tokens.Total
		}
	}
	return 0
}
