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
			r.say("", "unnamed", "hello", "hi")
			r.must(r.writeOne(r.ctx, `UPDATE conversations SET guest = '' WHERE key = 'unnamed'`))
			r.index("")
			for i := range smallSegments + 1 {
				r.say("eve", "eve's "+strconv.Itoa(i), "hello", "hi")
				r.index("eve")
			}
			r.must(r.writeOne(r.ctx, `UPDATE search_parts SET conversation_id = NULL WHERE conversation_id = $1`, r.say("eve", "eve's 0", "hello", "hi")))
			r.index("eve")
			r.say("eve", "eve's 1", "hello", "hi")
			r.found(WordSearch{Scope: "eve", InConversation: func(Conversation) bool { return true }}, "hello")
		},
	})
}
