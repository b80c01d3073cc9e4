package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/parley/parley/internal/batch"
	"github.com/parley/parley/internal/postings"
	"github.com/parley/parley/internal/words"
)

// A search reads so much of what is not indexed yet, for so long.
const (
	backlogWeight = 16 << 20
	backlogTime   = time.Second
)

// WordSearch asks for the messages and titles that have any of some terms.
type WordSearch struct {
	// Scope is a user's ID, or a conversation's SearchScope.
	Scope string
	// Terms are from words.Query.
	Terms []string
	// InConversation and InTurn may be nil, and must not use the store. The first is told the ID, key, owner, name, channel and agent,
	// and what it refuses has no effect on the order. The second is told the conversation, number, person and origin.
	InConversation func(Conversation) bool
	InTurn         func(Turn) bool
	// Offset counts only the hits that both accept.
	Limit, Offset int
}

// WordHit is a hit with the places of the terms.
type WordHit struct {
	SearchHit
	Marks, TitleMarks []words.Span
}

// WordHits is a page of hits, best first.
type WordHits struct {
	batch.List[WordHit]
	// Partial says that the index is so far behind that some older messages were not searched.
	Partial bool
}

// SearchWords ranks a scope's messages by BM25, without the replaced turns. A title's hit is its conversation's first message.
// It is a Report of the scope's. What is not indexed yet is read as it stands, so a message is found once it is stored.
func (s *Store) SearchWords(ctx context.Context, want WordSearch) (hits WordHits, err error) {
	if len(want.Terms) == 0 || want.Scope == "" || want.Scope == nobody {
		return hits, nil
	}
	return Report(ctx, s, want.Scope, func(ctx context.Context) (WordHits, error) {
		for {
			search := wordSearch{WordSearch: want, q: s.read(ctx)}
			page, err := search.run()
			if errors.Is(err, errOvertaken) {
				continue
			}
			if err != nil {
				return hits, err
			}
			hits.Partial = search.partial
			hits.List, err = s.wordHits(ctx, page, want)
			return hits, err
		}
	})
}

// wordSearch is one attempt at a search.
type wordSearch struct {
	WordSearch
	q querier
	// segments has the stored ones, whose IDs are in stored, and then one for each part of the backlog.
	segments []postings.Segment
	stored   []string
	backlog  []part
	partial  bool
}

// run needs no snapshot. What leaves the backlog meanwhile is in the segments, which are read later. If one of those is replaced
// meanwhile, it returns errOvertaken.
func (w *wordSearch) run() ([]batch.Row[string], error) {
	recent, err := w.readBacklog(time.Now().Add(backlogTime))
	if err != nil {
		return nil, err
	}
	if err := w.readSegments(); err != nil {
		return nil, err
	}
	if err := w.hideRefused(); err != nil {
		return nil, err
	}
	w.segments = append(w.segments, recent...)
	page, err := w.page(postings.Rank(w.segments, len(w.Terms)))
	if err != nil || len(w.stored) == 0 {
		return page, err
	}
	left, err := one(w.q, scalar[int], `SELECT COUNT(*) FROM search_segments WHERE id`+inKeys, asJSON{w.stored})
	if err == nil && left < len(w.stored) {
		err = errOvertaken
	}
	return page, err
}

// readBacklog reads the newest parts first, and returns them oldest first.
func (w *wordSearch) readBacklog(deadline time.Time) (segments []postings.Segment, err error) {
	const most = backlogWeight / partWeight
	waiting, err := all(w.q, (*backlog).columns, backlogOfScope+` ORDER BY updated_at DESC, id DESC LIMIT $2`, w.Scope, most)
	if err != nil {
		return nil, err
	}
	var parts []part
	for _, b := range waiting {
		if w.InConversation == nil || w.InConversation(b.Conversation) {
			own := b.parts(b.LastSeq)
			slices.Reverse(own)
			parts = append(parts, own...)
		}
	}
	w.partial = len(waiting) == most
	var weight int64
	for i, p := range parts {
		d := draft{Builder: postings.NewBuilder(w.Terms...), weight: weight, deadline: deadline}
		last, err := d.add(w.q, p, backlogWeight)
		if err != nil {
			return nil, err
		}
		segments = append(segments, d.Segment(w.Terms))
		w.backlog = append(w.backlog, p)
		weight = d.weight
		if d.full(backlogWeight) {
			w.partial = w.partial || last < p.last || i < len(parts)-1
			break
		}
	}
	slices.Reverse(segments)
	slices.Reverse(w.backlog)
	return segments, nil
}

func (w *wordSearch) readSegments() error {
	type head struct {
		id      string
		pages   int64
		lengths []byte
	}
	heads, err := all(w.q, func(h *head) []any { return []any{&h.id, &h.pages, &h.lengths} },
		`SELECT id, pages, lengths FROM search_segments WHERE scope = $1 ORDER BY id`, w.Scope)
	if err != nil || len(heads) == 0 {
		return err
	}
	var keys []int64
	for _, term := range w.Terms {
		keys = append(keys, postings.Key(term))
	}
	var wanted [][]any
	for i, h := range heads {
		w.stored = append(w.stored, h.id)
		w.segments = append(w.segments, postings.Segment{Lengths: h.lengths, Lists: make([]postings.List, len(keys))})
		for term, key := range keys {
			wanted = append(wanted, []any{i*len(keys) + term, h.id, key % h.pages})
		}
	}
	type page struct {
		n    int
		data []byte
	}
	return each(w.q, func(p *page) []any { return []any{&p.n, &p.data} }, func(p page) bool {
		term := p.n % len(keys)
		w.segments[p.n/len(keys)].Lists[term] = postings.Lookup(p.data, keys[term])
		return true
	}, `SELECT n, (SELECT data FROM search_pages WHERE segment_id = given.segment AND number = given.page)
		FROM `+w.q.givenRows("n BIGINT", "segment TEXT", "page BIGINT"), asJSON{wanted})
}

// hideRefused takes time in proportion to the scope's conversations.
func (w *wordSearch) hideRefused() error {
	if w.InConversation == nil || len(w.stored) == 0 {
		return nil
	}
	type placed struct {
		Conversation
		segment     string
		first, docs int
	}
	places := map[string]int{}
	for i, id := range w.stored {
		places[id] = i
	}
	return each(w.q, func(p *placed) []any {
		return []any{&p.segment, &p.first, &p.docs, &p.ID, &p.Key, &p.OwnerID, &p.Name, &p.Channel, &p.AgentID}
	}, func(p placed) bool {
		if !w.InConversation(p.Conversation) {
			w.segments[places[p.segment]].Hide(p.first, p.docs)
		}
		return true
	}, `SELECT segment_id, first_doc, last_position - first_position + 1, id, key, owner_id, name, channel, agent_id
		FROM search_parts CROSS JOIN conversations WHERE segment_id`+inKeys+` AND id = conversation_id`, asJSON{w.stored})
}
