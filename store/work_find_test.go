package store

import (
	"maps"
	"strconv"
)

func init() {
	seeds = append(seeds,
		`search_segments (id, scope, weight, pages, lengths) SELECT k, 's' || k, 1, 1, 'xx' FROM n`,
		`search_pages (segment_id, number, data) SELECT k, 0, 'x' FROM n`,
		`search_parts (segment_id, first_doc, conversation_id, first_position, last_position) SELECT k, 0, 'c' || k, 1, 1 FROM n`)
	growing = append(growing,
		growth{"AS behind", "the indexer reads through what it has not indexed yet, which is little once it has caught up"},
		growth{"AS progress", "only doctor counts what is indexed"})
	maps.Copy(operations, map[string]func(tour){
		"ScopesToIndex IndexProgress AnyTurnRunning": func(r tour) {
			r.ok(r.ScopesToIndex(r.ctx))
			r.ok(r.IndexProgress(r.ctx))
			r.ok(r.AnyTurnRunning(r.ctx))
		},
		"IndexWords SearchWords": func(r tour) {
			r.addTurn("", "unnamed")
			r.index("")
			for i := range smallSegments + 1 {
				r.addTurn("eve", "eve"+strconv.Itoa(i))
				r.index("eve")
			}
			r.must(r.writeOne(r.ctx, `UPDATE search_parts SET conversation_id = NULL WHERE conversation_id = 'eve0'`))
			r.index("eve")
			r.addTurn("eve", "unindexed")
			r.found(WordSearch{Scope: "eve", InConversation: func(Conversation) bool { return true }}, "hello")
		},
	})
}

// addTurn writes only what a search reads. The dead rows of many undone calls of Accept would count as other operations' work.
func (r tour) addTurn(owner, conversation string) {
	r.must(r.writeOne(r.ctx, `INSERT INTO conversations (id, key, tenant, owner_id, name, channel, title, agent_id, last_seq, created_at, updated_at)
		VALUES ($1, $1, 't', $2, $1, '', '', 'a', 1, 0, 0)`, conversation, owner))
	r.must(r.writeOne(r.ctx, `INSERT INTO turns (conversation_id, seq, id, sender, user_id, correlation_id, origin, agent_id, model, thinking,
		context_from, state, created_at, ended_at) VALUES ($1, 1, $1, '', '', $1, 'null', 'a', '', '', 1, 'completed', 0, 0)`, conversation))
	r.must(r.writeOne(r.ctx, `INSERT INTO messages (id, conversation_id, position, turn_id, status, created_at, detail, content)
		VALUES ($1, $1, 2, $1, '', 0, '{}', 'hello')`, conversation))
}
