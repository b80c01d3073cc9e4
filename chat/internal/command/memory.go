package command

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/chat/internal/memory"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// openMemory also applies the access rules of the tools that would make the same change.
func (d *Dispatcher) openMemory(ctx context.Context, inv *invocation, tools ...string) (memory.Book, error) {
	sender := inv.sender
	var user wire.UserID
	if sender.User != nil {
		user = sender.User.UserID
	}
	private, err := conversation.IsPrivate(ctx, d.Store, inv.conversation.Record, user, sender.Origin)
	if err != nil {
		return memory.Book{}, err
	}
	place := memory.Place{
		Tenant: sender.Tenant, Person: sender.Person, Origin: sender.Origin, Private: private, Agent: inv.settings.Agent, Subjects: []auth.Subject{sender.Subject()},
	}
	for _, tool := range tools {
		if err := d.Memories.Allow(place, tool); err != nil {
			return memory.Book{}, err
		}
	}
	return d.Memories.Open(ctx, place)
}

func (d *Dispatcher) memory(ctx context.Context, inv *invocation) (string, error) {
	if inv.args != "" {
		return d.changeMemory(ctx, inv)
	}
	book, err := d.openMemory(ctx, inv)
	if err != nil {
		return "", err
	}
	whose := "about you"
	if book.IsGroups() {
		whose = "in this group"
	}
	entries := []map[string]string{}
	var lines []string
	for _, m := range book.Entries {
		entries = append(entries, map[string]string{"id": m.ID, "text": m.Text})
		line := fmt.Sprintf("- `%s`: %s", m.ID, text.InlineCode(m.Text))
		if book.IsGroups() {
			line += ", from " + text.InlineCode(cmp.Or(m.AuthorName, m.Author))
		}
		lines = append(lines, line)
	}
	inv.data = map[string]any{"memories": entries}
	if len(lines) == 0 {
		return "Nothing is remembered " + whose + ". Ask me to remember something.", nil
	}
	return fmt.Sprintf("Remembered %s:\n\n%s\n\nChange one with `/memory ID new text`, or delete it with `/forget ID`.", whose, strings.Join(lines, "\n")), nil
}

func (d *Dispatcher) changeMemory(ctx context.Context, inv *invocation) (string, error) {
	book, err := d.openMemory(ctx, inv, memory.SaveTool, memory.ForgetTool)
	if err != nil {
		return "", err
	}
	id := strings.Fields(inv.args)[0]
	if _, err := book.Find(id); err != nil {
		return "", wire.Errorf(wire.CodeNotFound, "send /memory alone for the list, and then /memory, an ID from it and the new text")
	}
	change, err := book.PlanSave(id, strings.TrimPrefix(strings.TrimSpace(inv.args), id))
	inv.change.Effect = change
	return "Changed.", err
}

func (d *Dispatcher) forget(ctx context.Context, inv *invocation) (string, error) {
	book, err := d.openMemory(ctx, inv, memory.ForgetTool)
	switch {
	case err != nil:
		return "", err
	case inv.args == "":
		return "", wire.Errorf(wire.CodeInvalidRequest, "send /forget and an ID from /memory, or /forget all")
	case !strings.EqualFold(inv.args, "all"):
		inv.change.Effect, err = book.PlanForget(inv.args)
		return "Forgotten. It may still stand in the messages of a conversation.", err
	case book.IsGroups() && !inv.sender.IsChatAdmin():
		return "", wire.Errorf(wire.CodeForbidden, "only an admin of this chat may clear its memory")
	case len(book.Entries) == 0:
		return "There is nothing to forget.", nil
	}
	inv.change.Effect = store.ForgetMemory{Owner: book.Owner, All: true}
	return "All is forgotten. It may still stand in the messages of a conversation.", nil
}
