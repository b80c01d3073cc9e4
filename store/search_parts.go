package store

import (
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/internal/postings"
	"github.com/parley/parley/wire"
)

const (
	// titlePosition comes just before the first turn's messages.
	titlePosition = 1
	// Besides its text, a document and a part each weigh what they cost to read and write.
	docWeight, partWeight = 50, 2000
	// turnsPerPart bounds a part that is read for the first time.
	turnsPerPart = 2000
)

// part is a stretch of one conversation, with a document for each position. That of a replaced or missing message is empty.
type part struct {
	conversation wire.ConversationID
	first, last  int64
	// title is the document at titlePosition.
	title string
}

// givenRows is a table named given, of the JSON array of arrays $1. Each column is a name and a type.
func (q querier) givenRows(columns ...string) string {
	row := `value`
	if q.shared() {
		row = `CAST(value AS JSON)`
	}
	var fields []string
	for i, column := range columns {
		name, kind, _ := strings.Cut(column, " ")
		fields = append(fields, fmt.Sprintf(`CAST(%s ->> %d AS %s) AS %s`, row, i, kind, name))
	}
	return `(SELECT ` + strings.Join(fields, ", ") + ` FROM json_each($1)) AS given`
}

// openingOf is the start of the first message of a row of conversations. It is empty if that has been replaced.
const openingOf = `COALESCE((SELECT substr(content, 1, 300) FROM messages WHERE conversation_id = conversations.id AND position = 2
	AND NOT ` + isReplaced + `), '')`

// titleDocument is empty for the automatic title of the first message, whose words would otherwise count twice.
func titleDocument(title, opening string) string {
	if title == clip.Title(opening) {
		return ""
	}
	return title
}

// backlog is what the index lacks of one conversation.
type backlog struct {
	Conversation
	indexedSeq int64
	// endedSeq is the last turn before any that is unfinished. No message is ever added up to there.
	endedSeq int64
	retitled bool
	opening  string
}

const (
	endedSeq = `COALESCE((SELECT MIN(seq) - 1 FROM turns WHERE conversation_id = conversations.id AND ended_at IS NULL), last_seq)`
	// indexable says that the indexer can take something from a conversation now.
	indexable      = `(indexed_title <> title OR indexed_seq < ` + endedSeq + `)`
	backlogOfScope = `SELECT ` + conversationColumns + `, indexed_seq, ` + endedSeq + `, indexed_title <> title, ` + openingOf + `
		FROM conversations WHERE ` + scopeOf + ` = $1 AND ` + unindexed
)

func (b *backlog) columns() []any {
	return append(b.Conversation.columns(), &b.indexedSeq, &b.endedSeq, &b.retitled, &b.opening)
}

// parts covers the title if that is new, and the turns up to lastSeq.
func (b backlog) parts(lastSeq int64) (parts []part) {
	if b.retitled {
		parts = append(parts, part{b.ID, titlePosition, titlePosition, titleDocument(b.Title, b.opening)})
	}
	for seq := b.indexedSeq + 1; seq <= lastSeq; seq += turnsPerPart {
		parts = append(parts, part{conversation: b.ID, first: promptPosition(seq), last: replyPosition(min(lastSeq, seq+turnsPerPart-1))})
	}
	return parts
}

// draft is a segment that is being built.
type draft struct {
	*postings.Builder
	parts  []part
	weight int64
	// deadline may be zero.
	deadline time.Time
}

func (d *draft) full(limit int64) bool {
	return d.weight >= limit || (!d.deadline.IsZero() && time.Now().After(d.deadline))
}

// add reads a part into the draft. Once that weighs limit or its deadline has passed, it stops after the turn that it is in.
// It returns the last position that it took.
func (d *draft) add(q querier, p part, limit int64) (last int64, err error) {
	const messagesPerRead = 200
	type document struct {
		position int64
		text     string
	}
	last = p.first - 1
	take := func(text string) {
		d.Add(text)
		d.weight += docWeight + int64(len(text))
		last++
	}
	if p.first == titlePosition {
		take(p.title)
	}
	for read := messagesPerRead; read == messagesPerRead && last < p.last; {
		read = 0
		err := each(q, func(m *document) []any { return []any{&m.position, &m.text} }, func(m document) bool {
			for last < m.position-1 {
				take("")
			}
			take(m.text)
			read++
			if d.full(limit) {
				p.last = replyPosition(last / 2)
			}
			return last < p.last
		}, `SELECT position, content FROM messages WHERE conversation_id = $1 AND position > $2 AND position <= $3 AND NOT `+isReplaced+`
			ORDER BY position LIMIT $4`, p.conversation, last, p.last, messagesPerRead)
		if err != nil {
			return 0, err
		}
	}
	for last < p.last {
		take("")
	}
	d.note(p)
	return last, nil
}

// note lists a part whose documents have been added. One that follows on from the last is joined to it.
func (d *draft) note(p part) {
	if n := len(d.parts); n > 0 && d.parts[n-1].conversation == p.conversation && d.parts[n-1].last+1 == p.first {
		d.parts[n-1].last = p.last
		return
	}
	d.parts = append(d.parts, p)
	d.weight += partWeight
}
