package store

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"github.com/parley/parley/internal/batch"
	"github.com/parley/parley/wire"
)

// readBounded reads a list, and checks that the text of each batch's rows, as JSON, is within the batch's stated size.
func readBounded[T any](f fixture, list batch.List[T], describe func(T) (id, text string)) (ids string) {
	f.t.Helper()
	f.equal("whether there are several batches", len(list) > 1, true)
	for _, b := range list {
		items, err := b.Read(f.t.Context())
		f.must(err)
		bytes := 0
		for _, item := range items {
			id, text := describe(item)
			encoded, err := json.Marshal(text)
			f.must(err)
			ids += id
			bytes += len(encoded)
		}
		if bytes > b.Bytes || (len(items) > 1 && b.Bytes > batch.MaxBytes) {
			f.t.Errorf("a batch of %d rows has %d bytes, and states %d", len(items), bytes, b.Bytes)
		}
	}
	return ids
}

// swelling begins with its number, and is six times as long in JSON.
func swelling(i int) string { return strconv.Itoa(i) + strings.Repeat("<", 70_000) }

func messagesComeInBoundedBatches(f fixture) {
	f.open()
	ctx := f.t.Context()
	var receipts []Receipt
	for i := range 7 {
		receipts = append(receipts, f.accept("c", "", swelling(i)).Receipt)
	}
	id := receipts[0].ConversationID
	messages, err := f.MessageBatches(ctx, id, receipts[0].MessageID, 5)
	f.must(err)
	f.equal("the messages", readBounded(f, messages, func(m Message) (string, string) { return m.Content[:1], m.Content }), "12345")
	hits, err := f.SearchBatches(ctx, "ada", func(Conversation) bool { return true }, "<<", 5, 1)
	f.must(err)
	f.equal("the hits", readBounded(f, hits, func(h SearchHit) (string, string) { return h.Content[:1], h.Content }), "54321")

	_, err = f.DeleteConversation(ctx, id, nil)
	f.must(err)
	_, err = hits.ReadAll(ctx)
	f.refused("reading what is gone", err, batch.ErrChanged)
}

func toolCallsComeInBoundedBatches(f fixture) {
	f.open()
	ctx := f.t.Context()
	sub := submission("c", "", "hello")
	sub.Conversation.Tenant = "t"
	accepted, err := f.Accept(ctx, sub)
	f.must(err)
	turn := *accepted.Claimed
	steps := []Step{{Number: 1}, {Number: 2}, {Number: 3}}
	for i := range 3 {
		id := strconv.Itoa(i + 6)
		approval := &wire.Approval{ID: id, Arguments: swelling(i), ExpiresAt: time.Now().Add(time.Hour)}
		steps[0].Calls = append(steps[0].Calls, ToolCall{ID: strconv.Itoa(i), State: wire.CallDone, Result: ToolResult{Text: swelling(i)}})
		steps[1].Calls = append(steps[1].Calls, ToolCall{ID: strconv.Itoa(i + 3), State: wire.CallReady})
		steps[2].Calls = append(steps[2].Calls, ToolCall{ID: id, State: wire.CallPending, Approval: approval})
	}
	f.must(f.CommitStep(ctx, turn, steps[0], Spent{}, nil))
	f.must(f.CommitStep(ctx, turn, steps[1], Spent{}, nil))
	calls, err := f.ToolCallBatches(ctx, turn.ConversationID, sub.Message.ID)
	f.must(err)
	// These results come after the list was made.
	for place := range 3 {
		f.must(f.RecordResult(ctx, turn, 2, place, ToolResult{Text: swelling(place)}))
	}
	f.equal("the calls", readBounded(f, calls, func(c ToolCall) (string, string) { return c.ID, c.Result.Text }), "012345")

	f.must(f.CommitStep(ctx, turn, steps[2], Spent{}, nil))
	approvals, err := f.OpenApprovalBatches(ctx, "t", "", "", 10)
	f.must(err)
	f.equal("the approvals", readBounded(f, approvals, func(a Approval) (string, string) { return a.ID, a.Arguments }), "678")
}

func schedulesComeInBoundedBatches(f fixture) {
	f.open()
	ctx := f.t.Context()
	for i, tenant := range []string{"t", "s", "t", "t", "u", "t"} {
		f.must(f.CreateSchedule(ctx, Schedule{ID: strconv.Itoa(i), Tenant: tenant, Spec: strings.Repeat("x", 400_000)}, 10))
	}
	jobs, err := f.ScheduleBatches(ctx, "t", "0", 10)
	f.must(err)
	f.equal("the schedules", readBounded(f, jobs, func(job Schedule) (string, string) { return job.ID, job.Spec }), "235")
}
