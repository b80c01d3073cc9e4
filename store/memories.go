package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/parley/parley/wire"
)

// MemoryOwner is a person, or else a group's chat.
type MemoryOwner struct{ Tenant, Person, Chat string }

// Memory is something that agents remember.
type Memory struct {
	ID, Text string
	// Author and AuthorName are set in a group's memory.
	Author, AuthorName string
	CreatedAt          time.Time

	place int64
}

const ofMemoryOwner = ` WHERE tenant = $1 AND person = $2 AND chat = $3`

// Memories lists all of an owner's, oldest first.
func (s *Store) Memories(ctx context.Context, o MemoryOwner) ([]Memory, error) {
	// Every turn asks this, and SQLite would set up a sorter for the few rows.
	memories, err := all(s.read(ctx), func(m *Memory) []any {
		return []any{&m.ID, &m.Text, &m.Author, &m.AuthorName, millis{&m.CreatedAt}, &m.place}
	},
		`SELECT id, text, author, author_name, created_at, place FROM memories`+ofMemoryOwner, o.Tenant, o.Person, o.Chat)
	slices.SortFunc(memories, func(a, b Memory) int { return cmp.Compare(a.place, b.place) })
	return memories, err
}

// The refusals of SaveMemory and ForgetMemory, in words for whoever asked.
var (
	ErrMemoryFull = wire.Errorf(wire.CodeConflict, "the memory is full: first forget what is outdated, or shorten it")
	ErrNoMemory   = wire.Errorf(wire.CodeNotFound, "there is no memory with that ID here")
)

// SaveMemory is the Effect that adds a memory, or with Replace gives one a new text and author.
// It refuses if the owner would then have more than MaxEntries, or more than MaxBytes of text.
type SaveMemory struct {
	Owner                MemoryOwner
	Memory               Memory
	Replace              bool
	MaxEntries, MaxBytes int
}

func (e SaveMemory) apply(q querier) error {
	o, m := e.Owner, e.Memory
	if err := q.lockName("memories of " + o.Tenant + " " + o.Person + " " + o.Chat); err != nil {
		return err
	}
	others, err := one(q, func(n *[3]int) []any { return []any{&n[0], &n[1], &n[2]} },
		`SELECT COUNT(*), COALESCE(SUM(octet_length(text)), 0), COALESCE(MAX(place), 0) FROM memories`+ofMemoryOwner+` AND id <> $4`, o.Tenant, o.Person, o.Chat, m.ID)
	if err != nil {
		return err
	}
	count, bytes, lastPlace := others[0], others[1], others[2]
	if count >= e.MaxEntries || bytes+len(m.Text) > e.MaxBytes {
		return ErrMemoryFull
	}
	if e.Replace {
		return q.change(ErrNoMemory, `UPDATE memories SET text = $5, author = $6, author_name = $7`+ofMemoryOwner+` AND id = $4`,
			o.Tenant, o.Person, o.Chat, m.ID, m.Text, m.Author, m.AuthorName)
	}
	_, err = q.exec(`INSERT INTO memories (tenant, person, chat, id, text, author, author_name, place, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		o.Tenant, o.Person, o.Chat, m.ID, m.Text, m.Author, m.AuthorName, lastPlace+1, m.CreatedAt.UnixMilli())
	return err
}

// ForgetMemory is the Effect that deletes one of an owner's memories, or with All each of them.
type ForgetMemory struct {
	Owner MemoryOwner
	ID    string
	All   bool
}

func (e ForgetMemory) apply(q querier) error {
	return q.change(ErrNoMemory, `DELETE FROM memories`+ofMemoryOwner+` AND ($5 OR id = $4)`, e.Owner.Tenant, e.Owner.Person, e.Owner.Chat, e.ID, e.All)
}
