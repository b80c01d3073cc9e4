package agent

import (
	"context"
	"encoding/json"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/internal/outside"
)

// OutsideJournal is what a turn of an outside agent needs beside a Journal. Only the gateway implements it, and a release may add to it.
// Load must come first. Only AwaitDecision may be called concurrently with other methods.
type OutsideJournal interface {
	// Load returns the turn, and whether an earlier run may have left the agent working on it.
	Load(ctx context.Context) (turn outside.Turn, dispatched bool, err error)
	// History returns the messages before the turn's own. The agent's session has been sent the first seen of them.
	History(ctx context.Context) (messages []outside.Message, seen int, err error)

	// Keep sets the session's state, which is stored with the run's next commit.
	Keep(state json.RawMessage)
	// Save is such a commit.
	Save(ctx context.Context) error
	// Dispatch is one too. It stores that the turn is about to be sent, with a state that may be nil.
	// It fails if the turn has been stopped, and then keeps nothing.
	Dispatch(ctx context.Context, state json.RawMessage) error
	// Undispatch takes the last Dispatch back. Call it only if the agent has certainly not taken the turn.
	Undispatch(ctx context.Context) error
	// Offer replaces what the agent offers.
	Offer(ctx context.Context, offers outside.Offers)

	// Paragraph makes the next text begin a new paragraph.
	Paragraph()
	// Restart discards all output since Load or the last committed step, including what was announced.
	Restart(ctx context.Context) error
	// BeginCall and EndCall put a call in the trace. Between them the turn is not steered.
	BeginCall(call *Call)
	EndCall(call *Call)
	// ForgetCall undoes BeginCall.
	ForgetCall(call *Call)

	// Approval says who must agree to a request now. A reload may have changed that since the run began.
	Approval() config.Approval
	// AwaitDecision waits until the call of a held step is decided or has expired, and sets its State.
	// It stays pending if the turn is steered. If ctx ends first, the request is void.
	AwaitDecision(ctx context.Context, step *Step) error
	// Await waits until hold is granted, and tells the sender if that takes a while. If it fails, it has released the hold.
	Await(ctx context.Context, hold *fair.Hold) error
	// WillGoOn reports whether another run will take up the turn that ended with cause.
	WillGoOn(cause error) bool
}
