package store

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/parley/parley/internal/batch"
	"github.com/parley/parley/wire"
)

// Step is an answer of the model that called tools. A turn goes on from its last one.
type Step struct {
	Seq    int64 `json:"-"`
	Number int   `json:"-"`

	Text   string          `json:"text,omitempty"`
	Replay json.RawMessage `json:"replay,omitempty"`
	// Usage is the turn's so far.
	Usage *wire.Usage `json:"usage,omitempty"`
	// Held says that an outside agent waits for the decision on the step's one call, so that the turn keeps its owner.
	Held bool `json:"held,omitempty"`

	// Parts is the reply's stream since the step before.
	Parts []wire.Part `json:"-"`
	Calls []ToolCall  `json:"-"`
}

// ToolCall is a call of a step, and what has become of it.
type ToolCall struct {
	Seq   int64 `json:"-"`
	Step  int   `json:"-"`
	Place int   `json:"-"`

	ID        string `json:"id"`
	Name      string `json:"name"`
	Server    string `json:"server"`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments"`
	// Approval is nil for a call that needed none.
	Approval *wire.Approval `json:"approval,omitempty"`

	State     wire.CallState `json:"-"`
	DecidedBy string         `json:"-"`
	Decider   Decider        `json:"-"`
	CreatedAt time.Time      `json:"-"`
	Result    ToolResult     `json:"-"`
}

// ToolResult is what a call gave.
type ToolResult struct {
	Text    string   `json:"text,omitempty"`
	Images  [][]byte `json:"images,omitempty"`
	IsError bool     `json:"isError,omitempty"`
	// Sent are the files that go to the sender with the reply.
	Sent []wire.Attachment `json:"sent,omitempty"`
}

const callColumns = `tool_calls.seq, step, place, tool_calls.detail, tool_calls.state, decided_by, tool_calls.created_at, result, ` + deciderColumns

func (c *ToolCall) columns() []any {
	return []any{&c.Seq, &c.Step, &c.Place, asJSON{c}, &c.State, &c.DecidedBy, millis{&c.CreatedAt}, asJSON{&c.Result}, &c.Decider.Address, &c.Decider.Name}
}

// ErrStopRequested says that the turn has been asked to stop, and may start nothing more.
var ErrStopRequested = errors.New("the turn has been asked to stop")

// lockTurn checks the fence, and keeps the turn from changing hands until the commit.
func lockTurn(q querier, t Turn) (stopRequested bool, err error) {
	stopRequested, err = one(q, scalar[bool], `UPDATE turns SET crashes = crashes`+heldTurn+` RETURNING stop_requested`, t.ConversationID, t.Seq, t.Fence)
	if IsNotFound(err) {
		err = ErrFenced
	}
	return stopRequested, err
}

func lockUnstoppedTurn(q querier, t Turn) error {
	stopRequested, err := lockTurn(q, t)
	if err == nil && stopRequested {
		return ErrStopRequested
	}
	return err
}

// CommitStep stores a step with its calls, spending and deliveries. If a call needs approval, the turn now waits and has no owner,
// unless the step is held. It refuses with ErrStopRequested or ErrFenced.
func (s *Store) CommitStep(ctx context.Context, t Turn, step Step, spent Spent, out *Outgoing) error {
	return s.write(ctx, func(q querier) error {
		if err := lockUnstoppedTurn(q, t); err != nil {
			return err
		}
		if _, err := q.exec(`INSERT INTO steps (conversation_id, seq, number, detail, parts) VALUES ($1, $2, $3, $4, $5)`,
			t.ConversationID, t.Seq, step.Number, asJSON{step}, asJSON{step.Parts}); err != nil {
			return err
		}
		// With a step that is not held, an outside agent has ended its work until it is told the decisions.
		if _, err := q.exec(`UPDATE turns SET timeline = timeline || $4, dispatched = dispatched AND $5`+heldTurn,
			t.ConversationID, t.Seq, t.Fence, t.Timeline, step.Held); err != nil {
			return err
		}
		for place, call := range step.Calls {
			if err := insertCall(q, t, step, place, call); err != nil {
				return err
			}
		}
		if !step.Held && slices.ContainsFunc(step.Calls, func(c ToolCall) bool { return c.State == wire.CallPending }) {
			if _, err := q.exec(`UPDATE turns SET state = 'waiting', node_id = ''`+heldTurn, t.ConversationID, t.Seq, t.Fence); err != nil {
				return err
			}
		}
		if err := writeAgentSession(q, t); err != nil {
			return err
		}
		if err := out.send(q, t, true); err != nil {
			return err
		}
		return settle(q, t, spent)
	})
}

func insertCall(q querier, t Turn, step Step, place int, call ToolCall) error {
	var heldFence int64
	if step.Held {
		heldFence = t.Fence
	}
	var approvalID, expiresAt any
	if call.Approval != nil {
		approvalID, expiresAt = call.Approval.ID, call.Approval.ExpiresAt.UnixMilli()
	}
	_, err := q.exec(`INSERT INTO tool_calls (conversation_id, seq, step, place, state, approval_id, expires_at, created_at, detail, result, held_fence)
		VALUES ($1, $2, $3, $4, $5, $6, $7, now_ms(), $8, $9, $10)`,
		t.ConversationID, t.Seq, step.Number, place, call.State, approvalID, expiresAt, asJSON{call}, asJSON{call.Result}, heldFence)
	return err
}

const oneCall = ` WHERE conversation_id = $1 AND seq = $2 AND step = $3 AND place = $4`

// DispatchCall records that a ready call is about to be sent; place is its index in the step. It succeeds once for a call, and
// returns ErrFenced after that or if the turn is lost. It refuses with ErrStopRequested.
func (s *Store) DispatchCall(ctx context.Context, t Turn, step, place int) error {
	return s.write(ctx, func(q querier) error {
		if err := lockUnstoppedTurn(q, t); err != nil {
			return err
		}
		return q.change(ErrFenced, `UPDATE tool_calls SET state = 'dispatched'`+oneCall+` AND state = 'ready'`, t.ConversationID, t.Seq, step, place)
	})
}

// RecordResult stores a call's result and marks it done, even if the turn was asked to stop. It returns ErrFenced if the caller no
// longer owns the turn.
func (s *Store) RecordResult(ctx context.Context, t Turn, step, place int, result ToolResult) error {
	return s.write(ctx, func(q querier) error {
		if _, err := lockTurn(q, t); err != nil {
			return err
		}
		return q.change(ErrFenced, `UPDATE tool_calls SET state = 'done', result = $5`+oneCall, t.ConversationID, t.Seq, step, place, asJSON{result})
	})
}

// Effect is a change that commits with a built-in tool's result, or with a command's answer. It may refuse, and then nothing is stored.
type Effect interface {
	apply(q querier) error
}

// RecordEffect stores a ready call's effect and its result, both or neither, so such a call needs no DispatchCall.
// It succeeds once for a call. It refuses with the effect's own refusal, ErrStopRequested or ErrFenced.
func (s *Store) RecordEffect(ctx context.Context, t Turn, step, place int, result ToolResult, effect Effect) error {
	return s.write(ctx, func(q querier) error {
		if err := lockConversation(q, t.ConversationID); err != nil {
			return err
		}
		if err := lockUnstoppedTurn(q, t); err != nil {
			return err
		}
		if err := q.change(ErrFenced, `UPDATE tool_calls SET state = 'done', result = $5`+oneCall+` AND state = 'ready'`,
			t.ConversationID, t.Seq, step, place, asJSON{result}); err != nil {
			return err
		}
		return effect.apply(q)
	})
}

// Steps lists the steps of the turns from first to last, in order, with their calls.
func (s *Store) Steps(ctx context.Context, id wire.ConversationID, first, last int64) ([]Step, error) {
	const turns = ` WHERE conversation_id = $1 AND seq >= $2 AND seq <= $3`
	steps, err := all(s.read(ctx), func(s *Step) []any { return []any{&s.Seq, &s.Number, asJSON{s}, asJSON{&s.Parts}} },
		`SELECT seq, number, detail, parts FROM steps`+turns+` ORDER BY seq, number`, id, first, last)
	if err != nil || len(steps) == 0 {
		return nil, err
	}
	at := 0
	err = each(s.read(ctx), (*ToolCall).columns, func(call ToolCall) bool {
		for at < len(steps) && (steps[at].Seq != call.Seq || steps[at].Number != call.Step) {
			at++
		}
		if at < len(steps) {
			steps[at].Calls = append(steps[at].Calls, call)
		}
		return at < len(steps)
	}, `SELECT `+callColumns+` FROM tool_calls`+turns+` ORDER BY seq, step, place`, id, first, last)
	return steps, err
}

// ToolCalls lists the calls of the turn that a message begins or answers, in order. It returns NotFound if the message is not in
// the conversation.
func (s *Store) ToolCalls(ctx context.Context, id wire.ConversationID, message wire.MessageID) ([]ToolCall, error) {
	list, err := s.ToolCallBatches(ctx, id, message)
	if err != nil {
		return nil, err
	}
	return list.ReadAll(ctx)
}

// ToolCallBatches is ToolCalls, to be read a batch at a time.
func (s *Store) ToolCallBatches(ctx context.Context, id wire.ConversationID, message wire.MessageID) (batch.List[ToolCall], error) {
	position, err := one(s.read(ctx), scalar[int64], `SELECT position FROM messages WHERE id = $1 AND conversation_id = $2`, message, id)
	if err != nil {
		return nil, err
	}
	type key struct{ step, place int }
	const ofTurn = ` FROM tool_calls WHERE conversation_id = $1 AND seq = $2`
	seq := Message{position: position}.Seq()
	// A call that is not done may have a result by the time that it is read, so it gets a batch to itself.
	rows, err := all(s.read(ctx), func(r *batch.Row[key]) []any { return []any{&r.Key.step, &r.Key.place, &r.Bytes} },
		`SELECT step, place, octet_length(detail) + CASE WHEN state = 'done' THEN octet_length(result) ELSE $3 END`+ofTurn+` ORDER BY step, place`,
		id, seq, batch.MaxBytes)
	return batch.Split(rows, func(ctx context.Context, keys []key) ([]ToolCall, error) {
		first, last := keys[0], keys[len(keys)-1]
		return all(s.read(ctx), (*ToolCall).columns,
			`SELECT `+callColumns+ofTurn+` AND (step, place) >= ($3, $4) AND (step, place) <= ($5, $6) ORDER BY step, place`,
			id, seq, first.step, first.place, last.step, last.place)
	}), err
}

func waitingReply(q querier, id wire.ConversationID, seq int64) (Message, error) {
	type row struct {
		turnID  wire.TurnID
		attempt int
		parts   []wire.Part
	}
	rows, err := all(q, func(r *row) []any { return []any{&r.turnID, &r.attempt, asJSON{&r.parts}} }, `
		SELECT id, attempt, parts FROM turns JOIN steps USING (conversation_id, seq)
		WHERE conversation_id = $1 AND seq = $2 AND state = 'waiting' ORDER BY number`, id, seq)
	if err != nil {
		return Message{}, err
	}
	if len(rows) == 0 {
		return Message{}, errNotFound
	}
	var parts []wire.Part
	for _, r := range rows {
		parts = append(parts, r.parts...)
	}
	reply := ReplyFrom(parts)
	reply.ConversationID, reply.position = id, replyPosition(seq)
	reply.TurnID, reply.Attempt = rows[0].turnID, rows[0].attempt
	return reply, nil
}
