package chat

import (
	"strings"
	"time"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// replyOf is the stored form of a log. logOf undoes it exactly, so a cursor holds after the log is gone.
func replyOf(log *bus.Log, ending bus.Ending) store.Message {
	reply := store.ReplyFrom(log.Parts())
	reply.ID, reply.Status = store.NewID[wire.MessageID](), ending.Status
	reply.Attempt, reply.Usage, reply.Failure = log.Number, ending.Usage, ending.Failure
	return reply
}

func logOf(reply store.Message) *bus.Log {
	var parts []wire.Part
	told := 0
	tellUpTo := func(at int) {
		if at = min(at, len(reply.Content)); at > told {
			parts, told = append(parts, wire.Part{Kind: wire.PartText, Text: reply.Content[told:at]}), at
		}
	}
	for _, aside := range reply.Asides {
		tellUpTo(aside.At)
		parts = append(parts, aside.Part)
	}
	tellUpTo(len(reply.Content))
	return bus.Recorded(bus.Attempt{TurnID: reply.TurnID, Seq: reply.Seq(), Number: reply.Attempt}, parts,
		&bus.Ending{Status: reply.Status, Usage: reply.Usage, Failure: reply.Failure})
}

// outcomeEgress tells a channel how a turn ended. A chat has no other way to show a failure, so it is put in words.
func outcomeEgress(turn store.Turn, reply store.Message) wire.Egress {
	var e wire.Egress
	switch blank := strings.TrimSpace(reply.Content) == ""; {
	case reply.Failure != nil:
		e = notice(originOf(turn), turn.CorrelationID, "I could not answer: "+reply.Failure.Message+".")
	case blank && reply.Status == wire.StatusAborted:
		e = notice(originOf(turn), turn.CorrelationID, "Stopped before answering.")
	case blank:
		e = notice(originOf(turn), turn.CorrelationID, "The model's answer was empty.")
	default:
		e = notice(originOf(turn), turn.CorrelationID, reply.Content)
		e.Message.SenderKind = wire.SenderAgent
	}
	e.Message.ID = string(reply.ID)
	e.TurnID, e.Attempt, e.Cursor = turn.ID, reply.Attempt, cursor{seq: turn.Seq + 1}.String()
	e.Status, e.Failure, e.Usage = reply.Status, reply.Failure, reply.Usage
	return e
}

// deletedEgress is the outcome of a turn that goes with its conversation.
func deletedEgress(turn store.Turn) wire.Egress {
	return outcomeEgress(turn, store.Message{ID: store.NewID[wire.MessageID](), Status: wire.StatusFailed, MessageDetail: store.MessageDetail{
		Attempt: max(turn.Attempt, 1), Failure: wire.Errorf(wire.CodeNotFound, "the conversation was deleted"),
	}})
}

// notice is a message from the gateway itself, in answer to the one at origin.
func notice(origin store.Origin, correlationID, markdown string) wire.Egress {
	route := origin.Route
	return wire.Egress{CorrelationID: correlationID, Route: route, Message: wire.Message{
		ID: store.NewID[string](), ChannelName: route.ChannelName,
		ChannelID: route.ResponseTarget.ChannelID, ThreadID: route.ResponseTarget.ThreadID, ReplyToID: origin.ReplyToID,
		SenderID: wire.UserID(route.LogicalAgentID), SenderKind: wire.SenderSystem,
		Content: markdown, ContentKind: wire.ContentMarkdown, Timestamp: time.Now().UTC(),
	}}
}

func wakeOutboxes(b *bus.Bus, deliveries []wire.Egress) {
	for _, e := range deliveries {
		b.Wake(bus.TopicOutbox(e.Route.ChannelName))
	}
}
