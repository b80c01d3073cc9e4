package agent

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/parley/parley/agent/internal/dialect"
	"github.com/parley/parley/agent/internal/quirk"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/clip"
)

const (
	// mildQuirks lose nothing of what was said. plainQuirks keep its words.
	mildQuirks  = quirk.ShortIDs | quirk.ReplyAfterResults | quirk.PlainSchemas | quirk.NoReplay | quirk.NoTemperature | quirk.NoEffort
	plainQuirks = quirk.CallsAsText | quirk.OnlyNewImages
	// mostKeptTurns bounds the halvings of a long history.
	mostKeptTurns = 16
	// shortResult is what the last try keeps of each tool result.
	shortResult = 1024
)

// isRefusal reports whether something in the request may have caused the fault. A 500 is one,
// since that is how local servers report a history that their template cannot take.
func isRefusal(fault *provider.Error) bool {
	if fault.Kind != provider.APIError || fault.Unanswered || fault.ToolLimit > 0 {
		return false
	}
	switch fault.Status {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity,
		http.StatusInternalServerError:
		return true
	}
	// These two are an error inside an answer.
	return fault.Status == 0 || fault.Status == http.StatusOK
}

// simplify makes the next request plainer or smaller than one that was refused for no known reason, and says how.
// It is empty once nothing is left to take out. None of this is remembered, since it is not known which change helped.
func (a *adaptation) simplify() (change string) {
	untried := a.last.relevant &^ a.quirks
	switch {
	case a.last.hasUnanswered && !a.cut.unanswered:
		a.cut.unanswered = true
		return "no earlier messages that got no reply"
	case untried.Has(mildQuirks):
		a.quirks |= untried & mildQuirks
		return (untried & mildQuirks).String()
	case untried.Has(plainQuirks):
		a.quirks |= untried & plainQuirks
		return (untried & plainQuirks).String()
	case a.last.turns > 0 && a.cut.turns > 0:
		a.cut.turns = min(a.last.turns/2, a.cut.turns/2, mostKeptTurns)
		return fmt.Sprintf("%d earlier turns", a.cut.turns)
	case a.last.hasLongResults && !a.cut.results:
		a.cut.results = true
		return "short tool results"
	}
	return ""
}

// shape is what is kept of a request after it is sent, to tell which changes are worth another try.
type shape struct {
	relevant quirk.Set
	// turns counts the earlier turns, a summary among them.
	turns                                    int
	hasUnanswered, hasLongResults, newImages bool
}

func shapeOf(req *provider.Request) shape {
	s := shape{relevant: dialect.Relevant(req), turns: -1}
	for _, m := range req.Messages {
		if m.Role == provider.RoleUser {
			s.turns++
			s.newImages = len(m.Images) > 0
		}
		s.hasUnanswered = s.hasUnanswered || standsForNoReply(m)
		s.hasLongResults = s.hasLongResults || m.Role == provider.RoleTool && len(m.Text) > shortResult
	}
	return s
}

func standsForNoReply(m provider.Message) bool {
	return m.Role == provider.RoleAssistant && m.Text == noReply && len(m.ToolCalls) == 0
}

// historyCut is what a request goes without. It changes nothing that is stored, so the next turn begins with all of it again.
type historyCut struct {
	// turns is how many of the earlier turns are kept.
	turns int
	// unanswered leaves out the turns that failed, and results shortens each tool result.
	unanswered, results bool
}

func (c historyCut) apply(req *provider.Request) {
	if c == (historyCut{turns: unlimited}) {
		return
	}
	turns := splitTurns(req.Messages)
	all := len(turns)
	if c.unanswered {
		turns = slices.DeleteFunc(turns, func(turn []provider.Message) bool { return standsForNoReply(turn[len(turn)-1]) })
	}
	if earlier := len(turns) - 1; earlier > c.turns {
		turns = turns[earlier-c.turns:]
	}
	if len(turns) < all {
		req.System = addParagraph(req.System, "Some earlier messages of this conversation could not be included. Say so if they are needed.")
	}
	req.Messages = slices.Concat(turns...)
	for i, m := range req.Messages {
		if c.results && m.Role == provider.RoleTool {
			req.Messages[i].Text = clip.Middle(m.Text, shortResult)
		}
	}
}

// splitTurns begins a turn at each message of the user's.
func splitTurns(messages []provider.Message) (turns [][]provider.Message) {
	for _, m := range messages {
		if m.Role == provider.RoleUser || turns == nil {
			turns = append(turns, nil)
		}
		turns[len(turns)-1] = append(turns[len(turns)-1], m)
	}
	return turns
}
