package chat

import (
	"context"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/watch"
)

type (
	// Watch is a stream of one conversation's events to a Sink.
	Watch = watch.Watch
	// Sink is where a Watch's events go. Its Send must not block, nor call back into the Watch.
	Sink = watch.Sink
	// SharedSink is a Sink that many watches send to. It limits the stored replies that they hold in memory at once.
	SharedSink = watch.SharedSink
	// WatchRequest says what to watch, and from where.
	WatchRequest = watch.Request
)

// Watch prepares a stream of a conversation. The caller must have checked that its client may see it.
// The watch starts out held, so that the caller can answer first: call Release, and in the end Close. ctx bounds only this call.
func (s *Service) Watch(ctx context.Context, req WatchRequest, sink Sink) (*Watch, error) {
	return s.watches.Watch(ctx, req, withTextSink(sink))
}

// WatchOwn is Watch for a conversation that the user may read, named by its UUID or their name for it.
// It resumes after the cursor, or else starts with the turn in progress.
func (s *Service) WatchOwn(ctx context.Context, who auth.Principal, name, cursor string, sink Sink) (*Watch, error) {
	c, err := s.Conversation(ctx, who, name)
	if err != nil {
		return nil, err
	}
	return s.Watch(ctx, WatchRequest{ConversationID: c.ID, Name: name, Cursor: cursor, Reader: who.UserID}, sink)
}
