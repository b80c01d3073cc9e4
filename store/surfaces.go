package store

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/wire"
)

const (
	// MaxSurfaces bounds the chats that are attached to one conversation.
	MaxSurfaces = 16
	// SurfaceRequestTTL is how long a chat waits for its owner's confirmation.
	SurfaceRequestTTL = 15 * time.Minute
)

// The refusals of attaching a chat.
var (
	ErrChatTaken       = errors.New("someone else has attached the chat")
	ErrTooManySurfaces = errors.New("the conversation has too many attached chats")
)

// Surface is a chat that a conversation's owner has attached to it through one of their links.
type Surface struct {
	ID             string
	ConversationID wire.ConversationID
	LinkID         string
	// Chat has the owner as its sender.
	Chat Chat
	// Pending says that the owner has yet to confirm it, until ExpiresAt.
	Pending              bool
	CreatedAt, ExpiresAt time.Time
}

// Guard is what must hold for the surface to be sent anything.
func (s Surface) Guard() Guard { return Guard{Chat: s.Chat, LinkID: s.LinkID, SurfaceID: s.ID} }

const (
	surfaceColumns = `id, conversation_id, link_id, chat, expires_at IS NOT NULL, created_at, expires_at`
	// surfacesOf matches the surfaces of user $1.
	surfacesOf = ` FROM surfaces WHERE link_id IN (SELECT id FROM links WHERE user_id = $1) AND ` + unexpired
)

func (s *Surface) columns() []any {
	return []any{&s.ID, &s.ConversationID, &s.LinkID, asJSON{&s.Chat}, &s.Pending, millis{&s.CreatedAt}, millis{&s.ExpiresAt}}
}

// Attach attaches a chat to a conversation and queues the greeting. If its owner had attached it to another conversation, it
// moves; if to this one, nothing changes. A Pending surface is confirmed. It refuses with ErrChatTaken or ErrTooManySurfaces, and
// returns NotFound if the request has lapsed or the link's user does not own the conversation.
func (s *Store) Attach(ctx context.Context, want Surface, greeting wire.Egress) (Surface, error) {
	return writeResult(ctx, s, func(q querier) (Surface, error) {
		if want.Pending {
			if err := q.change(errNotFound, `DELETE FROM surfaces WHERE id = $1 AND expires_at > now_ms()`, want.ID); err != nil {
				return want, err
			}
		}
		confirmed := want
		confirmed.Pending = false
		got, err := attach(q, confirmed)
		if err == nil && got.ID == want.ID {
			err = got.Guard().enqueue(q, greeting)
		}
		return got, err
	})
}

func attach(q querier, s Surface) (Surface, error) {
	// The lock puts the surface before or after each of the conversation's messages.
	if err := q.change(errNotFound, `UPDATE conversations SET mirrored = TRUE
		WHERE id = $1 AND owner_id = (SELECT user_id FROM links WHERE id = $2)`, s.ConversationID, s.LinkID); err != nil {
		return s, err
	}
	const ownAtChat = ` FROM surfaces WHERE link_id = $1 AND chat_id = $2 AND thread_id = $3`
	chatID, thread := s.Chat.Source.ChannelID, s.Chat.Target.ThreadID
	if present, err := one(q, (*Surface).columns, `SELECT `+surfaceColumns+ownAtChat+` AND conversation_id = $4 AND expires_at IS NULL`,
		s.LinkID, chatID, thread, s.ConversationID); !IsNotFound(err) {
		return present, err
	}
	// A request replaces only an earlier request.
	if _, err := q.exec(`DELETE`+ownAtChat+` AND (expires_at IS NOT NULL OR NOT $4)`, s.LinkID, chatID, thread, s.Pending); err != nil {
		return s, err
	}
	if others, err := attachedTo(q, s.ConversationID); err != nil {
		return s, err
	} else if len(others) >= MaxSurfaces {
		return s, ErrTooManySurfaces
	}
	stored, err := one(q, (*Surface).columns, `INSERT INTO surfaces (id, conversation_id, link_id, channel, chat_id, thread_id, chat, created_at, expires_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, now_ms(), CASE WHEN $8 THEN now_ms() + $9 END) ON CONFLICT DO NOTHING RETURNING `+surfaceColumns,
		s.ID, s.ConversationID, s.LinkID, s.Chat.Channel, chatID, thread, asJSON{s.Chat}, s.Pending, SurfaceRequestTTL.Milliseconds())
	if IsNotFound(err) {
		err = ErrChatTaken
	}
	return stored, err
}

// AttachedSurfaces lists the chats that are attached to a conversation, and none that is pending.
func (s *Store) AttachedSurfaces(ctx context.Context, id wire.ConversationID) ([]Surface, error) {
	return attachedTo(s.read(ctx), id)
}

func attachedTo(q querier, id wire.ConversationID) ([]Surface, error) {
	return all(q, (*Surface).columns, `SELECT `+surfaceColumns+` FROM surfaces WHERE conversation_id = $1 AND expires_at IS NULL ORDER BY id`, id)
}

// Surfaces lists a user's attached and pending surfaces, oldest first: those of one conversation, or of all if id is empty.
func (s *Store) Surfaces(ctx context.Context, user wire.UserID, id wire.ConversationID, after string, limit int) ([]Surface, error) {
	return all(s.read(ctx), (*Surface).columns,
		`SELECT `+surfaceColumns+surfacesOf+` AND (conversation_id = $2 OR $2 = '') AND id > $3 ORDER BY id LIMIT $4`, user, id, after, limit)
}

// OwnedSurface returns one of a user's attached or pending chats, or NotFound.
func (s *Store) OwnedSurface(ctx context.Context, user wire.UserID, id string) (Surface, error) {
	return one(s.read(ctx), (*Surface).columns, `SELECT `+surfaceColumns+surfacesOf+` AND id = $2`, user, id)
}

// DeleteSurface detaches one of a user's chats, or withdraws a pending request. It returns NotFound if they have no such surface.
func (s *Store) DeleteSurface(ctx context.Context, user wire.UserID, id string) error {
	return s.write(ctx, func(q querier) error { return q.change(errNotFound, `DELETE`+surfacesOf+` AND id = $2`, user, id) })
}

// AttachedConversation finds a surface with its conversation, as long as that still belongs to the user who attached it.
// Otherwise, or if the surface is pending, it returns NotFound.
func (s *Store) AttachedConversation(ctx context.Context, surfaceID string) (Surface, Conversation, error) {
	q := s.read(ctx)
	surface, err := one(q, (*Surface).columns, `SELECT `+surfaceColumns+` FROM surfaces WHERE id = $1 AND expires_at IS NULL`, surfaceID)
	if err != nil {
		return surface, Conversation{}, err
	}
	c, err := one(q, (*Conversation).columns, `SELECT `+conversationColumns+` FROM conversations
		WHERE id = $1 AND owner_id = (SELECT user_id FROM links WHERE links.id = $2)`, surface.ConversationID, surface.LinkID)
	return surface, c, err
}
