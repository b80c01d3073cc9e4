package outside

import (
	"context"
	"encoding/json"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/fair"
)

// Host is the gateway, as a client sees it during one call of Answer. It is safe for concurrent use.
// After an error from any method the client must end its work, and return that error.
type Host interface {
	Session
	Reply

	// History returns the conversation before the turn's message, oldest first, as far back as fits.
	History(ctx context.Context) ([]Message, error)
	// Unseen is the end of History that this session has not been sent, such as what another agent answered. Most often it is empty.
	Unseen(ctx context.Context) ([]Message, error)

	// Permit decides a request while the agent waits, and may wait for a person. If ctx ends, the request is withdrawn,
	// and the turn can go on. Once it has returned true, the call counts as made.
	Permit(ctx context.Context, request Request) (allowed bool, err error)
	// Await waits until hold is granted, and tells the sender if that takes a while. If it fails, it has released the hold.
	Await(ctx context.Context, hold *fair.Hold) error
	// HoldMemory waits until the node has room for files that are about to be read whole. The room is freed when Answer returns.
	HoldMemory(ctx context.Context, bytes int) error
	// Alive says that the agent has sent something, if only a keep-alive. It is cheap.
	Alive()
	// Abandoned reports whether nobody will pick the turn up, now that ctx has ended or the host has failed.
	// Only then may work that can be resumed be cancelled at the agent.
	Abandoned() bool
}

// Session stores the client's state, which later calls get as Turn.State. A nil state leaves the stored one as it is.
type Session interface {
	// Dispatch must succeed just before the turn's message, or its decisions, are sent. From then on a crash does not repeat them.
	Dispatch(ctx context.Context, state json.RawMessage) error
	// Save stores the state at once.
	Save(ctx context.Context, state json.RawMessage) error
	// Keep stores the state together with the turn's outcome, whichever that is, or with its Requests.
	Keep(state json.RawMessage) error
	// Offer replaces what people can choose from, in all of the agent's conversations.
	Offer(ctx context.Context, offers Offers)
}

// Reply is what the conversation is shown.
type Reply interface {
	Text(delta string) error
	Thought(delta string) error
	// Paragraph makes the next Text begin a new paragraph, unless it is the first or one has just ended.
	Paragraph()
	// ToolStarted ignores a call that it has been told of, and ToolEnded one that it has not, or that has ended.
	// Calls that are left open are ended with the answer.
	ToolStarted(call ToolCall) error
	ToolEnded(id string, failed bool) error
	// File adds a file. If it is over a limit, the sender is told, and that is no error. Name and mimeType may be empty.
	File(ctx context.Context, name, mimeType string, data []byte) error
	// Notice tells the sender something in the gateway's own voice, in whole sentences.
	Notice(text string) error
	// Used adds tokens that the agent has reported for this turn.
	Used(usage provider.Usage)
}
