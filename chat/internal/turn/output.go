package turn

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// stepBreak keeps the texts of two steps from running together in the reply.
const stepBreak = "\n\n"

// output is a run's agent.Events. It writes the reply to the live log of the present attempt.
type output struct {
	store *store.Store
	bus   *bus.Bus
	// turn has the present attempt.
	turn     store.Turn
	maxBytes int
	log      *bus.Log

	// announceMu gives the log one writer while tool calls run in parallel.
	announceMu sync.Mutex
	// The log is stored with the steps up to the offset storedEnd. The present model call's output begins at answerStart.
	storedEnd, answerStart int
	// stepsHaveText says that a committed step has text, and answerHasText that the present model call has.
	stepsHaveText, answerHasText bool
	// midParagraph says that the text so far ends in no blank line, and breakDue that the next text begins a new paragraph.
	midParagraph, breakDue bool
}

func openOutput(st *store.Store, b *bus.Bus, turn store.Turn, maxBytes int) *output {
	o := &output{store: st, bus: b, turn: turn, maxBytes: maxBytes}
	o.openLog()
	return o
}

func (o *output) openLog() {
	o.log = o.bus.OpenLog(o.turn.ConversationID, bus.Attempt{TurnID: o.turn.ID, Seq: o.turn.Seq, Number: o.turn.Attempt})
}

func (o *output) Emit(d provider.Delta) error {
	if o.log.Len()+len(d.Text) > o.maxBytes {
		return wire.Errorf(wire.CodeReplyTooLong, "the reply went over the limit of %s (limits.reply_bytes)", bytesize.Limit(o.maxBytes))
	}
	if bytes.IndexByte(d.Text, 0) >= 0 {
		d.Text = []byte(text.Storable(string(d.Text)))
	}
	if d.Thinking {
		o.log.AppendText(wire.PartThinking, d.Text)
		return nil
	}
	if (o.stepsHaveText && !o.answerHasText) || (o.breakDue && o.midParagraph) {
		o.log.AppendText(wire.PartText, []byte(stepBreak))
	}
	o.answerHasText = true
	o.breakDue = false
	o.midParagraph = !bytes.HasSuffix(d.Text, []byte(stepBreak))
	o.log.AppendText(wire.PartText, d.Text)
	return nil
}

func (o *output) Announce(part wire.Part) {
	o.announceMu.Lock()
	defer o.announceMu.Unlock()
	o.log.Append(part)
	o.answerStart = o.log.Len()
}

// announceWait says nothing if it was the last thing said. No output may be waiting for a Rewind.
func (o *output) announceWait(reason wire.WaitReason) {
	part := wire.Part{Kind: wire.PartWaiting, Reason: reason}
	if o.log.Len() > 0 {
		if last, _, _ := o.log.Read(o.log.Len() - 1); last == part {
			return
		}
	}
	o.Announce(part)
}

// announceNotices leaves out what the reply has said already. No output may be waiting for a Rewind.
func (o *output) announceNotices(notices []wire.FileNotice) {
	if len(notices) == 0 {
		return
	}
	said := store.ReplyFrom(o.log.Parts()).Notices()
	for _, notice := range notices {
		if !slices.Contains(said, notice) {
			o.Announce(wire.Part{Kind: wire.PartNotice, Notice: notice})
		}
	}
}

// announceFilesOf adds the files of stored results that the reply lacks, as it does if the turn ends right after a takeover.
func (o *output) announceFilesOf(steps []agent.Step) {
	if len(steps) == 0 {
		return
	}
	announced := store.ReplyFrom(o.log.Parts()).Attachments
	for _, call := range steps[len(steps)-1].Calls {
		for _, file := range call.Sent {
			if !slices.Contains(announced, file) {
				o.Announce(wire.Part{Kind: wire.PartFile, File: &file})
			}
		}
	}
}

// Rewind starts a new attempt. That repeats the earlier steps, since a client discards the old attempt whole.
func (o *output) Rewind(ctx context.Context) error {
	if o.log.Len() == o.answerStart {
		return nil
	}
	if err := o.store.RaiseAttempt(ctx, o.turn); err != nil {
		return err
	}
	o.turn.Attempt++
	discarded := o.log
	kept := o.partsBetween(0, o.answerStart)
	o.openLog()
	discarded.End(bus.Ending{Status: wire.StatusRetrying})
	for _, part := range kept {
		o.log.Append(part)
	}
	o.answerHasText = false
	return nil
}

// rewindTo is Rewind for all that follows an offset and the stored steps, whether or not it was announced.
func (o *output) rewindTo(ctx context.Context, offset int) error {
	o.answerStart = max(offset, o.storedEnd)
	o.midParagraph = false
	return o.Rewind(ctx)
}

// answerText is what the present model call has written, without its thinking.
func (o *output) answerText() string {
	answer := store.ReplyFrom(o.partsBetween(o.answerStart, o.log.Len())).Content
	if o.stepsHaveText {
		return strings.TrimPrefix(answer, stepBreak)
	}
	return answer
}

// unstoredParts is what the next step must store of the log.
func (o *output) unstoredParts() []wire.Part { return o.partsBetween(o.storedEnd, o.log.Len()) }

// endStep appends those parts of a stored step that the log lacks, and notes that the whole log is stored.
func (o *output) endStep(step store.Step, missing []wire.Part) {
	for _, part := range missing {
		o.log.Append(part)
	}
	o.storedEnd = o.log.Len()
	o.answerStart = o.storedEnd
	o.stepsHaveText = o.stepsHaveText || slices.ContainsFunc(step.Parts, func(p wire.Part) bool { return p.Kind == wire.PartText })
	o.answerHasText = false
}

// partsBetween reads the log between two offsets, at each of which a part ends.
func (o *output) partsBetween(from, to int) (parts []wire.Part) {
	for from < to {
		part, _, _ := o.log.Read(from)
		parts = append(parts, part)
		from += part.Len()
	}
	return parts
}
