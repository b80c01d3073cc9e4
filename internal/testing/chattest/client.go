package chattest

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// Send sends a user's message, which must be accepted.
func (g *Gateway) Send(who auth.Principal, conversation, text string) chat.Accepted {
	g.t.Helper()
	accepted, err := g.Request(who, wire.MessageRequest{ConversationID: conversation, Content: text})
	expect.NoError(g.t, err)
	return accepted
}

// Request sends a user's message, which may be refused.
func (g *Gateway) Request(who auth.Principal, req wire.MessageRequest) (chat.Accepted, error) {
	defer Pass(0)
	return g.Chat.Send(g.t.Context(), chat.FromClient{Who: who, Request: req})
}

// Command runs a user's command, such as "/model large".
func (g *Gateway) Command(who auth.Principal, conversation, line string) chat.Answer {
	g.t.Helper()
	defer Pass(0)
	name, args, _ := strings.Cut(line, " ")
	answer, err := g.Chat.Command(g.t.Context(), who, wire.CommandRequest{ConversationID: conversation, Command: name, Args: args})
	expect.NoError(g.t, err)
	return answer
}

// History lists the texts of a conversation. A reply that failed reads "failed: <code>", and a stopped one "aborted: <text>".
func (g *Gateway) History(who auth.Principal, conversation string) (lines []string) {
	g.t.Helper()
	messages, err := g.Chat.Messages(g.t.Context(), who, conversation, "", 1000)
	expect.NoError(g.t, err)
	for _, m := range messages {
		switch {
		case m.Failure != nil:
			lines = append(lines, "failed: "+string(m.Failure.Code))
		case m.Status == wire.StatusAborted:
			lines = append(lines, "aborted: "+m.Content)
		default:
			lines = append(lines, m.Content)
		}
	}
	return lines
}

// OpenApproval returns the ID of the one approval that is open.
func (g *Gateway) OpenApproval() string {
	g.t.Helper()
	open := Must(g.Chat.Approvals(g.t.Context(), g.Root, "", 10))
	expect.Equal(g.t, "open approvals", len(open), 1)
	return open[0].ID
}

// Decide answers an approval.
func (g *Gateway) Decide(who auth.Principal, id string, approve bool) error {
	defer Pass(0)
	return g.Chat.Decide(g.t.Context(), who, id, approve)
}

// Audited lists the audit log's entries as "<action> <outcome>", newest first.
func (g *Gateway) Audited() (lines []string) {
	for _, entry := range Must(g.Store.Audit(g.t.Context(), store.AuditQuery{Tenant: g.Root.Tenant, Limit: 100})) {
		lines = append(lines, fmt.Sprint(entry.Action, " ", entry.Outcome))
	}
	return lines
}

// Refused fails the test unless a client would be told err with this code, and with each of the parts in its message.
func Refused(t *testing.T, err error, code wire.Code, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %s", code)
	}
	told := chat.Explain(err)
	expect.Equal(t, "the code", told.Code, code, err)
	expect.Contains(t, told.Message, parts...)
}

// Watch starts a user's watch, from the cursor if it is not empty.
func (g *Gateway) Watch(who auth.Principal, conversation, cursor string) *Watcher {
	g.t.Helper()
	w := &Watcher{}
	var err error
	w.Watch, err = g.Chat.WatchOwn(g.t.Context(), who, conversation, cursor, w)
	expect.NoError(g.t, err)
	g.t.Cleanup(w.Watch.Close)
	w.Watch.Release()
	Pass(0)
	return w
}

// Watcher is a chat.Sink that keeps what it is sent.
type Watcher struct {
	Watch *chat.Watch

	mu     sync.Mutex
	events []wire.Event
	// writable is nil unless the watcher is backlogged.
	writable chan struct{}
}

// Send implements chat.Sink.
func (w *Watcher) Send(event wire.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, event)
}

// Backlogged implements chat.Sink.
func (w *Watcher) Backlogged() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writable != nil
}

// WaitWritable implements chat.Sink.
func (w *Watcher) WaitWritable(ctx context.Context) error {
	w.mu.Lock()
	writable := w.writable
	w.mu.Unlock()
	if writable == nil {
		return nil
	}
	select {
	case <-writable:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Stall makes the watcher backlogged until resume is called.
func (w *Watcher) Stall() (resume func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.writable = make(chan struct{})
	return func() {
		w.mu.Lock()
		close(w.writable)
		w.writable = nil
		w.mu.Unlock()
		Pass(0)
	}
}

// Closed reports whether the watch has ended.
func (w *Watcher) Closed() bool {
	select {
	case <-w.Watch.Done():
		return true
	default:
		return false
	}
}

// Seen lists the events so far in short, as in "start 1", "text hello" and "end completed".
// Texts that follow each other are joined, since how a reply is cut into pieces depends on timing.
func (w *Watcher) Seen() []string {
	lines, _ := w.describe()
	return lines
}

// Cursors lists the cursor of each event of Seen. It is empty for an error.
func (w *Watcher) Cursors() []string {
	_, cursors := w.describe()
	return cursors
}

func (w *Watcher) describe() (lines, cursors []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, event := range w.events {
		line, cursor := event.EventName(), ""
		switch e := any(event).(type) {
		case wire.UserMessage:
			line, cursor = "message "+e.Content, e.Cursor
		case wire.AgentStart:
			line, cursor = fmt.Sprint("start ", e.Attempt), e.Cursor
		case wire.AgentText:
			line, cursor = "text "+e.Text, e.Cursor
			if last := len(lines) - 1; last >= 0 && strings.HasPrefix(lines[last], "text ") {
				lines[last] += e.Text
				cursors[last] = cursor
				continue
			}
		case wire.AgentThinking:
			line, cursor = "thinking "+e.Text, e.Cursor
		case wire.AgentWaiting:
			line, cursor = "waiting "+string(e.Reason), e.Cursor
		case wire.AgentFile:
			line, cursor = "file "+e.Attachment.Name, e.Cursor
		case wire.AgentNotice:
			line, cursor = "notice "+cmp.Or(e.Name, e.Note), e.Cursor
		case wire.ToolStart:
			line, cursor = "call "+e.ToolName, e.Cursor
		case wire.ToolEnd:
			line, cursor = "result "+e.ToolName, e.Cursor
		case wire.ApprovalRequest:
			line, cursor = "approval "+e.ToolName, e.Cursor
		case wire.AgentEnd:
			line, cursor = "end "+string(e.Status), e.Cursor
		case wire.ErrorEvent:
			line = "error " + string(e.Code)
		}
		lines = append(lines, line)
		cursors = append(cursors, cursor)
	}
	return lines, cursors
}
