// Package automation is what the gateway does by itself: auto-replies, whatever happens at a set time, and posts to chats.
// The timed things are schedules, which begin a turn at each tick, and the reminders of package reminder.
//
// Guarantees:
//   - A tick is taken in the transaction that stores its turn, by the database's clock, so it fires once in the whole cluster.
//   - A scheduled turn has the rights and the budget of its user, as they are when it fires.
//   - What an auto-reply rule does commits with the message's receipt, so a redelivery does nothing. Rules cannot loop.
//   - The gateway speaks first only in a bound chat, or to an admitted person who has had a conversation there.
package automation

import (
	"context"

	"github.com/parley/parley/chat/internal/intake"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/store"
)

// Intake is what this package needs of package intake.
type Intake interface {
	Once(ctx context.Context, replayKey string, accept func() (intake.Accepted, error)) (intake.Accepted, error)
	Queue(ctx context.Context, m intake.Message) (intake.Accepted, error)
	ApplyMessage(ctx context.Context, m intake.Message, change store.Change) error
	ApplyCommand(ctx context.Context, sender people.Sender, change store.Change) (store.Conversation, error)
}
