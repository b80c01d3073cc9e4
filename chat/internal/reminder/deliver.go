package reminder

import (
	"context"
	"encoding/json"

	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/chat/internal/intake"
	"github.com/parley/parley/chat/internal/notice"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// delivery is one tick of a reminder whose owner still has access.
type delivery struct {
	reminder     store.Reminder
	tick         store.ReminderTick
	owner        people.Sender
	ownerName    string
	conversation conversation.Ref
	late         bool
}

func (s *Service) deliver(ctx context.Context, d delivery) error {
	exposed, err := s.wouldExpose(ctx, d)
	switch {
	case err != nil:
		return err
	case exposed && d.reminder.Origin != nil:
		return s.tellChatAlone(ctx, d)
	case exposed:
		if d.conversation, err = s.ownConversation(ctx, d); err != nil {
			return err
		}
	}
	if d.reminder.Private {
		d.tick.KeepPrivate = d.conversation.Record.ID
	}
	if d.reminder.Prompt {
		return s.beginTurn(ctx, d)
	}
	return s.announce(ctx, d)
}

// wouldExpose reports whether the reminder was set in private, and others can read the conversation now.
func (s *Service) wouldExpose(ctx context.Context, d delivery) (bool, error) {
	r := d.reminder
	if !r.Private {
		return false, nil
	}
	private, err := conversation.IsPrivate(ctx, s.Store, d.conversation.Record, r.UserID, r.Origin)
	return !private, err
}

// tellChatAlone sends a reminder to the direct chat in which it was set, and keeps it out of the conversation.
func (s *Service) tellChatAlone(ctx context.Context, d delivery) error {
	var remark string
	if d.reminder.Prompt {
		remark = "It was not run, since others can now read this conversation."
	}
	d.tick.Deliveries = []wire.Egress{notice.Reply(d.reminder.Origin, store.NewID[string](), d.announcement(remark))}
	if _, err := s.Store.Apply(ctx, store.Change{Effect: d.tick}); err != nil {
		return err
	}
	notice.WakeOutboxes(s.Bus, d.tick.Deliveries)
	return nil
}

// ownConversation is where a user's reminder goes in place of a conversation that has become shared.
func (s *Service) ownConversation(ctx context.Context, d delivery) (ref conversation.Ref, err error) {
	// If that one has been shared too, the empty name gives a new one.
	for _, name := range []string{"reminder-" + d.reminder.ID, ""} {
		if d.conversation, err = s.Conversations.ForUser(ctx, *d.owner.User, name); err != nil {
			return ref, err
		}
		exposed, err := s.wouldExpose(ctx, d)
		if err != nil {
			return ref, err
		}
		if !exposed {
			break
		}
	}
	ref = d.conversation
	if !ref.Stored {
		ref.Record.AgentID, ref.Record.Title = d.reminder.AgentID, "Reminder"
	}
	return ref, nil
}

// message is the one with which the reminder's turn begins.
func (d delivery) message(content string) store.Message {
	r := d.reminder
	metadata, _ := json.Marshal(store.ReminderMark{ID: r.ID, Prompt: r.Prompt}) // It always encodes.
	detail := store.MessageDetail{Metadata: metadata, Scheduled: true, TimeZone: r.TimeZone, SenderID: r.UserID}
	if o := r.Origin; o != nil {
		detail.Channel, detail.ThreadID, detail.ChatName = o.Route.ChannelName, o.Route.ResponseTarget.ThreadID, o.ChatName
		detail.SenderID, detail.SenderName = o.SenderID, o.SenderName
		detail.InGroup = o.Source != nil && !o.Source.Direct
	}
	return intake.NewRecord(content, detail)
}

// announce stores the reminder as a turn that has its reply already, which is how watchers and later turns learn of it.
func (s *Service) announce(ctx context.Context, d delivery) error {
	prompt := d.message("(Reminder " + d.reminder.ID + " is due.)")
	reply := intake.NewRecord(d.announcement(), store.MessageDetail{Attempt: 1})
	turn := d.reminder.Turn()
	turn.Sender, turn.CorrelationID = d.owner.LimitKey, string(prompt.ID)
	egress := notice.Reply(turn.Origin, turn.CorrelationID, reply.Content)
	egress.Message.ID = string(reply.ID)
	out := notice.Outgoing(egress)
	turn, err := s.Store.Announce(ctx, store.Announcement{
		Conversation: d.conversation.Record, MustExist: d.conversation.Stored, Turn: turn, Prompt: prompt, Reply: reply, Out: out, Effect: d.tick,
	})
	if err != nil {
		return err
	}
	s.Bus.Announce(turn.ConversationID, turn.Seq)
	s.Intake.Changed(d.conversation.Record)
	notice.WakeChannels(s.Bus, out)
	s.Logger.Info("a reminder was stored for delivery", "event", "reminder.fired", "reminder", d.reminder.ID, "conversationId", turn.ConversationID, "turnId", turn.ID)
	return nil
}

// beginTurn queues the reminder's text as a message of its owner's. Their chat is first told what the answer will be to.
func (s *Service) beginTurn(ctx context.Context, d delivery) error {
	record := d.message(paragraphs(d.reminder.Text, d.lateNote()))
	if origin := d.reminder.Origin; origin != nil {
		d.tick.Deliveries = []wire.Egress{notice.Reply(origin, string(record.ID), d.announcement())}
	}
	_, err := s.Intake.Queue(ctx, intake.Message{
		Sender: d.owner, Conversation: d.conversation, MustExist: d.conversation.Stored,
		Record: record, CorrelationID: string(record.ID), AgentID: d.reminder.AgentID, Effect: d.tick,
	})
	if err != nil {
		return err
	}
	s.Intake.Changed(d.conversation.Record)
	notice.WakeOutboxes(s.Bus, d.tick.Deliveries)
	return nil
}
