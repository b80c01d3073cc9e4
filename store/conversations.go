package store

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/wire"
)

// Conversation is an ordered series of turns.
type Conversation struct {
	ID wire.ConversationID
	// Key is what maps to ID on first use. It includes the tenant.
	Key    string
	Tenant string
	// OwnerID is empty for a channel's conversation that no user may read.
	OwnerID wire.UserID
	// Name is the owner's name for it, or a channel's route string.
	Name    string
	Channel string
	Title   string
	AgentID string
	// Model ("provider/model") and Thinking are empty for the agent's own.
	Model       string
	Thinking    wire.ThinkingLevel
	ContextFrom int64
	// LastSeq is the number of the newest turn, counted from 1.
	LastSeq int64
	// Mirrored says that a chat may be attached to it.
	Mirrored  bool
	CreatedAt time.Time
	UpdatedAt time.Time

	// homeNode is the node that has its agent's session, if it has ever had such an agent.
	homeNode string
}

// StartsOver reports whether /new came after the conversation's last message.
func (c Conversation) StartsOver() bool { return c.LastSeq > 0 && c.ContextFrom > c.LastSeq }

const conversationColumns = `id, key, tenant, owner_id, name, channel, title, agent_id, model, thinking, context_from, last_seq, mirrored, created_at, updated_at, home_node`

func (c *Conversation) columns() []any {
	return []any{&c.ID, &c.Key, &c.Tenant, &c.OwnerID, &c.Name, &c.Channel, &c.Title, &c.AgentID, &c.Model, &c.Thinking,
		&c.ContextFrom, &c.LastSeq, &c.Mirrored, millis{&c.CreatedAt}, millis{&c.UpdatedAt}, &c.homeNode}
}

// upsertConversation creates or locks the conversation with c's key, and adds newTurns to its count.
// The owner and the agent follow c; the title is set only once. A new owner's index of words has none of it yet.
func upsertConversation(q querier, c Conversation, newTurns int64) (Conversation, error) {
	return one(q, (*Conversation).columns, `
		INSERT INTO conversations (id, key, tenant, owner_id, name, channel, title, agent_id, last_seq, guest, created_at, updated_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, now_ms(), now_ms())
		ON CONFLICT (key) DO UPDATE SET
			last_seq = conversations.last_seq + excluded.last_seq, updated_at = excluded.updated_at,
			owner_id = excluded.owner_id, guest = excluded.guest, agent_id = excluded.agent_id,
			indexed_seq = CASE WHEN conversations.owner_id = excluded.owner_id THEN conversations.indexed_seq ELSE 0 END,
			indexed_title = CASE WHEN conversations.owner_id = excluded.owner_id THEN conversations.indexed_title ELSE '' END,
			title = CASE WHEN conversations.title = '' THEN excluded.title ELSE conversations.title END
		RETURNING `+conversationColumns,
		c.ID, c.Key, c.Tenant, c.OwnerID, c.Name, c.Channel, c.Title, c.AgentID, newTurns, c.guest())
}

// ErrNoConversation refuses a write that must not create its conversation.
var ErrNoConversation = errors.New("there is no such conversation")

// writeConversation is upsertConversation, unless c must exist and does not. The lock keeps a deletion from coming in between.
func writeConversation(q querier, c Conversation, newTurns int64, mustExist bool) (Conversation, error) {
	if mustExist {
		err := lockConversation(q, c.ID)
		if errors.Is(err, ErrFenced) {
			err = ErrNoConversation
		}
		if err != nil {
			return c, err
		}
	}
	return upsertConversation(q, c, newTurns)
}

// lockConversation holds the row until the commit. A deleted conversation fences whoever worked on it.
func lockConversation(q querier, id wire.ConversationID) error {
	return q.change(ErrFenced, `UPDATE conversations SET last_seq = last_seq WHERE id = $1`, id)
}

// ConversationByKey returns the conversation with that Key, or NotFound.
func (s *Store) ConversationByKey(ctx context.Context, key string) (Conversation, error) {
	return one(s.read(ctx), (*Conversation).columns, `SELECT `+conversationColumns+` FROM conversations WHERE key = $1`, key)
}

// ConversationByID returns a conversation, whoever owns it, or NotFound.
func (s *Store) ConversationByID(ctx context.Context, id wire.ConversationID) (Conversation, error) {
	return one(s.read(ctx), (*Conversation).columns, `SELECT `+conversationColumns+` FROM conversations WHERE id = $1`, id)
}

// OwnedConversation finds one of the owner's conversations by its UUID, or else by its name. It returns NotFound if neither
// matches.
func (s *Store) OwnedConversation(ctx context.Context, owner wire.UserID, idOrName string) (Conversation, error) {
	id := wire.ConversationID(strings.ToLower(idOrName))
	// Every message asks this, and SQLite would set up a sorter for the one or two rows.
	found, err := all(s.read(ctx), (*Conversation).columns, `
		SELECT `+conversationColumns+` FROM conversations WHERE id = $3 AND owner_id = $1 UNION ALL
		SELECT `+conversationColumns+` FROM conversations WHERE owner_id = $1 AND name = $2`, owner, idOrName, id)
	if err != nil || len(found) == 0 {
		return Conversation{}, cmp.Or[error](err, errNotFound)
	}
	if i := slices.IndexFunc(found, func(c Conversation) bool { return c.ID == id }); i >= 0 {
		return found[i], nil
	}
	return slices.MinFunc(found, func(a, b Conversation) int { return cmp.Or(cmp.Compare(a.Channel, b.Channel), cmp.Compare(a.ID, b.ID)) }), nil
}

// Conversations lists a page of the owner's conversations, most recently used first. after is the last of the previous page, or
// nil.
func (s *Store) Conversations(ctx context.Context, owner wire.UserID, after *Conversation, limit int) ([]Conversation, error) {
	updatedBefore, idBefore := int64(math.MaxInt64), wire.ConversationID("")
	if after != nil {
		updatedBefore, idBefore = after.UpdatedAt.UnixMilli(), after.ID
	}
	return all(s.read(ctx), (*Conversation).columns, `
		SELECT `+conversationColumns+` FROM conversations WHERE owner_id = $1 AND (updated_at, id) < ($2, $3)
		ORDER BY updated_at DESC, id DESC LIMIT $4`, owner, updatedBefore, idBefore, limit)
}

// RenameConversation sets the title and returns the updated conversation, or NotFound.
func (s *Store) RenameConversation(ctx context.Context, id wire.ConversationID, title string) (Conversation, error) {
	return writeResult(ctx, s, func(q querier) (Conversation, error) {
		return one(q, (*Conversation).columns,
			`UPDATE conversations SET title = $2, updated_at = now_ms() WHERE id = $1 RETURNING `+conversationColumns, id, title)
	})
}

// DeleteConversation deletes a conversation with its turns, its messages and the files that no other one uses. Receipts stay, so a
// repeated message still starts nothing. For each unfinished turn that began on a channel it queues outcome(turn), and it returns
// those deliveries. An unknown ID is no error.
func (s *Store) DeleteConversation(ctx context.Context, id wire.ConversationID, outcome func(Turn) wire.Egress) ([]wire.Egress, error) {
	return writeResult(ctx, s, func(q querier) (deliveries []wire.Egress, err error) {
		if err := lockConversation(q, id); err != nil && !errors.Is(err, ErrFenced) {
			return nil, err
		}
		unfinished, err := all(q, (*Turn).columns, `SELECT `+turnColumns+` FROM turns WHERE conversation_id = $1 AND ended_at IS NULL ORDER BY seq`, id)
		if err != nil {
			return nil, err
		}
		// A running turn locks its own row before its chat's queue, so the turns go first here too.
		if err := deleteConversation(q, id); err != nil {
			return nil, err
		}
		for _, t := range unfinished {
			if t.Origin == nil {
				continue
			}
			delivery := []wire.Egress{outcome(t)}
			if err := enqueueGuarded(q, delivery, t.Origin.Guard); err != nil {
				return nil, err
			}
			deliveries = append(deliveries, delivery...)
		}
		return deliveries, nil
	})
}

func deleteConversation(q querier, id wire.ConversationID) error {
	if err := dropAttachmentsOf(q, id); err != nil {
		return err
	}
	deleted, err := q.exec(`DELETE FROM conversations WHERE id = $1`, id)
	if err != nil || deleted == 0 {
		return err
	}
	return recordDeletion(q, id)
}
