package chat

import (
	"context"
	"strings"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/search"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

func (s *Service) newSearch(d Deps) *search.Service {
	return &search.Service{Store: d.Store, People: s.people, Logger: d.Logger}
}

// SearchWords finds the messages and titles that have any of a text's words, best first, in those of the user's conversations that they
// may read. It needs the read scope.
func (s *Service) SearchWords(ctx context.Context, who auth.Principal, text string, limit, offset int) (store.WordHits, error) {
	text, err := checkSearch(who, text)
	if err != nil {
		return store.WordHits{}, err
	}
	return s.conversations.SearchWords(ctx, who, text, limit, offset)
}

func checkSearch(who auth.Principal, text string) (trimmed string, err error) {
	if err := who.Require(auth.ScopeRead); err != nil {
		return "", err
	}
	trimmed = strings.TrimSpace(text)
	return trimmed, wire.CheckLabel("q", trimmed, search.MaxQueryLength)
}
