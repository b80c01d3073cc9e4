package turn

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/notice"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/chat/internal/watch"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/metrics"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// maxStorageFailures keeps a turn whose progress cannot be stored from calling its model for ever.
const maxStorageFailures = 3

var errStorageKeptFailing = wire.Errorf(wire.CodeStorage, "the gateway's database failed %d times during this answer, so it was given up", maxStorageFailures)

// conclude acts on how the agent's run ended. Either it stores the turn's outcome, or it leaves the turn to a later run.
func (r *run) conclude(outcome agent.Outcome, err error) {
	if errors.Is(err, errWaiting) {
		r.logger.Info("a turn waits for approval", "event", "turn.waiting")
		return
	}
	if err != nil && r.ctx.Err() != nil {
		err = context.Cause(r.ctx)
	}
	ending := bus.Ending{Status: wire.StatusCompleted, Usage: r.meter.Total}
	switch {
	case err == nil:
	case errors.Is(err, errStopped), errors.Is(err, store.ErrStopRequested):
		ending.Status = wire.StatusAborted
	case errors.Is(err, errHandOver):
		if err := r.deps.Store.HandOver(context.Background(), r.turn); err != nil {
			r.logger.Warn("could not hand a turn over", "event", "turn.handover", "error", err)
		}
		return
	case errors.Is(err, errTermEnded):
		// If this node takes the turn again in its next term, that counts as no crash.
		r.executor.countStorageFailure(r.turn)
		fallthrough
	case errors.Is(err, store.ErrFenced):
		r.logger.Info("gave up a turn that is no longer this node's", "event", "turn.fenced")
		return
	default:
		ending.Status = wire.StatusFailed
		ending.Failure = notice.Explain(err)
		if ending.Failure.Code == wire.CodeStorage {
			failures := r.executor.countStorageFailure(r.turn)
			if failures < maxStorageFailures {
				r.logger.Warn("the database failed under a turn, which will be tried again", "event", "turn.interrupted", "error", err)
				return
			}
			ending.Failure = errStorageKeptFailing
		}
		r.logger.Warn("a turn failed", "event", "turn.failed", "code", ending.Failure.Code, "error", err)
	}
	ending.Truncated = outcome.Stop == provider.StopLength
	ending.Filtered = outcome.Stop == provider.StopRefusal
	r.finish(watch.StoredReply(r.output.log, ending), ending)
}

// finish stores the outcome, and starts the conversation's next turn. While the database is away it keeps the reply and tries again.
func (r *run) finish(reply store.Message, ending bus.Ending) {
	out := notice.Outgoing(slices.Concat(noticeEgress(r.turn, reply), []wire.Egress{outcomeEgress(r.turn, reply)}, cutEgress(r.turn, reply))...)
	ctx := store.OnBehalfOf(r.term, r.turn.Person)
	for failures := 0; ; failures++ {
		next, err := r.deps.Store.Finish(ctx, r.timeline.attachTo(r.turn), reply, r.meter.Unsettled(), out, r.executor.Claimant())
		if err == nil {
			r.meter.Settled()
			took := time.Since(r.turn.CreatedAt)
			metrics.TurnEnded(ending.Status, took)
			r.output.log.End(ending)
			r.executor.Start(next)
			notice.WakeChannels(r.deps.Bus, out)
			r.logger.Info("turn ended", "event", "turn.ended", "status", ending.Status, "ms", took.Milliseconds())
			return
		}
		if errors.Is(err, store.ErrFenced) || r.term.Err() != nil {
			return
		}
		r.logger.Error("could not store a reply; trying again", "event", "turn.finish", "error", err)
		if backoff.Sleep(r.executor.ctx, backoff.Delay(failures, 100*time.Millisecond, 2*time.Second)) != nil {
			return
		}
	}
}

// noticeEgress tells a chat, in one message, of the files that the agent did not get whole.
func noticeEgress(turn store.Turn, reply store.Message) []wire.Egress {
	var lines []string
	for _, n := range reply.Notices() {
		lines = append(lines, text.InlineCode(n.Name)+": "+n.Note)
	}
	if len(lines) == 0 {
		return nil
	}
	return []wire.Egress{notice.Reply(turn.Origin, turn.CorrelationID, strings.Join(lines, "\n\n"))}
}

// cutEgress tells a chat that the reply before it is not whole.
func cutEgress(turn store.Turn, reply store.Message) []wire.Egress {
	var content string
	switch {
	case reply.Status != wire.StatusCompleted || strings.TrimSpace(reply.Content) == "":
		return nil
	case reply.Truncated:
		content = "That answer was cut off at the model's limit."
	case reply.Filtered:
		content = "The model or its provider refused to say more."
	default:
		return nil
	}
	return []wire.Egress{notice.Reply(turn.Origin, turn.CorrelationID, content)}
}

// outcomeEgress tells a chat how a turn ended. A chat has no other way to show a failure, so it is put in words.
func outcomeEgress(turn store.Turn, reply store.Message) wire.Egress {
	content, author := reply.Content, wire.SenderSystem
	blank := strings.TrimSpace(content) == ""
	switch {
	case reply.Failure != nil:
		content = "I could not answer: " + reply.Failure.Message + "."
	case blank && reply.Status == wire.StatusAborted:
		content = "Stopped before answering."
	case blank && reply.Filtered:
		content = "The model or its provider refused to answer this."
	case blank:
		content = "The model's answer was empty."
	default:
		author = wire.SenderAgent
	}
	e := notice.Reply(turn.Origin, turn.CorrelationID, content)
	e.Message.ID = string(reply.ID)
	e.Message.SenderKind = author
	e.TurnID = turn.ID
	e.Cursor = watch.CursorAfterTurn(turn.Seq)
	e.Attempt, e.Status, e.Failure, e.Usage = reply.Attempt, reply.Status, reply.Failure, reply.Usage
	return e
}

// deletedEgress is the outcome of a turn that is deleted with its conversation.
func deletedEgress(turn store.Turn) wire.Egress {
	return outcomeEgress(turn, store.Message{ID: store.NewID[wire.MessageID](), Status: wire.StatusFailed, MessageDetail: store.MessageDetail{
		Attempt: max(turn.Attempt, 1), Failure: wire.Errorf(wire.CodeNotFound, "the conversation was deleted"),
	}})
}
