package chat

import (
	"context"
	"slices"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/reminder"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// newReminders also hands the reminders to the scheduler.
func (s *Service) newReminders(d Deps) *reminder.Service {
	reminders := &reminder.Service{
		Config: d.Config, Store: d.Store, Bus: d.Bus, Logger: d.Logger, Started: time.Now(),
		People: s.people, Conversations: s.conversations, Intake: s.intake, Scheduler: s.scheduler, Gate: s.turns,
	}
	s.scheduler.Reminders = reminders
	return reminders
}

func ownReminders(who auth.Principal) reminder.Viewer {
	return reminder.Viewer{Tenant: who.Tenant, Person: string(who.UserID), Private: true}
}

// Reminder is one that is still to come.
type Reminder struct {
	store.Reminder
	// Readable says that its conversation is the user's own.
	Readable bool
}

// Reminders lists the user's reminders, wherever they were set, oldest first. It needs the read scope.
func (s *Service) Reminders(ctx context.Context, who auth.Principal, after string, limit int) ([]Reminder, error) {
	if err := who.Require(auth.ScopeRead); err != nil {
		return nil, err
	}
	own, err := s.reminders.List(ctx, ownReminders(who))
	if err != nil {
		return nil, err
	}
	start := 1 + slices.IndexFunc(own, func(r store.Reminder) bool { return r.ID == after })
	if after != "" && start == 0 {
		return nil, wire.Errorf(wire.CodeNotFound, "after names no reminder that is still to come: list them from the start")
	}
	var page []Reminder
	for _, r := range own[start:min(start+limit, len(own))] {
		c, err := s.store.ConversationByID(ctx, r.ConversationID)
		if err != nil && !store.IsNotFound(err) {
			return nil, err
		}
		page = append(page, Reminder{Reminder: r, Readable: c.OwnerID == who.UserID})
	}
	return page, nil
}

// CancelReminder deletes one of the user's reminders. It needs the chat scope.
func (s *Service) CancelReminder(ctx context.Context, who auth.Principal, id string) error {
	if err := who.Require(auth.ScopeChat); err != nil {
		return err
	}
	change, err := s.reminders.PlanCancel(ctx, ownReminders(who), id)
	if err != nil {
		return err
	}
	_, err = s.intake.ApplyCommand(ctx, s.people.UserSender(who), store.Change{Effect: change})
	return reminder.Explain(err)
}
