package command

import (
	"context"
	"strings"

	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/chat/internal/reminder"
	"github.com/parley/parley/wire"
)

// reminders lists the sender's reminders that may be shown in the conversation, or cancels one of those. A group's admin has everyone's there.
func (d *Dispatcher) reminders(ctx context.Context, inv *invocation) (string, error) {
	viewer, err := d.reminderViewer(ctx, inv)
	if err != nil {
		return "", err
	}
	switch words := strings.Fields(inv.args); {
	case len(words) == 0:
		listed, err := d.Reminders.List(ctx, viewer)
		return reminder.Listing(viewer, listed), err
	case len(words) == 2 && strings.EqualFold(words[0], "cancel"):
		change, err := d.Reminders.PlanCancel(ctx, viewer, words[1])
		if err != nil {
			return "", err
		}
		change.EvenIfGone = true
		inv.change.Effect = change
		return "Reminder `" + change.ID + "` is cancelled.", nil
	}
	return "", wire.Errorf(wire.CodeInvalidRequest, "send /reminders to list yours, or /reminders cancel ID. To set one, just ask for it")
}

func (d *Dispatcher) reminderViewer(ctx context.Context, inv *invocation) (viewer reminder.Viewer, err error) {
	sender, c := inv.sender, inv.conversation.Record
	var user wire.UserID
	if sender.User != nil {
		user = sender.User.UserID
	}
	viewer = reminder.Viewer{Tenant: sender.Tenant, Person: sender.Person, Origin: sender.Origin, ConversationID: c.ID}
	viewer.GroupAdmin = sender.IsChatAdmin() && sender.Origin.GroupKey() != ""
	viewer.Private, err = conversation.IsPrivate(ctx, d.Store, c, user, sender.Origin)
	return viewer, err
}
