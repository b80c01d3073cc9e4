package crashcheck

import (
	"slices"
	"strings"
)

const (
	shortReply = 6
	// longReply is too many words for one message on any platform.
	longReply    = 400
	documentName = "document"
)

// Kind is a kind of message, with what must become of it. A run in which that never became of one fails.
type Kind struct {
	// Name begins each of its messages. It has only lower-case letters.
	Name string
	// IsOutside says that its messages are for the outside agent, and not for the model.
	IsOutside bool
	// proves words the report's line for its completed turns. It is empty if the model never lets one complete.
	proves string
	// words is the length of its reply, if that is not shortReply.
	words int
	// failsWith is a code with which its turn may fail though nothing is disrupted. At least one must.
	failsWith string
	// check adds the kind's own rules for a completed turn, and reports whether the turn counts for the kind.
	// Without it, each completed turn does.
	check func(*checker, *turn) bool
}

// The kinds of message.
var (
	Plain    = &Kind{Name: "plain", proves: "plain replies"}
	Slow     = &Kind{Name: "slow", proves: "replies slow enough for a preview"}
	Long     = &Kind{Name: "long", proves: "replies shown in several parts", words: longReply, check: shownInParts}
	File     = &Kind{Name: "file", proves: "files that reached the model, and can be downloaded", check: carriedItsFile}
	Document = &Kind{Name: documentName, proves: "documents that reached the model as text", check: carriedItsFile}
	Tool     = &Kind{Name: "tool", proves: "replies after a tool call", check: usedItsTool}
	Export   = &Kind{Name: "export", proves: "replies that carry a tool's file", check: carriesTheToolsFile}
	Approved = &Kind{Name: "approved", proves: "replies after an approved call", check: usedItsTool}
	Denied   = &Kind{Name: "denied", proves: "replies after a denied call", check: heardOfTheDenial}
	Flaky    = &Kind{Name: "flaky", proves: "replies after a provider's transient error", check: wasRetried}
	Refused  = &Kind{Name: "refused", failsWith: "provider_error"}
	Metered  = &Kind{Name: "metered", proves: "replies under a budget", failsWith: "budget_exceeded"}
	Outside  = &Kind{Name: "outside", IsOutside: true, proves: "replies of the outside agent"}
	Dropped  = &Kind{Name: "dropped", IsOutside: true, failsWith: unknownOutcome}
)

// Kinds lists them all.
var Kinds = []*Kind{Plain, Slow, Long, File, Document, Tool, Export, Approved, Denied, Flaky, Refused, Metered, Outside, Dropped}

func shownInParts(_ *checker, t *turn) bool { return t.parts > 1 }

func carriedItsFile(c *checker, t *turn) bool {
	content := FileFor(t.message)
	switch {
	case len(t.asked.Files) == 0 && c.leftOut[t.in] > 0:
		c.leftOut[t.in]--
		c.report.FilesLeftOut++
	case !slices.Equal(t.asked.Files, []string{content}):
		c.report.fault(FileLost, "%s is stored with %q", t.message, t.asked.Files)
	case strings.Count(t.call.Attached, textFor(t.message)) != 1 || strings.Contains(t.call.Attached, "<p>"):
		c.report.fault(FileLost, "%s reached the model with %q", t.message, t.call.Attached)
	default:
		return true
	}
	return false
}

func usedItsTool(c *checker, t *turn) bool {
	if len(c.toolCalls[t.message]) == 0 || firstLine(t.call.ToolResult) != ToolResultFor(t.message) {
		c.report.fault(ToolSkipped, "%s made %d calls, and the model was told %q", t.message, len(c.toolCalls[t.message]), t.call.ToolResult)
		return false
	}
	return true
}

// firstLine leaves out what the gateway says of a result's file.
func firstLine(result string) string {
	line, _, _ := strings.Cut(result, "\n")
	return line
}

func carriesTheToolsFile(c *checker, t *turn) bool {
	if !slices.Equal(t.reply.Files, []string{FileFor(t.message)}) {
		c.report.fault(FileLost, "the reply to %s is stored with %q", t.message, t.reply.Files)
		return false
	}
	return usedItsTool(c, t)
}

func heardOfTheDenial(c *checker, t *turn) bool {
	if !strings.Contains(t.call.ToolResult, deniedResult) {
		c.report.fault(Unapproved, "%s was denied, and the model was told %q", t.message, t.call.ToolResult)
		return false
	}
	return true
}

func wasRetried(c *checker, t *turn) bool {
	return slices.ContainsFunc(c.modelCalls[t.message], func(call ModelCall) bool { return call.Broken })
}

// checkToolCalls wants each call made at most once, and only with the consent that it needs.
func (c *checker) checkToolCalls() {
	for message, calls := range c.toolCalls {
		if len(calls) > 1 {
			c.report.fault(ToolRepeated, "%s", message)
		}
		approved := slices.ContainsFunc(c.record.Approvals, func(a Act) bool { return a.Message == message && !a.At.After(calls[0].At) })
		if kind := KindOf(message); kind != Tool && kind != Export && !approved {
			c.report.fault(Unapproved, "%s", message)
		}
	}
}
