package watch

import (
	"github.com/parley/parley/bus"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// StoredReply is the form in which a live log is stored. logOf undoes it exactly, so a cursor holds after the log is gone.
func StoredReply(log *bus.Log, ending bus.Ending) store.Message {
	reply := store.ReplyFrom(log.Parts())
	reply.ID = store.NewID[wire.MessageID]()
	reply.Attempt = log.Number
	reply.Status, reply.Usage, reply.Failure = ending.Status, ending.Usage, ending.Failure
	reply.Truncated, reply.Filtered = ending.Truncated, ending.Filtered
	return reply
}

func logOf(reply store.Message) *bus.Log {
	var parts []wire.Part
	done := 0
	addTextUpTo := func(end int) {
		end = min(end, len(reply.Content))
		if end > done {
			parts = append(parts, wire.Part{Kind: wire.PartText, Text: reply.Content[done:end]})
			done = end
		}
	}
	for _, aside := range reply.Asides {
		addTextUpTo(aside.At)
		parts = append(parts, aside.Part)
	}
	addTextUpTo(len(reply.Content))
	return bus.Recorded(bus.Attempt{TurnID: reply.TurnID, Seq: reply.Seq(), Number: reply.Attempt}, parts,
		&bus.Ending{Status: reply.Status, Usage: reply.Usage, Failure: reply.Failure, Truncated: reply.Truncated, Filtered: reply.Filtered})
}
