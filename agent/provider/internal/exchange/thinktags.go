package exchange

import (
	"bytes"
	"strings"

	"github.com/parley/parley/agent/provider"
)

// thinkTags are the pairs in which models write their reasoning, on a server that does not separate it from the reply.
var thinkTags = map[string]string{
	"<think>": "</think>", "<thinking>": "</thinking>", "<thought>": "</thought>", "[THINK]": "[/THINK]", "◁think▷": "◁/think▷",
}

const (
	spaces = " \t\r\n"
	// maxLeadingSpace is how much white space may come before an opening tag.
	maxLeadingSpace = 64
)

// thinkSplitter turns a tagged block at the start of a reply into thinking. A tag further on is part of the reply.
type thinkSplitter struct {
	emit func(provider.Delta) error
	// held is text that may be the start of a tag.
	held []byte
	// closing is the tag that ends the open block, if there is one.
	closing string
	// thought says that a block has ended, and inReply that the reply proper has begun.
	thought, inReply bool
}

func (t *thinkSplitter) write(text []byte) error {
	if t.inReply {
		return t.emit(provider.Delta{Text: text})
	}
	t.held = append(t.held, text...)
	for len(t.held) > 0 {
		step := t.findOpening
		if t.closing != "" {
			step = t.findClosing
		}
		if found, err := step(); !found || err != nil {
			return err
		}
	}
	return nil
}

func (t *thinkSplitter) findOpening() (found bool, err error) {
	start := bytes.TrimLeft(t.held, spaces)
	if t.thought {
		t.held = start
	}
	undecided := false
	for opening, closing := range thinkTags {
		if rest, opens := bytes.CutPrefix(start, []byte(opening)); opens {
			t.held = rest
			t.closing = closing
			return true, nil
		}
		undecided = undecided || strings.HasPrefix(opening, string(start))
	}
	if undecided && len(t.held)-len(start) <= maxLeadingSpace {
		return false, nil
	}
	t.inReply = true
	return false, t.flush()
}

func (t *thinkSplitter) findClosing() (found bool, err error) {
	thinking, rest, found := bytes.Cut(t.held, []byte(t.closing))
	if found {
		t.closing = ""
		t.thought = true
	} else {
		end := len(t.held) - partialTag(t.held, t.closing)
		thinking, rest = t.held[:end], t.held[end:]
	}
	t.held = rest
	return found, t.emit(provider.Delta{Thinking: true, Text: thinking})
}

// partialTag returns the length of the start of tag with which text ends.
func partialTag(text []byte, tag string) int {
	n := min(len(text), len(tag))
	for !bytes.HasSuffix(text, []byte(tag[:n])) {
		n--
	}
	return n
}

// flush emits what was held back.
func (t *thinkSplitter) flush() error {
	held := t.held
	t.held = nil
	return t.emit(provider.Delta{Thinking: t.closing != "", Text: held})
}
