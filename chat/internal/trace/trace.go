// Package trace tells an operator what became of a message, step by step, and what to do where it went wrong. It also lists
// a tenant's recent messages, so that the operator can find the one they mean.
//
// Guarantees:
//   - Neither holds any text of a message, a reply or a tool call.
//   - One sender or one chat cannot crowd the others out of the list.
package trace

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	behindEarlierTurns = "it waits for the conversation's earlier turns"
	awaitsApproval     = "it waits for approval"
)

// Trace is what became of a message. It holds no text of the message, the reply or a tool call.
type Trace struct {
	Channel                        string
	Outcome                        string
	NativeMessageID, CorrelationID string
	MessageID                      wire.MessageID
	ConversationID                 wire.ConversationID
	SenderID                       wire.UserID
	ChatID                         wire.ChannelID
	// SenderName and ChatName are what the platform showed, if anything. On the API, SenderName is the user's.
	SenderName, ChatName string
	// Email is set if the sender is a user.
	Email string
	// Steps is never empty, and is in order of time.
	Steps []Step
}

// Step is one event in a Trace.
type Step struct {
	At                   time.Time
	Kind, Detail, Remedy string
	Failed               bool
}

// Find returns the traces of the accepted messages that id names, in one tenant, or in all if tenant is empty.
// There are at most limit that began a turn, and as many that began none.
func Find(ctx context.Context, st *store.Store, tenant, id string, limit int) ([]Trace, error) {
	turns, err := st.TraceTurns(ctx, tenant, id, limit)
	if err != nil {
		return nil, err
	}
	traces := make([]Trace, len(turns))
	for i, t := range turns {
		traces[i] = Trace{
			Channel: t.Channel(), Outcome: string(t.State), NativeMessageID: t.Message.NativeID, CorrelationID: t.CorrelationID,
			MessageID: t.MessageID, ConversationID: t.ConversationID, SenderID: t.Message.SenderID, Steps: stepsOf(t),
			SenderName: senderNameOf(t), ChatName: t.Message.ChatName, Email: t.Email,
		}
		if t.Origin != nil {
			traces[i].ChatID = t.Origin.Route.AuthorizationChannelID
		}
	}
	handled, err := st.TraceHandled(ctx, tenant, id, limit)
	for _, h := range handled {
		traces = append(traces, Trace{
			Channel: h.Channel, Outcome: string(store.TurnCompleted), NativeMessageID: h.NativeID, CorrelationID: h.CorrelationID, SenderID: h.SenderID,
			SenderName: h.SenderName, ChatID: h.ChatID, ChatName: h.ChatName,
			Steps: append([]Step{
				{At: h.At, Kind: "received", Detail: "from " + named(h.SenderID, h.SenderName)},
				{At: h.At, Kind: "ended", Detail: fmt.Sprintf("answered by %s, with no turn", h.By)},
			}, deliverySteps(h.Delivery)...),
		})
	}
	return traces, err
}

func senderNameOf(t store.TracedTurn) string {
	if t.Message.SenderID == t.UserID {
		return cmp.Or(t.Message.SenderName, t.UserName)
	}
	return t.Message.SenderName
}

// named is an ID, with the name that goes with it if there is one.
func named[ID ~string](id ID, name string) string {
	if name == "" {
		return string(id)
	}
	return fmt.Sprintf("%s (%q)", id, name)
}

func stepsOf(t store.TracedTurn) []Step {
	var work []Step
	for _, mark := range t.Timeline {
		work = append(work, markStep(mark))
	}
	for _, approval := range t.Approvals {
		work = append(work, approvalSteps(approval)...)
	}
	slices.SortStableFunc(work, func(a, b Step) int { return a.At.Compare(b.At) })
	return slices.Concat([]Step{
		{At: t.CreatedAt, Kind: "received", Detail: fmt.Sprintf("from %s, and stored", named(t.Message.SenderID, senderNameOf(t)))},
		{At: t.CreatedAt, Kind: "queued", Detail: fmt.Sprintf("as turn %d of conversation %s, for agent %s", t.Seq, t.ConversationID, t.AgentID)},
	}, work, []Step{stateStep(t)}, deliverySteps(t.Delivery))
}

func markStep(m store.Mark) Step {
	step := Step{At: time.UnixMilli(m.At).UTC(), Kind: string(m.Kind), Failed: m.Failure != ""}
	switch m.Kind {
	case store.MarkStarted:
		step.Detail = fmt.Sprintf("attempt %d", m.Number)
	case store.MarkPart:
		step.Kind = "delivery"
		step.Detail = fmt.Sprintf("the platform took part %d", m.Number)
	case store.MarkWait:
		step.Detail = fmt.Sprintf("waited %d ms in the queue for %s", m.Took, m.Name)
	case store.MarkModel, store.MarkAgent, store.MarkTool:
		step.Detail = fmt.Sprintf("%s took %d ms", m.Name, m.Took)
		if m.FirstToken != nil {
			step.Detail += fmt.Sprintf(", %d ms to its first token", *m.FirstToken)
		}
		if step.Failed {
			step.Detail += ": " + failureOf(m)
		}
	}
	return step
}

func failureOf(m store.Mark) string {
	if m.Reason == "" {
		return m.Failure
	}
	return m.Failure + ": " + m.Reason
}

func approvalSteps(a store.TracedApproval) []Step {
	asked := Step{At: a.AskedAt, Kind: "approval", Detail: "asked for " + a.Tool}
	decider := named(a.Decider.Address, a.Decider.Name)
	decided := Step{At: cmp.Or(a.DecidedAt, a.AskedAt), Kind: "approval", Detail: a.Tool + " was approved by " + decider}
	switch a.State {
	case wire.CallPending:
		return []Step{asked}
	case wire.CallDenied:
		decided.Failed = true
		decided.Detail = a.Tool + " was denied by " + decider
	case wire.CallExpired:
		decided.Failed = true
		decided.Detail = "nobody approved " + a.Tool + " in time"
		decided.Remedy = "answer sooner, or raise security.approval_ttl"
	case wire.CallReady, wire.CallDispatched, wire.CallDone:
	}
	return []Step{asked, decided}
}

// stateStep is the turn's end, or else where it is now.
func stateStep(t store.TracedTurn) Step {
	step := Step{At: t.EndedAt, Kind: "ended", Detail: string(t.State)}
	if t.EndedAt.IsZero() {
		step = Step{At: time.Now().UTC().Truncate(time.Millisecond), Kind: "open"}
	}
	switch t.State {
	case store.TurnQueued:
		step.Detail = behindEarlierTurns
		step.Remedy = "wait, or stop them with /stop"
	case store.TurnRunning:
		step.Detail = fmt.Sprintf("attempt %d is running on %s, or waits for a place there; its calls show once it ends or stores a step", t.Attempt, t.Model)
	case store.TurnWaiting:
		step.Detail = awaitsApproval
		step.Remedy = "approve or deny the call: see GET /api/approvals"
	case store.TurnFailed:
		step.Failed = true
		if t.Failure != nil {
			step.Detail = fmt.Sprintf("failed with %s: %s", t.Failure.Code, t.Failure.Message)
			if isProviders(t.Failure) {
				step.Remedy = "run parley doctor, or look for the correlation ID in the log"
			}
		}
	case store.TurnCompleted, store.TurnAborted:
	}
	if t.Crashes > 0 {
		step.Detail += fmt.Sprintf(" (taken over after a crash: %d times)", t.Crashes)
	}
	return step
}

func isProviders(failure *wire.Error) bool {
	return strings.HasPrefix(string(failure.Code), "provider_") || failure.Code == wire.CodeModelNotFound
}

func deliverySteps(d *store.TracedDelivery) (steps []Step) {
	if d == nil {
		return nil
	}
	for _, mark := range d.Timeline {
		steps = append(steps, markStep(mark))
	}
	return append(steps, deliveryState(d))
}

// deliveryState is a delivery's end, or else where it is now.
func deliveryState(d *store.TracedDelivery) Step {
	last := Step{At: cmp.Or(d.EndedAt, time.Now().UTC().Truncate(time.Millisecond)), Kind: "delivery"}
	switch {
	case d.Withdrawn():
		last.Failed = true
		last.Detail = "withdrawn: " + store.WithdrawnCause
	case d.Done:
		last.Detail = fmt.Sprintf("delivered whole, at try %d", d.Attempts)
	case d.Dismissed:
		last.Failed = true
		last.Detail = fmt.Sprintf("given up at try %d, and then dismissed: %s", d.Attempts, d.LastError)
	case d.Dead:
		last.Failed = true
		last.Detail = fmt.Sprintf("given up at try %d: %s", d.Attempts, d.LastError)
		last.Remedy = fmt.Sprintf("mend the cause, then POST /api/admin/channels/%s/failed-deliveries/%s/retry", d.Channel, d.ID)
	case d.Attempts > 0:
		last.Failed = true
		last.Detail = fmt.Sprintf("try %d failed: %s; the next is at %s", d.Attempts, d.LastError, d.NextTry.Format(time.RFC3339))
	default:
		last.Detail = "the reply waits in the outbox"
		last.Remedy = "see in parley status whether the channel is connected"
	}
	return last
}
