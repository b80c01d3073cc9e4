//go:build peers

package chaos

import (
	"slices"
	"time"

	"github.com/parley/parley/internal/testing/crashcheck"
)

// script says how a kind of message is sent and answered. What must become of it is in package crashcheck.
type script struct {
	kind *crashcheck.Kind
	// share is its weight among the messages.
	share int

	// agent is set for a message that is not for the usual agent. A chat with that agent cannot choose another, and sends a plain message.
	agent string
	// fileName is set for a message that has a file.
	fileName string
	// decision is the sender's answer to an approval request: "approve" or "deny".
	decision string

	// tool is what the model calls before it replies.
	tool string
	// firstPause comes after the reply's first words.
	firstPause time.Duration
	// failures is how many of its model calls fail, and fail how they do.
	failures int
	fail     failure
}

const always = 1 << 30

var scripts = []script{
	{kind: crashcheck.Plain, share: 16},
	{kind: crashcheck.Slow, share: 1, firstPause: 1500 * time.Millisecond},
	{kind: crashcheck.Long, share: 4},
	{kind: crashcheck.File, share: 2, fileName: "notes.txt"},
	{kind: crashcheck.Document, share: 1, fileName: "notes.html"},
	{kind: crashcheck.Tool, share: 3, tool: freeTool},
	{kind: crashcheck.Export, share: 2, tool: freeTool},
	{kind: crashcheck.Approved, share: 2, tool: guardedTool, decision: "approve"},
	{kind: crashcheck.Denied, share: 1, tool: guardedTool, decision: "deny"},
	{kind: crashcheck.Flaky, share: 3, failures: 1, fail: failTransiently},
	{kind: crashcheck.Refused, share: 1, failures: always, fail: refuse},
	{kind: crashcheck.Metered, share: 4, agent: meteredAgent},
	{kind: crashcheck.Outside, share: 7, agent: outsideAgentID},
	{kind: crashcheck.Dropped, share: 1, agent: outsideAgentID},
}

func scriptOf(message string) script {
	kind := crashcheck.KindOf(message)
	return scripts[slices.IndexFunc(scripts, func(s script) bool { return s.kind == kind })]
}

// newDeck returns each script of the model's, or of the outside agent's, as often as its share says, shuffled.
// A run's messages go through it again and again.
func (r *run) newDeck(outside bool) (deck []script) {
	for _, s := range scripts {
		if s.kind.IsOutside == outside {
			deck = append(deck, slices.Repeat([]script{s}, s.share)...)
		}
	}
	r.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	return deck
}

// nextMessage returns a message that nobody has sent yet, of a kind that s can send.
func (r *run) nextMessage(s sender) string {
	n := r.sent.Add(1)
	if s.isOutside() {
		return r.outsideDeck[r.sentOutside.Add(1)%int64(len(r.outsideDeck))].kind.Message(n)
	}
	next := r.deck[n%int64(len(r.deck))]
	if next.agent != "" && s.conversation().Platform != nil {
		return crashcheck.Plain.Message(n)
	}
	return next.kind.Message(n)
}
