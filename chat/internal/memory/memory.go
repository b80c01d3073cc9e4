// Package memory keeps what agents remember of a person, or of a group.
//
// Guarantees:
//   - A person's memory is read and changed only in their private conversations, and in their own account.
//   - A group's memory is that of one chat, and is read and changed only from there.
//   - A memory is bounded in its entries and its size, however many turns write to it at once.
//   - A model is shown it as quoted data, which reads the same until the memory changes.
package memory

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const (
	maxEntries = 50
	// maxBytes is about 2,000 tokens, which each model call carries.
	maxBytes      = 6000
	maxCharacters = 500
	// idLength is short enough to type. An ID means nothing outside its owner's memory.
	idLength = 6
)

// Service reads memories, and plans changes to them. It is safe for concurrent use.
type Service struct {
	Config config.Config
	Store  *store.Store
	// Redact keeps the gateway's secrets out of what is saved.
	Redact func(string) string
}

// Book is one owner's memory, as someone has opened it.
type Book struct {
	Owner   store.MemoryOwner
	Entries []store.Memory
	// author and authorName are whoever opened a group's.
	author, authorName string
	redact             func(string) string
}

// IsGroups reports whether it is a group's.
func (b Book) IsGroups() bool { return b.Owner.Chat != "" }

// Place is who speaks where.
type Place struct {
	Tenant, Person string
	// Origin is nil off the channels.
	Origin  *store.Origin
	Private bool
	Agent   config.Agent
	// Subjects must all be allowed by the access rules.
	Subjects []auth.Subject
}

// ownerAt refuses a place that has no memory.
func (s *Service) ownerAt(p Place) (store.MemoryOwner, error) {
	owner := store.MemoryOwner{Tenant: p.Tenant}
	switch {
	case !p.Agent.Has(config.BuiltinMemory):
		return owner, wire.Errorf(wire.CodeForbidden, "agent %s has no memory", p.Agent.ID)
	case p.Private:
		owner.Person = p.Person
		// So a rule can keep people's memories away from a channel and its plugin.
		return owner, s.Allow(p, SaveTool)
	case p.Origin != nil && p.Origin.Source != nil && !p.Origin.Source.Direct:
		owner.Chat = text.JoinKey(p.Origin.Route.ChannelName, string(p.Origin.Source.ChannelID))
		if p.Origin.PrivateThread {
			owner.Chat = text.JoinKey(owner.Chat, string(p.Origin.Route.ResponseTarget.ThreadID))
		}
		return owner, nil
	}
	return owner, wire.Errorf(wire.CodeForbidden, "others can read this conversation, so your memory is not used in it: use a direct chat, or your account in the console")
}

// Allow applies the access rules of one of the two tools.
func (s *Service) Allow(p Place, tool string) error {
	for _, who := range p.Subjects {
		if err := auth.Decide(s.Config.AccessRules(), who, config.ActionCall, auth.Resource{Agent: p.Agent.ID, Tool: config.BuiltinServer + "/" + tool}); err != nil {
			return err
		}
	}
	return nil
}

// Open reads the memory of a place: the person's in a private conversation, and the group's in a group. It refuses any other place.
func (s *Service) Open(ctx context.Context, p Place) (Book, error) {
	owner, err := s.ownerAt(p)
	if err != nil {
		return Book{}, err
	}
	book, err := s.read(ctx, owner)
	if book.IsGroups() {
		book.author, book.authorName = people.GuestPerson(p.Origin.Route.ChannelName, p.Origin.SenderID), p.Origin.SenderName
	}
	return book, err
}

// OpenOwn reads a signed-in user's memory.
func (s *Service) OpenOwn(ctx context.Context, who auth.Principal) (Book, error) {
	return s.read(ctx, store.MemoryOwner{Tenant: who.Tenant, Person: string(who.UserID)})
}

func (s *Service) read(ctx context.Context, owner store.MemoryOwner) (Book, error) {
	entries, err := s.Store.Memories(ctx, owner)
	return Book{Owner: owner, Entries: entries, redact: s.Redact}, err
}

func (b Book) bytes() (total int) {
	for _, m := range b.Entries {
		total += len(m.Text)
	}
	return total
}

// Find takes an ID as a person or a model would copy it.
func (b Book) Find(id string) (store.Memory, error) {
	id = strings.ToLower(strings.Trim(text.TrimID(id), "[]:"))
	if i := slices.IndexFunc(b.Entries, func(m store.Memory) bool { return m.ID == id }); i >= 0 {
		return b.Entries[i], nil
	}
	return store.Memory{}, store.ErrNoMemory
}

// PlanSave returns the change that adds a text or, if id is not empty, puts it in the place of that entry's.
func (b Book) PlanSave(id, content string) (change store.SaveMemory, err error) {
	entry := store.Memory{ID: strings.ToLower(rand.Text()[:idLength]), CreatedAt: time.Now().UTC().Truncate(time.Millisecond)}
	if id != "" {
		if entry, err = b.Find(id); err != nil {
			return change, err
		}
	}
	freed := len(entry.Text)
	entry.Text = strings.Join(strings.Fields(b.redact(text.Storable(content))), " ")
	entry.Author, entry.AuthorName = b.author, b.authorName
	switch {
	case entry.Text == "":
		return change, wire.Errorf(wire.CodeInvalidRequest, "the text is empty")
	case utf8.RuneCountInString(entry.Text) > maxCharacters:
		return change, wire.Errorf(wire.CodeTooLarge, "a memory may have %d characters: shorten it, or make several", maxCharacters)
	case (id == "" && len(b.Entries) >= maxEntries) || b.bytes()-freed+len(entry.Text) > maxBytes:
		return change, store.ErrMemoryFull
	}
	return store.SaveMemory{Owner: b.Owner, Memory: entry, Replace: id != "", MaxEntries: maxEntries, MaxBytes: maxBytes}, nil
}

// PlanForget returns the change that deletes an entry.
func (b Book) PlanForget(id string) (store.ForgetMemory, error) {
	entry, err := b.Find(id)
	return store.ForgetMemory{Owner: b.Owner, ID: entry.ID}, err
}
