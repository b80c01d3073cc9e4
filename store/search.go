package store

import (
	"context"

	"github.com/parley/parley/wire"
)

// SearchHit is a message that matched, and the conversation it is in.
type SearchHit struct {
	Message
	ConversationName, ConversationTitle, AgentID string
}

// Search finds the owner's messages that contain text in any letter case, newest first. It is a Report of the owner's, and takes
// time in proportion to the length of their messages.
func (s *Store) Search(ctx context.Context, owner wire.UserID, text string, limit, offset int) ([]SearchHit, error) {
	return s.SearchIn(ctx, owner, func(Conversation) bool { return true }, text, limit, offset)
}

// SearchIn is Search in the conversations that include accepts, of which it is told the ID, name and agent. It must not use the
// store. The offset counts only their hits.
func (s *Store) SearchIn(ctx context.Context, owner wire.UserID, include func(Conversation) bool, text string, limit, offset int) ([]SearchHit, error) {
	return Report(ctx, s, string(owner), func(ctx context.Context) ([]SearchHit, error) {
		type match struct {
			id wire.MessageID
			in Conversation
		}
		// The texts are left out until the page is known, so that sorting and skipping carry none.
		var page []wire.MessageID
		err := each(s.read(ctx), func(m *match) []any { return []any{&m.id, &m.in.ID, &m.in.Name, &m.in.AgentID} }, func(m match) bool {
			switch {
			case !include(m.in):
			case offset > 0:
				offset--
			case len(page) < limit:
				page = append(page, m.id)
			}
			return len(page) < limit
		}, `WITH matches AS MATERIALIZED (
				SELECT messages.id, conversation_id, name, agent_id
				FROM conversations JOIN messages ON messages.conversation_id = conversations.id
				WHERE owner_id = $1 AND `+s.backend.contains(`fold(content)`, `fold($2)`)+`)
			SELECT * FROM matches ORDER BY id DESC`, owner, text)
		if err != nil || len(page) == 0 {
			return nil, err
		}
		return all(s.read(ctx), func(h *SearchHit) []any {
			return append(h.columns(), &h.ConversationName, &h.ConversationTitle, &h.AgentID)
		}, `SELECT `+messageColumns+`, conversations.name, conversations.title, conversations.agent_id
			FROM messages JOIN conversations ON conversations.id = messages.conversation_id
			WHERE messages.id IN (SELECT value FROM json_each($1)) AND owner_id = $2 ORDER BY messages.id DESC`, asJSON{page}, owner)
	})
}
