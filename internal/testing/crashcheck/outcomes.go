package crashcheck

import (
	"slices"
	"time"
)

const (
	// aftermath is how long after its end a disruption may still fail a turn, as by a broken connection in a pool.
	aftermath = 5 * time.Second
	// At most one turn in maxFailureShare may fail because of disruptions.
	maxFailureShare = 10
	// budgetSlack is more than the smallest call needs, and less than any one reservation.
	budgetSlack = 100
)

// turn is a stored message with its outcome.
type turn struct {
	in           *Conversation
	message      string
	asked, reply Message
	// call is the model call that gave a completed reply.
	call ModelCall
	// parts is the number of messages in which a platform shows the reply.
	parts int
}

func (t *turn) completed() bool { return t.reply.Status == "completed" }

// checkStorage wants one outcome for each acknowledged message, in order.
func (c *checker) checkStorage(conversation *Conversation) (turns []*turn) {
	asked := map[string]Message{}
	outcomes := map[string]int{}
	place := -1
	for _, m := range conversation.Stored {
		c.isForeign(m.Content, conversation)
		if m.Role == "user" {
			asked[m.TurnID] = m
			continue
		}
		message := asked[m.TurnID].Content
		turns = append(turns, &turn{in: conversation, message: message, asked: asked[m.TurnID], reply: m})
		outcomes[message]++
		if outcomes[message] > 1 {
			c.report.fault(Twice, "%s in %s", message, conversation.Name)
			continue
		}
		earlier := place
		place = slices.Index(conversation.Acknowledged, message)
		if place < earlier {
			c.report.fault(Disordered, "%s is stored late in %s", message, conversation.Name)
		}
	}
	for _, message := range conversation.Acknowledged {
		if outcomes[message] == 0 {
			c.report.fault(Lost, "%s in %s", message, conversation.Name)
		}
	}
	return turns
}

// checkOutcome wants a whole reply that keeps its kind's rules, or a failure that has a cause.
func (c *checker) checkOutcome(t *turn) {
	kind := KindOf(t.message)
	switch {
	case kind == nil:
		c.report.fault(Garbled, "%q is stored as a message in %s", t.message, t.in.Name)
	case t.completed():
		c.checkReply(t, kind)
	case kind.failsWith != "" && t.reply.Error.Code == kind.failsWith:
		count(c.report.Kinds, kind.failureLine())
	case slices.ContainsFunc(c.record.Disruptions, t.wasFailedBy):
		c.report.Failures[t.reply.Error.Code]++
	default:
		c.report.fault(Unexplained, "%s is %s with the code %q", t.message, t.reply.Status, t.reply.Error.Code)
	}
}

func (t *turn) wasFailedBy(d Disruption) bool {
	overlaps := d.From.Before(t.reply.CreatedAt.Add(time.Millisecond)) && t.asked.CreatedAt.Before(d.To.Add(aftermath))
	return overlaps && slices.Contains(d.MayCause, t.reply.Error.Code)
}

func (c *checker) checkReply(t *turn, kind *Kind) {
	_, number, _ := sourceOf(t.reply.Content)
	calls := c.modelCalls[t.message]
	i := slices.IndexFunc(calls, func(call ModelCall) bool { return call.Number == number && !call.Broken && !call.Full })
	if i < 0 || t.reply.Content != wholeReply(t.message, number) {
		c.report.fault(Lost, "the stored reply to %s is %.80q, which no model call gave", t.message, t.reply.Content)
		return
	}
	t.call = calls[i]
	for _, d := range c.record.Disruptions {
		if t.call.Revision < d.Revision && t.asked.CreatedAt.After(d.To) {
			c.report.fault(Outdated, "%s was answered under revision %d, after a reload to %d", t.message, t.call.Revision, d.Revision)
		}
	}
	count(c.report.Surfaces, surfaceLine(t.in.Surface))
	if kind.check == nil || kind.check(c, t) {
		count(c.report.Kinds, kind.proves)
	}
}

// checkFailureShare keeps frequent disruptions from excusing every failure.
func (c *checker) checkFailureShare(turns []*turn) {
	failures := 0
	for _, n := range c.report.Failures {
		failures += n
	}
	if failures*maxFailureShare > len(turns) {
		c.report.fault(Unexplained, "disruptions failed %d of %d turns", failures, len(turns))
	}
}

// checkBudget wants the cap kept, all spending booked, and no reservation left standing.
func (c *checker) checkBudget(turns []*turn) {
	budget := c.record.Budget
	if budget == nil {
		return
	}
	spent := 0
	for _, t := range turns {
		if KindOf(t.message) == Metered {
			spent += t.call.Tokens
		}
	}
	switch {
	case spent > budget.Cap:
		c.report.fault(BudgetBroken, "replies took %d tokens of a budget of %d", spent, budget.Cap)
	case budget.Booked < spent:
		c.report.fault(BudgetBroken, "replies took %d tokens, and %d are booked", spent, budget.Booked)
	case budget.Booked < budget.Cap-budgetSlack:
		c.report.fault(BudgetBroken, "a budget of %d tokens refuses calls with only %d booked", budget.Cap, budget.Booked)
	}
}
