package chat

import (
	"context"
	"slices"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/memory"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

func (s *Service) newMemories(d Deps) *memory.Service {
	return &memory.Service{Config: d.Config, Store: d.Store, Redact: d.Agents.Redact}
}

func (s *Service) ownMemory(ctx context.Context, who auth.Principal, needed auth.Scope) (memory.Book, error) {
	if err := who.Require(needed); err != nil {
		return memory.Book{}, err
	}
	return s.memories.OpenOwn(ctx, who)
}

// Memories lists what agents remember of the user, oldest first. It needs the read scope.
func (s *Service) Memories(ctx context.Context, who auth.Principal, after string, limit int) ([]store.Memory, error) {
	book, err := s.ownMemory(ctx, who, auth.ScopeRead)
	if err != nil {
		return nil, err
	}
	start := slices.IndexFunc(book.Entries, func(m store.Memory) bool { return m.ID == after }) + 1
	if after != "" && start == 0 {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "after names none of your memories: start from the first page")
	}
	return book.Entries[start:min(start+limit, len(book.Entries))], nil
}

// SaveMemory adds to the user's memory or, if id is not empty, changes that entry. It needs the chat scope.
func (s *Service) SaveMemory(ctx context.Context, who auth.Principal, id, text string) (store.Memory, error) {
	book, err := s.ownMemory(ctx, who, auth.ScopeChat)
	if err != nil {
		return store.Memory{}, err
	}
	change, err := book.PlanSave(id, text)
	if err != nil {
		return store.Memory{}, err
	}
	_, err = s.intake.ApplyCommand(ctx, s.people.UserSender(who), store.Change{Effect: change})
	return change.Memory, err
}

// ForgetMemory deletes one of the user's memories. It needs the chat scope.
func (s *Service) ForgetMemory(ctx context.Context, who auth.Principal, id string) error {
	book, err := s.ownMemory(ctx, who, auth.ScopeChat)
	if err != nil {
		return err
	}
	change, err := book.PlanForget(id)
	if err != nil {
		return err
	}
	_, err = s.intake.Apply(ctx, store.Change{Effect: change})
	return err
}
