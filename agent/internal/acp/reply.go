package acp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/panics"
)

const (
	noticeTooLarge = "The agent sent something that was too large to show, such as a file."
	noticeGarbled  = "The agent sent something that could not be read, so part of its answer may be missing."
)

// update has the fields of every kind of session/update that the gateway uses.
type update struct {
	SessionUpdate string
	MessageID     string
	// toolCall's Content is also that of a message or a thought.
	toolCall
	Entries           []struct{ Content, Status string }
	AvailableCommands []availableCommand
	ConfigOptions     []configOption
}

// reply shows one prompt's updates to a host, and nothing once it is closed.
type reply struct {
	host    outside.Host
	catalog *catalog
	// ctx ends with the turn, or with the host's first error.
	ctx  context.Context
	fail context.CancelCauseFunc
	// released is closed once requests that the turn left open may be answered.
	released chan struct{}
	permits  sync.WaitGroup
	// refused says that the agent was denied something.
	refused atomic.Bool

	mu        sync.Mutex
	messageID string
	plan      string
	// inThought says that the last thought has not ended its line.
	inThought bool
	calls     map[string]*openCall
	heldBytes int
	// pending is a call that has not been shown yet.
	pending      *openCall
	pendingTimer *time.Timer
}

func newReply(ctx context.Context, host outside.Host, catalog *catalog) *reply {
	r := &reply{host: host, catalog: catalog, released: make(chan struct{}), calls: map[string]*openCall{}}
	r.ctx, r.fail = context.WithCancelCause(ctx)
	return r
}

// use runs fn under the lock, unless the reply is over. An error or a panic ends the reply.
func (r *reply) use(fn func() error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return
	}
	if err := panics.Catch(fn); err != nil {
		r.fail(err)
	}
}

// close withdraws the open requests, and returns once the host is no longer in use. Its error is what ended the reply before that.
func (r *reply) close() error {
	r.use(r.showPending)
	err := context.Cause(r.ctx)
	r.fail(nil)
	r.mu.Lock()
	r.calls = nil
	r.mu.Unlock()
	r.permits.Wait()
	return err
}

func (r *reply) show(u update) error {
	r.host.Alive()
	switch u.SessionUpdate {
	case "agent_message_chunk":
		if err := r.showPending(); err != nil {
			return err
		}
		if u.MessageID != "" && r.messageID != "" && u.MessageID != r.messageID {
			r.host.Paragraph()
		}
		r.messageID = u.MessageID
		return r.showContent(decode[content](u.Content))
	case "agent_thought_chunk":
		return r.think(decode[content](u.Content).Text)
	case "plan":
		return r.showPlan(u)
	case "tool_call":
		return r.beginCall(u.toolCall)
	case "tool_call_update":
		// The end of a call that this turn never saw belongs to an earlier one.
		if r.calls[u.ToolCallID] != nil || u.Title != "" && !u.hasEnded() {
			return r.updateCall(u.toolCall)
		}
	case "available_commands_update", "config_option_update":
		r.host.Offer(r.ctx, r.catalog.current())
	}
	return nil
}

func (r *reply) think(text string) error {
	if text != "" {
		r.inThought = !strings.HasSuffix(text, "\n")
	}
	return r.host.Thought(text)
}

const (
	maxPlanEntries    = 30
	maxPlanEntryRunes = 200
)

// showPlan shows a checklist, unless it is the last one again.
func (r *reply) showPlan(u update) error {
	var list strings.Builder
	for i, entry := range u.Entries {
		if i == maxPlanEntries {
			fmt.Fprintf(&list, "… and %d more\n", len(u.Entries)-i)
			break
		}
		box := cmp.Or(map[string]string{"completed": "[x]", "in_progress": "[>]"}[entry.Status], "[ ]")
		fmt.Fprintf(&list, "%s %s\n", box, oneLine(entry.Content, maxPlanEntryRunes))
	}
	if list.Len() == 0 || list.String() == r.plan {
		return nil
	}
	r.plan = list.String()
	if r.inThought {
		return r.think("\n\nPlan:\n" + r.plan + "\n")
	}
	return r.think("Plan:\n" + r.plan + "\n")
}

// oneLine marks a cut with an ellipsis.
func oneLine(text string, runes int) string {
	start := fmt.Sprintf("%.*s", runes, text)
	line := strings.Join(strings.Fields(start), " ")
	if len(start) < len(text) {
		line += "…"
	}
	return line
}
