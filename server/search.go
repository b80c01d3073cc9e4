package server

import (
	"unicode/utf16"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/internal/words"
	"github.com/parley/parley/server/rest"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// partialSearchHeader says that older messages were not searched, since they are still being indexed.
const partialSearchHeader = "Parley-Search-Partial"

// SearchConversations finds the caller's messages that contain a text, or any of its words.
// It serves GET /api/conversations/search.
func (s *Server) SearchConversations(c echo.Context, params rest.SearchConversationsParams) error {
	limit, err := pageSize(params.Limit)
	if err != nil {
		return err
	}
	if params.Offset < 0 {
		return wire.Errorf(wire.CodeInvalidRequest, "offset cannot be negative")
	}
	switch params.Mode {
	case "":
		hits, err := s.deps.Chat.SearchBatches(c.Request().Context(), caller(c), params.Q, limit, params.Offset)
		if err != nil {
			return err
		}
		return writeBatches(s, c, hits, hitView)
	case "words":
		hits, err := s.deps.Chat.SearchWords(c.Request().Context(), caller(c), params.Q, limit, params.Offset)
		if err != nil {
			return err
		}
		if hits.Partial {
			c.Response().Header().Set(partialSearchHeader, "true")
		}
		return writeBatches(s, c, hits.List, wordHitView)
	default:
		return wire.Errorf(wire.CodeInvalidRequest, `mode must be "words", or left out`)
	}
}

func hitView(hit store.SearchHit) rest.SearchHit {
	return rest.SearchHit{
		ConversationID: string(hit.ConversationID), ConversationName: hit.ConversationName, ConversationTitle: hit.ConversationTitle,
		MessageID: string(hit.ID), Role: rest.SearchHitRole(roleOf(hit.Message)), Content: hit.Content, CreatedAt: hit.CreatedAt,
	}
}

func wordHitView(hit store.WordHit) rest.SearchHit {
	view := hitView(hit.SearchHit)
	view.Marks = markViews(hit.Content, hit.Marks)
	view.TitleMarks = markViews(hit.ConversationTitle, hit.TitleMarks)
	return view
}

// markViews counts in UTF-16 code units. The spans are in order.
func markViews(text string, spans []words.Span) []rest.Mark {
	var bytes, units int
	unitsAt := func(offset int) int {
		for _, r := range text[bytes:offset] {
			units += utf16.RuneLen(r)
		}
		bytes = offset
		return units
	}
	marks := []rest.Mark{}
	for _, span := range spans {
		marks = append(marks, rest.Mark{Start: unitsAt(span.Start), End: unitsAt(span.End)})
	}
	return marks
}
