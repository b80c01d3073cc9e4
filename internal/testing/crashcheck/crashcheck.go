// Package crashcheck judges a chaos run by what its senders, platforms, model, tool and outside agent saw, and by the history that
// REST returns. It shares no code with the gateway.
//
// Each message is one unique word, and each word of a reply names its message and its model call. So any text that is seen
// anywhere can be traced to where it belongs.
//
// To check a further kind of message, add it to Kinds, and give it a script in e2e/chaos.
package crashcheck

import (
	"slices"
	"strings"
)

// Check reads a record.
func Check(record Record) *Report {
	c := newChecker(record)
	var all []*turn
	for _, conversation := range record.Conversations {
		c.report.Messages += len(conversation.Acknowledged)
		turns := c.checkStorage(conversation)
		switch {
		case conversation.Platform != nil:
			c.checkPlatform(conversation, turns)
			c.checkWarnings(conversation, turns)
		case conversation.Surface == REST:
			c.checkAnswers(conversation, turns)
		default:
			c.checkStream(conversation, turns)
		}
		all = append(all, turns...)
	}
	for _, t := range all {
		c.checkOutcome(t)
		c.checkOutside(t)
	}
	for _, reminders := range record.Reminders {
		c.checkReminders(reminders)
	}
	c.checkPrompts()
	c.checkToolCalls()
	c.checkBudget(all)
	c.checkFailureShare(all)
	c.checkCoverage()
	return c.report
}

// checker holds a record, indexed by message.
type checker struct {
	record Record
	report *Report

	home       map[string]*Conversation
	modelCalls map[string][]ModelCall
	toolCalls  map[string][]Act
	// leftOut counts the files whose loss each conversation was told of, and that are not yet accounted for.
	leftOut map[*Conversation]int
}

func newChecker(record Record) *checker {
	c := &checker{
		record: record, report: newReport(record),
		home: map[string]*Conversation{}, modelCalls: map[string][]ModelCall{}, toolCalls: map[string][]Act{}, leftOut: map[*Conversation]int{},
	}
	for _, conversation := range record.Conversations {
		for _, message := range conversation.Acknowledged {
			c.home[message] = conversation
		}
	}
	for _, call := range record.ModelCalls {
		c.modelCalls[call.Message] = append(c.modelCalls[call.Message], call)
	}
	for _, call := range record.ToolCalls {
		c.toolCalls[call.Message] = append(c.toolCalls[call.Message], call)
	}
	return c
}

// isForeign reports a text that names a message of another conversation.
func (c *checker) isForeign(text string, in *Conversation) bool {
	for _, message := range MessagesIn(text) {
		if home := c.home[message]; home != nil && home != in {
			c.report.fault(Misdelivered, "%s of %s is in %s", message, home.Name, in.Name)
			return true
		}
	}
	return false
}

// checkPrompts wants each prompt to hold only its own conversation.
func (c *checker) checkPrompts() {
	for _, call := range c.record.ModelCalls {
		home := c.home[call.Message]
		if home == nil {
			continue
		}
		previous := ""
		for _, message := range call.History {
			// A long reply may be cut within a word, which makes long12 of long123.
			isCut := strings.HasPrefix(previous, message)
			if other := c.home[message]; other != nil && other != home && !isCut {
				c.report.fault(Misdelivered, "%s is in the prompt for %s of %s", message, call.Message, home.Name)
				break
			}
			previous = message
		}
	}
}

// checkCoverage fails a run that proves less than it was meant to.
func (c *checker) checkCoverage() {
	for _, tally := range slices.Concat(c.report.Disruptions, c.report.Surfaces, c.report.Kinds) {
		if tally.Count == 0 {
			c.report.fault(Untested, "%s", tally.What)
		}
	}
}
