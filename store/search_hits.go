package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/parley/parley/internal/batch"
	"github.com/parley/parley/internal/postings"
	"github.com/parley/parley/internal/words"
)

// maxMarks bounds the places that a hit lists.
const maxMarks = 1000

// page goes down the ranking until it has enough hits. The index may be behind, so each is checked against what is stored now.
func (w *wordSearch) page(ranking postings.Ranking) (page []batch.Row[string], err error) {
	const spare, most = 8, 5000
	seen := map[string]bool{}
	for count := min(w.Offset, most) + w.Limit + spare; len(page) < w.Limit; count = min(4*count, most) {
		hits := ranking.Take(count)
		found, err := w.messagesOf(hits)
		if err != nil {
			return nil, err
		}
		for _, row := range found {
			if !seen[row.Key] && len(seen) >= w.Offset && len(page) < w.Limit {
				page = append(page, row)
			}
			seen[row.Key] = true
		}
		if len(hits) < count {
			break
		}
	}
	return page, nil
}

// locate returns each hit's rank, conversation and position, unless its conversation is deleted.
func (w *wordSearch) locate(hits []postings.Hit) (places [][]any, err error) {
	var indexed [][]any
	for rank, hit := range hits {
		if hit.Segment < len(w.stored) {
			indexed = append(indexed, []any{rank, w.stored[hit.Segment], hit.Doc})
			continue
		}
		p := w.backlog[hit.Segment-len(w.stored)]
		places = append(places, []any{rank, p.conversation, p.first + int64(hit.Doc)})
	}
	if len(indexed) == 0 {
		return places, nil
	}
	type place struct {
		rank, position int64
		conversation   string
	}
	err = each(w.q, func(p *place) []any { return []any{&p.rank, &p.conversation, &p.position} }, func(p place) bool {
		places = append(places, []any{p.rank, p.conversation, p.position})
		return true
	}, `SELECT n, conversation_id, first_position + doc - first_doc
		FROM `+w.q.givenRows("n BIGINT", "segment TEXT", "doc BIGINT")+` CROSS JOIN search_parts
		WHERE segment_id = given.segment AND conversation_id IS NOT NULL
			AND first_doc = (SELECT MAX(first_doc) FROM search_parts WHERE segment_id = given.segment AND first_doc <= given.doc)`, asJSON{indexed})
	return places, err
}

// messagesOf returns the messages of the hits that still hold, in their order.
func (w *wordSearch) messagesOf(hits []postings.Hit) (rows []batch.Row[string], err error) {
	places, err := w.locate(hits)
	if err != nil || len(places) == 0 {
		return nil, err
	}
	type match struct {
		row      batch.Row[string]
		position int64
		title    string
		scope    string
		turn     Turn
	}
	matches, err := all(w.q, func(m *match) []any {
		return append(sizedKey(&m.row), &m.position, &m.title, &m.scope, &m.turn.ConversationID, &m.turn.Seq, &m.turn.Person, asJSON{&m.turn.Origin})
	}, `SELECT hit.id, `+messageBytes+`, given.place, title, `+scopeOf+`, turns.conversation_id, turns.seq, turns.person, turns.origin
		FROM `+w.q.givenRows("n BIGINT", "conversation TEXT", "place BIGINT")+` CROSS JOIN conversations CROSS JOIN messages AS hit CROSS JOIN turns
		WHERE conversations.id = given.conversation
			AND hit.id = (SELECT id FROM messages WHERE conversation_id = given.conversation AND position >= given.place AND NOT `+isReplaced+`
				ORDER BY position LIMIT 1)
			AND given.place IN (hit.position, $2) AND turns.conversation_id = hit.conversation_id AND turns.seq = hit.position / 2
		ORDER BY n`, asJSON{places}, titlePosition)
	for _, m := range matches {
		renamed := m.position == titlePosition && len(words.Find(m.title, w.Terms, 1)) == 0
		if m.scope == w.Scope && !renamed && (w.InTurn == nil || w.InTurn(m.turn)) {
			rows = append(rows, m.row)
		}
	}
	return rows, err
}

// wordHits reads a small page at once, since a further Report would have to wait for this one's rest.
func (s *Store) wordHits(ctx context.Context, page []batch.Row[string], want WordSearch) (batch.List[WordHit], error) {
	const smallPage = 1 << 20
	list := batch.Split(page, func(ctx context.Context, ids []string) ([]WordHit, error) {
		return Report(ctx, s, want.Scope, func(ctx context.Context) ([]WordHit, error) { return readWordHits(s.read(ctx), ids, want.Terms) })
	})
	if len(list) != 1 || list.Largest() > smallPage {
		return list, nil
	}
	hits, err := list.ReadAll(ctx)
	list[0].Read = func(context.Context) ([]WordHit, error) { return hits, nil }
	return list, err
}

func readWordHits(q querier, ids, terms []string) ([]WordHit, error) {
	hits, err := all(q, (*WordHit).columns, `SELECT `+messageColumns+`, conversations.name, conversations.title, conversations.agent_id
		FROM messages JOIN conversations ON conversations.id = messages.conversation_id WHERE messages.id`+inKeys, asJSON{ids})
	ranks := map[string]int{}
	for rank, id := range ids {
		ranks[id] = rank
	}
	slices.SortFunc(hits, func(a, b WordHit) int { return cmp.Compare(ranks[string(a.ID)], ranks[string(b.ID)]) })
	for i, hit := range hits {
		hits[i].Marks = words.Find(hit.Content, terms, maxMarks)
		hits[i].TitleMarks = words.Find(hit.ConversationTitle, terms, maxMarks)
	}
	return hits, err
}
