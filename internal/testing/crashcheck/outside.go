package crashcheck

import "strings"

const (
	unknownOutcome = "agent_outcome_unknown"
	// unknownNotice is in a chat's notice of that failure.
	unknownNotice = "outcome is unknown"
	// cutOffTurns is the line that proves a disruption which met the outside agent at work.
	cutOffTurns = "turns that a disruption cut off at the outside agent"
)

// checkOutside wants a turn to have reached the outside agent at most once. If it did and then failed, the agent may have acted,
// which only one code says.
func (c *checker) checkOutside(t *turn) {
	kind, code, arrivals := KindOf(t.message), t.reply.Error.Code, len(c.modelCalls[t.message])
	if kind == nil || !kind.IsOutside {
		if code == unknownOutcome {
			c.report.fault(Unexplained, "%s failed with %s, and was not for the outside agent", t.message, code)
		}
		return
	}
	if arrivals > 1 {
		c.report.fault(TurnRepeated, "%s reached it %d times", t.message, arrivals)
	}
	if t.completed() || arrivals == 0 {
		return
	}
	if code != unknownOutcome {
		c.report.fault(Unwarned, "%s reached the agent, and is %s with the code %q", t.message, t.reply.Status, code)
	} else if kind.failsWith != code {
		count(c.report.Kinds, cutOffTurns)
	}
}

// checkWarnings wants a chat to say of as many turns as are stored so that their outcome is unknown.
func (c *checker) checkWarnings(conversation *Conversation, turns []*turn) {
	missing := 0
	for _, t := range turns {
		if t.reply.Error.Code == unknownOutcome {
			missing++
		}
	}
	for _, text := range conversation.Platform.Shown {
		if strings.HasPrefix(text, FailureNotice) && strings.Contains(text, unknownNotice) {
			missing--
		}
	}
	if missing > 0 {
		c.report.fault(Unwarned, "%s lacks the notices of %d such turns", conversation.Name, missing)
	}
}
