package bus

import (
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/parley/parley/wire"
)

// maxRead keeps a replayed delta small enough to pace.
const maxRead = 32 << 10

// Attempt identifies one try at a turn's reply.
type Attempt struct {
	TurnID wire.TurnID
	Seq    int64
	Number int
}

// Ending is how a log ends. An empty Status says that its writer lost the turn, and only SQL knows the rest.
type Ending struct {
	Status  wire.TurnStatus
	Usage   *wire.Usage
	Failure *wire.Error
	// Truncated and Filtered are as in wire.AgentEnd.
	Truncated, Filtered bool
}

// Log is the stream of one attempt. An offset into it means the same on every node, and in the stored reply.
// It has one writer and any number of readers.
type Log struct {
	Attempt
	bus          *Bus
	conversation *conversation
	// source is set on a copy of another node's log, and number tells a log from others that its node has opened.
	source string
	number uint64
	// followed says that another node wants what is appended.
	followed atomic.Bool

	mu sync.Mutex
	// text holds every part's text in order, and one byte for each part that has none. Readers share it, and copy nothing.
	text     strings.Builder
	segments []segment
	ending   *Ending
}

// segment is a part without its text, which ends at the offset end.
type segment struct {
	part wire.Part
	end  int
}

// Recorded rebuilds the log of a stored attempt, with the offsets that the live one had. It belongs to no Bus, and may only
// be read.
func Recorded(attempt Attempt, parts []wire.Part, ending *Ending) *Log {
	log := &Log{Attempt: attempt, ending: ending}
	for _, part := range parts {
		log.add(part, []byte(part.Text))
	}
	return log
}

// AppendText adds text or thinking, and notifies this node's subscribers before it returns. It copies text, and ignores an
// empty one.
func (l *Log) AppendText(kind wire.PartKind, text []byte) {
	if len(text) > 0 {
		l.add(wire.Part{Kind: kind}, text)
		l.publishGrowth()
	}
}

// Append adds a part of any kind, and notifies this node's subscribers before it returns. A part without text, such as a
// tool call, takes up one offset.
func (l *Log) Append(part wire.Part) {
	l.add(part, []byte(part.Text))
	l.publishGrowth()
}

func (l *Log) publishGrowth() {
	if l.followed.Load() {
		l.bus.cluster.markGrown(l)
	}
	l.conversation.notify(l.Seq)
}

func (l *Log) add(part wire.Part, text []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	part.Text = ""
	if !hasText(part) {
		text = []byte{0}
	}
	l.text.Write(text)
	if last := len(l.segments) - 1; last >= 0 && hasText(part) && l.segments[last].part.Kind == part.Kind {
		l.segments[last].end = l.text.Len()
		return
	}
	l.segments = append(l.segments, segment{part, l.text.Len()})
}

func hasText(p wire.Part) bool { return p.Kind == wire.PartText || p.Kind == wire.PartThinking }

// End closes the log and notifies the subscribers. Bus.Log no longer returns it, but whoever has it can still read it all.
// Only the first call counts.
func (l *Log) End(ending Ending) {
	l.mu.Lock()
	first := l.ending == nil
	if first {
		l.ending = &ending
	}
	l.mu.Unlock()
	if !first {
		return
	}
	if l.source == "" {
		l.bus.cluster.announceEnd(l, ending)
	}
	l.bus.unregister(l)
}

// Read returns the part that begins at offset, and never waits. The next one begins at offset + part.Len(). Adjacent text of
// one kind comes as one part, of about 32 KiB at most and never cut within a character. At the end of the log found is
// false, and ending is set if the log has ended.
func (l *Log) Read(offset int) (part wire.Part, found bool, ending *Ending) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if offset >= l.text.Len() {
		return part, false, l.ending
	}
	s := l.segments[sort.Search(len(l.segments), func(i int) bool { return l.segments[i].end > offset })]
	part = s.part
	if hasText(part) {
		end := min(s.end, offset+maxRead)
		for end < s.end && !utf8.RuneStart(l.text.String()[end]) {
			end++
		}
		part.Text = l.text.String()[offset:end]
	}
	return part, true, nil
}

// Len returns the offset at which the next part will begin.
func (l *Log) Len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Len()
}

// Parts returns the whole log so far, with adjacent text of one kind merged. Recorded makes the same log of it again.
func (l *Log) Parts() []wire.Part {
	l.mu.Lock()
	defer l.mu.Unlock()
	parts := make([]wire.Part, len(l.segments))
	start := 0
	for i, s := range l.segments {
		parts[i] = s.part
		if hasText(s.part) {
			parts[i].Text = l.text.String()[start:s.end]
		}
		start = s.end
	}
	return parts
}
