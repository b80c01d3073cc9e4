package command

import (
	"context"
	"slices"

	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// stopOwn stops the sender's turns. A button stops only the turn that it was shown with.
func (d *Dispatcher) stopOwn(ctx context.Context, inv *invocation) (string, error) {
	turns, err := d.ownTurns(ctx, inv)
	if err != nil {
		return "", err
	}
	if inv.pressed {
		turns = slices.DeleteFunc(turns, func(t store.OpenTurn) bool { return string(t.ID) != inv.args })
		if len(turns) == 0 {
			return "", errStaleButton
		}
	}
	inv.change.StopTurns = turns
	inv.data = map[string]any{"stopped": len(turns)}
	if len(turns) == 0 {
		return "You have nothing running or queued here.", nil
	}
	return "Stopped.", nil
}

// ownTurns are the sender's unfinished turns in the conversation. Outside a thread, with none there, they are those in the chat's threads:
// a message may have opened one, and some platforms take no command inside it.
func (d *Dispatcher) ownTurns(ctx context.Context, inv *invocation) ([]store.OpenTurn, error) {
	sender := inv.sender
	turns, err := d.Store.StoppableTurns(ctx, inv.conversation.Record.ID)
	turns = slices.DeleteFunc(turns, func(t store.OpenTurn) bool { return t.Person != sender.Person && t.Sender != sender.LimitKey })
	if err != nil || len(turns) > 0 || !inv.onChannel() || sender.Chat.Target.ThreadID != "" {
		return turns, err
	}
	return d.Store.StoppableTurnsOf(ctx, sender.LimitKey)
}

// retry begins a turn in place of the last, if that is the sender's. A button does so only while its own turn is that one.
func (d *Dispatcher) retry(ctx context.Context, inv *invocation) (string, error) {
	if inv.args != "" && !inv.pressed {
		return "", wire.Errorf(wire.CodeInvalidRequest, "send /retry alone")
	}
	last, err := d.Store.LastTurn(ctx, inv.conversation.Record.ID)
	switch {
	case inv.pressed && (store.IsNotFound(err) || (err == nil && string(last.ID) != inv.args)):
		return "", errStaleButton
	case store.IsNotFound(err):
		return "", wire.Errorf(wire.CodeNotFound, "there is no message here yet")
	case err != nil:
		return "", err
	case last.Person != inv.sender.Person && last.Sender != inv.sender.LimitKey:
		return "", wire.Errorf(wire.CodeForbidden, "the last message here is another person's, and only they may retry it: send yours again instead")
	}
	m := inv.message
	if err := d.Committer.AskAgain(ctx, &m, last); err != nil {
		return "", err
	}
	// The reply answers the message that is asked again, if that is in this chat. A press is no message at all.
	if origin := m.Sender.Origin; origin != nil && (inv.pressed || last.Origin != nil) {
		answering := *origin
		answering.ReplyToID = ""
		if last.Origin != nil && last.Origin.Route == origin.Route {
			answering.ReplyToID = last.Origin.ReplyToID
		}
		m.Sender.Origin = &answering
	}
	accept := d.Committer.Queue
	if inv.onChannel() {
		accept = d.Rules.Accept
	}
	accepted, err := accept(ctx, m)
	if err != nil {
		return "", err
	}
	inv.queued = &accepted
	inv.data = map[string]any{"messageId": accepted.MessageID, "turnId": accepted.TurnID}
	if m.Record.Repeats {
		return "Sending your last message to the agent again. It may repeat an action.", nil
	}
	return "Answering your last message again.", nil
}
