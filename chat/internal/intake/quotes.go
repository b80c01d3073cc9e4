package intake

import (
	"context"
	"slices"

	"github.com/parley/parley/chat/internal/files"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

func storableQuotes(quotes []wire.Quote) []wire.Quote {
	quotes = slices.Clone(quotes)
	for i := range quotes {
		q := &quotes[i]
		q.Content = text.Storable(q.Content)
		q.AuthorName, q.ChatName = text.Name(q.AuthorName), text.Name(q.ChatName)
		if wire.CheckLabel("", q.MessageID, wire.MaxPlatformID) != nil {
			q.MessageID = ""
		}
		if wire.CheckLabel("", string(q.AuthorID), wire.MaxPlatformID) != nil {
			q.AuthorID = ""
		}
		if q.Kind != wire.QuoteReply {
			// A kind that a later plugin adds gets the least trust.
			q.Kind = wire.QuoteForward
		}
	}
	return quotes
}

// resolveFiles returns the message as it will be stored, with its uploads and those of its quotes described as they are stored.
func (s *Service) resolveFiles(ctx context.Context, m Message) (record store.Message, uploadIDs []string, err error) {
	record = m.Record
	if m.Replaces != nil {
		return record, nil, nil
	}
	owner := files.Owner{Tenant: m.Sender.Tenant, UserID: record.SenderID, Channel: record.Channel}
	if record.Attachments, uploadIDs, err = s.Files.Resolve(ctx, owner, record.Attachments); err != nil {
		return record, nil, err
	}
	record.Quotes = slices.Clone(record.Quotes)
	for i := range record.Quotes {
		quote := &record.Quotes[i]
		var ids []string
		if quote.Content == "" && len(quote.Attachments) == 0 {
			err = s.lookUpQuote(ctx, m, quote)
		} else {
			quote.Attachments, ids, err = s.Files.Resolve(ctx, owner, quote.Attachments)
		}
		if err != nil {
			return record, nil, err
		}
		uploadIDs = append(uploadIDs, ids...)
	}
	return record, uploadIDs, nil
}

// lookUpQuote fills in a quote that only names its message. It looks in the sender's own conversation alone, and leaves any other empty.
func (s *Service) lookUpQuote(ctx context.Context, m Message, quote *wire.Quote) error {
	if quote.MessageID == "" || quote.Kind != wire.QuoteReply || !m.Conversation.Stored {
		return nil
	}
	original, err := s.quoted(ctx, m.Conversation.Record.ID, m.Record.Channel, quote.MessageID)
	if store.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	original.MessageID, original.Kind = quote.MessageID, quote.Kind
	*quote = original
	return nil
}

// quoted finds what a platform's message shows: a sender's message, a reply, or a reply's file.
func (s *Service) quoted(ctx context.Context, id wire.ConversationID, channel, nativeID string) (wire.Quote, error) {
	turn, err := s.Store.TurnAnswering(ctx, id, channel, nativeID)
	if err == nil {
		asked, err := s.Store.Prompt(ctx, id, turn.Seq)
		return quoteOf(asked), err
	}
	if !store.IsNotFound(err) {
		return wire.Quote{}, err
	}
	sourceID, err := s.Store.ReplyPost(ctx, id, channel, nativeID)
	if err != nil {
		return wire.Quote{}, err
	}
	if reply, err := s.Store.Message(ctx, id, wire.MessageID(sourceID)); !store.IsNotFound(err) {
		return wire.Quote{FromBot: true, Content: reply.Content, Timestamp: reply.CreatedAt}, err
	}
	file, err := s.Files.InConversation(ctx, id, sourceID)
	return wire.Quote{FromBot: true, Attachments: []wire.Attachment{file}}, err
}

// quoteOf quotes what a message passed on, if it has nothing of its own.
func quoteOf(m store.Message) wire.Quote {
	if m.Content == "" && len(m.Attachments) == 0 && len(m.Quotes) > 0 {
		return m.Quotes[0]
	}
	return wire.Quote{AuthorID: m.SenderID, AuthorName: m.SenderName, Content: m.Content, Timestamp: m.SourceTime, Attachments: m.Attachments}
}
