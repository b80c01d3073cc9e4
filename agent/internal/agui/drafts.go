package agui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/outside"
)

const (
	// maxDraftBytes bounds the messages of one run, and draftOverhead is what each counts for beside its text.
	maxDraftBytes = 32 << 20
	draftOverhead = 512
)

// draft is a message that is being streamed.
type draft struct {
	message
	content strings.Builder
	calls   []*draftCall
	// superseded is set if a snapshot has come since the last of it.
	superseded bool
	// unnamed is set for reasoning that came with no ID, from an agent that would not take it back.
	unnamed bool
}

type draftCall struct {
	toolCall
	arguments strings.Builder
}

// drafts assembles the messages of one run. An event with no ID, as a CHUNK may be, continues the last of its kind.
type drafts struct {
	runID string
	all   []*draft
	// current is how many of all came before the last snapshot.
	current int
	byID    map[draftKey]*draft
	calls   map[string]*draftCall
	bytes   int

	lastText, lastReasoning *draft
	lastCall                *draftCall
}

// draftKey keeps reasoning apart from a text that has the same ID.
type draftKey struct {
	id        string
	reasoning bool
}

func newDrafts(runID string) drafts {
	return drafts{runID: runID, byID: map[draftKey]*draft{}, calls: map[string]*draftCall{}}
}

func (ds *drafts) checkSize() error {
	if ds.bytes > maxDraftBytes {
		return outside.Errorf(outside.Failed, "the messages of its run are larger than %s", bytesize.Limit(maxDraftBytes))
	}
	return nil
}

func (ds *drafts) write(to *strings.Builder, text string) {
	ds.bytes += len(text)
	to.WriteString(text)
}

func (ds *drafts) add(id, role string, e event) *draft {
	if id == "" {
		id = fmt.Sprintf("%s-%d", ds.runID, len(ds.all))
	}
	d := &draft{message: message{ID: id, Role: role, SubagentRunID: e.SubagentRunID}}
	ds.all = append(ds.all, d)
	ds.bytes += draftOverhead + len(id) + len(role) + len(e.SubagentRunID)
	return d
}

func (ds *drafts) findOrAdd(id, role string, e event) *draft {
	key := draftKey{id: id, reasoning: role == roleReasoning}
	d := ds.byID[key]
	if d == nil {
		d = ds.add(id, role, e)
		key.id = d.ID
		ds.byID[key] = d
	}
	d.superseded = false
	return d
}

func (ds *drafts) text(e event) *draft {
	if e.MessageID != "" || ds.lastText == nil {
		ds.lastText = ds.findOrAdd(e.MessageID, cmp.Or(e.Role, roleAssistant), e)
	}
	return ds.lastText
}

func (ds *drafts) hasText(id string) bool {
	d := ds.byID[draftKey{id: id}]
	return d != nil && d.content.Len() > 0
}

func (ds *drafts) reasoning(e event) *draft {
	if e.MessageID != "" || ds.lastReasoning == nil {
		ds.lastReasoning = ds.findOrAdd(e.MessageID, roleReasoning, e)
		ds.lastReasoning.unnamed = e.MessageID == ""
	}
	return ds.lastReasoning
}

func (ds *drafts) endReasoning() { ds.lastReasoning = nil }

// call returns the call that an event starts or continues, or nil if it does neither.
func (ds *drafts) call(e event) (call *draftCall, isNew bool) {
	if e.ToolCallID == "" {
		return ds.lastCall, false
	}
	ds.lastCall = ds.calls[e.ToolCallID]
	if ds.lastCall != nil && e.Type == "TOOL_CALL_START" {
		// It is announced again, and so will its arguments be.
		ds.lastCall.arguments.Reset()
	}
	if ds.lastCall != nil || e.ToolCallName == "" {
		return ds.lastCall, false
	}
	call = &draftCall{toolCall: toolCall{ID: e.ToolCallID, Type: "function"}}
	call.Function.Name = e.ToolCallName
	parent := ds.findOrAdd(cmp.Or(e.ParentMessageID, e.ToolCallID), roleAssistant, e)
	parent.calls = append(parent.calls, call)
	ds.calls[call.ID] = call
	ds.lastCall = call
	ds.bytes += draftOverhead + len(call.ID) + len(call.Function.Name)
	return call, true
}

func (ds *drafts) result(e event, text string) {
	d := ds.add(e.MessageID, roleTool, e)
	d.ToolCallID = e.ToolCallID
	ds.bytes += len(e.ToolCallID)
	ds.write(&d.content, text)
}

// seal attaches what a model needs back with its reasoning, or with a call.
func (ds *drafts) seal(id, value string) {
	ds.bytes += len(value)
	if call := ds.calls[id]; call != nil {
		call.EncryptedValue = value
	} else if d := cmp.Or(ds.byID[draftKey{id: id, reasoning: true}], ds.byID[draftKey{id: id}]); d != nil {
		d.EncryptedValue = value
	}
}

// supersede notes that a snapshot has replaced the messages so far.
func (ds *drafts) supersede() {
	for _, d := range ds.all[ds.current:] {
		d.superseded = true
	}
	ds.current = len(ds.all)
}

// mergeInto adds the agent's messages to the thread. One whose ID is there since the user's last message adds to that message.
func (ds *drafts) mergeInto(thread []entry, withTools bool) []entry {
	taken := byID(thread)
	recent := map[string]int{}
	for i, e := range slices.Backward(thread) {
		if e.Role == roleUser {
			break
		}
		if e.Role == roleAssistant {
			recent[e.ID] = i
		}
	}
	for n, d := range ds.all {
		isOwn := d.Role == roleAssistant || withTools && (d.Role == roleTool || d.Role == roleReasoning)
		if !isOwn || d.superseded || d.unnamed {
			continue
		}
		m := d.whole(withTools)
		if i, ok := recent[m.ID]; ok && m.Role == roleAssistant {
			thread[i].extend(m)
			continue
		}
		if old, ok := taken[m.ID]; ok && old.Role == m.Role {
			// The agent uses an ID over and over, so it cannot be going by IDs.
			m.ID = fmt.Sprintf("%s-%d", ds.runID, n)
		}
		thread = append(thread, entry{message: m})
	}
	return thread
}

// extend adds a streamed message to the stored one. A call that is announced again replaces the earlier one.
func (m *message) extend(streamed message) {
	m.Content = quote(continued(textOf(m.Content), textOf(streamed.Content)))
	again := map[string]bool{}
	for _, call := range streamed.ToolCalls {
		again[call.ID] = true
	}
	m.ToolCalls = slices.DeleteFunc(m.ToolCalls, func(call toolCall) bool { return again[call.ID] })
	m.ToolCalls = append(m.ToolCalls, streamed.ToolCalls...)
}

// continued joins a message's stored text and its streamed text, which may start over.
func continued(stored, streamed string) string {
	if strings.HasPrefix(streamed, stored) {
		return streamed
	}
	return stored + streamed
}

func (d *draft) whole(withTools bool) message {
	m := d.message
	m.Content = quote(d.content.String())
	if !withTools {
		return m
	}
	for _, c := range d.calls {
		call := c.toolCall
		call.Function.Arguments = cmp.Or(c.arguments.String(), "{}")
		m.ToolCalls = append(m.ToolCalls, call)
	}
	return m
}
