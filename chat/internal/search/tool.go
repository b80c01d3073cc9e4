package search

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/builtin"
	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/calendar"
	"github.com/parley/parley/internal/words"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// maxExchanges is how many turns a call returns.
const maxExchanges = 6

// Tools returns history_search.
func (s *Service) Tools() []builtin.Tool {
	return []builtin.Tool{{
		Tool: provider.Tool{
			Name: "history_search",
			Description: "Searches what this user and you said in earlier conversations. Use it when they refer to something that you cannot see here. " +
				"It matches words, not meanings, and returns the best passages with their dates. If nothing fits, try other words.",
			Schema: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string",` +
				`"description":"Words that were probably used then, such as: hotel Lisbon booking"}},"required":["query"]}`),
		},
		Offered: func(c builtin.Caller) bool { return c.Private && c.Agent.Has(config.BuiltinHistory) },
		Run:     s.searchHistory,
	}}
}

func (s *Service) searchHistory(ctx context.Context, caller builtin.Caller, arguments json.RawMessage) (builtin.Result, error) {
	asked, err := builtin.Decode[struct{ Query string }](arguments)
	if err != nil {
		return builtin.Result{}, err
	}
	if utf8.RuneCountInString(asked.Query) > MaxQueryLength {
		return builtin.Result{}, wire.Errorf(wire.CodeInvalidRequest, "the query is longer than %d characters", MaxQueryLength)
	}
	terms := words.Query(asked.Query)
	if len(terms) == 0 {
		return builtin.Result{}, wire.Errorf(wire.CodeInvalidRequest, "the query has no words")
	}
	text, err := store.Report(ctx, s.Store, caller.Conversation.SearchScope(), func(ctx context.Context) (string, error) {
		return s.find(ctx, caller, terms)
	})
	if errors.Is(err, store.ErrReportsBusy) || errors.Is(err, store.ErrReportTimeout) {
		err = wire.Errorf(wire.CodeInvalidRequest, "the search took too long; try again with fewer words")
	}
	return builtin.Result{Text: text}, err
}

func (s *Service) find(ctx context.Context, caller builtin.Caller, terms []string) (string, error) {
	covered, err := s.coverage(ctx, caller)
	if err != nil {
		return "", err
	}
	hits, err := s.Store.SearchWords(ctx, store.WordSearch{
		Scope: caller.Conversation.SearchScope(), Terms: terms, InConversation: covered,
		InTurn: func(t store.Turn) bool {
			asking := t.ConversationID == caller.Turn.ConversationID && t.Seq >= caller.Turn.Seq
			return !asking && isOwnTurn(caller, t)
		},
		// Both messages of a turn may be hits.
		Limit: 2 * maxExchanges,
	})
	if err != nil {
		return "", err
	}
	found, err := hits.ReadAll(ctx)
	if err != nil {
		return "", err
	}
	var shown []wire.TurnID
	var paragraphs []string
	for _, hit := range found {
		if len(shown) == maxExchanges || slices.Contains(shown, hit.TurnID) {
			continue
		}
		e, err := s.exchangeOf(ctx, caller, hit)
		if store.IsNotFound(err) {
			continue // It has just been deleted.
		}
		if err != nil {
			return "", err
		}
		shown = append(shown, hit.TurnID)
		paragraphs = append(paragraphs, e.describe(len(shown), terms, calendar.FirstZone(caller.TimeZone)))
	}
	return strings.Join(framed(paragraphs, caller, hits.Partial), "\n\n"), nil
}

// coverage tells which of the scope's conversations the caller may search from where they are.
func (s *Service) coverage(ctx context.Context, caller builtin.Caller) (func(store.Conversation) bool, error) {
	attached, err := s.attachments(ctx, caller.Conversation.OwnerID)
	channelsOf := func(c store.Conversation) []string {
		if c.Channel == "" {
			return attached[c.ID]
		}
		return append([]string{c.Channel}, attached[c.ID]...)
	}
	// What is found enters this conversation, so each plugin that can read here must be able to read there.
	readers := channelsOf(caller.Conversation)
	if caller.ViaPlugin {
		readers = append(readers, caller.Channel)
	}
	return func(c store.Conversation) bool {
		if slices.ContainsFunc(readers, func(channel string) bool { return !slices.Contains(channelsOf(c), channel) }) {
			return false
		}
		if c.OwnerID != "" && !conversation.IsOwnersAlone(c) {
			return false
		}
		return !slices.ContainsFunc(caller.Subjects, func(who auth.Subject) bool { return s.People.Allow(who, config.ActionRead, c) != nil })
	}, err
}

// attachments has, for each of a user's conversations, the channels of the chats that they have confirmed as attached.
func (s *Service) attachments(ctx context.Context, owner wire.UserID) (map[wire.ConversationID][]string, error) {
	const perPage = 500
	attached := map[wire.ConversationID][]string{}
	if owner == "" {
		return attached, nil
	}
	for after := ""; ; {
		page, err := s.Store.Surfaces(ctx, owner, "", after, perPage)
		for _, surface := range page {
			if !surface.Pending {
				attached[surface.ConversationID] = append(attached[surface.ConversationID], surface.Chat.Channel)
			}
		}
		if len(page) < perPage {
			return attached, err
		}
		after = page[len(page)-1].ID
	}
}

// isOwnTurn refuses the turns of a group that was attached. Even the answer to the caller may there repeat what others said.
func isOwnTurn(caller builtin.Caller, t store.Turn) bool {
	if t.Origin != nil && t.Origin.Source != nil && !t.Origin.Source.Direct {
		return false
	}
	// Only its guest speaks in a conversation with no owner. The oldest turns name no person, and came before any group could be attached.
	return caller.Conversation.OwnerID == "" || t.Person == caller.Person || t.Person == ""
}

func (s *Service) exchangeOf(ctx context.Context, caller builtin.Caller, hit store.WordHit) (e exchange, err error) {
	if e.prompt, err = s.Store.Prompt(ctx, hit.ConversationID, hit.Seq()); err != nil {
		return e, err
	}
	if e.reply, err = s.Store.Reply(ctx, hit.ConversationID, hit.Seq()); err != nil && !store.IsNotFound(err) {
		return e, err
	}
	// A title is taken from the first message, which may be someone else's.
	first, err := s.Store.Turn(ctx, hit.ConversationID, 1)
	if isOwnTurn(caller, first) {
		e.title = hit.ConversationTitle
	}
	return e, err
}
