package crashcheck

// checkStream wants each turn as rising attempts, each of one model call, of which only the last ends the turn.
func (c *checker) checkStream(conversation *Conversation, turns []*turn) {
	r := c.report
	open, text, files, attempt := false, "", 0, 0
	// codes holds each turn's error, which has no cursor, and so may come again after a lost connection.
	codes := map[string]string{}
	for _, e := range conversation.Events {
		c.isForeign(e.Text, conversation)
		switch {
		case e.Name == "error":
			codes[e.TurnID] = e.Code
		case len(turns) == 0, open == (e.Name == "agent:start"):
			r.fault(Stale, "%+v came outside its attempt in %s", e, conversation.Name)
		case e.Name == "agent:waiting":
			if e.Reason == "model" {
				count(r.Kinds, announcedWaits)
			}
		case e.Name == "agent:file":
			files++
		case e.Name != "agent:text" && e.TurnID != turns[0].reply.TurnID:
			r.fault(Disordered, "%+v came in the place of %s in %s", e, turns[0].message, conversation.Name)
			return
		case e.Name == "agent:start":
			if e.Attempt <= attempt {
				r.fault(Stale, "attempt %d at %s came after attempt %d", e.Attempt, turns[0].message, attempt)
			}
			open, text, files, attempt = true, "", 0, e.Attempt
		case e.Name == "agent:text":
			text += e.Text
		case e.Status == "retrying":
			r.Restarts++
			open = false
			if !beginsReply(turns[0].message, text) {
				r.fault(Stale, "an attempt at %s showed %.80q", turns[0].message, text)
			}
		default:
			if stored := turns[0].reply; text != stored.Content || e.Status != stored.Status {
				r.fault(Stale, "%s was shown %s as %.80q, and is stored %s as %.80q", turns[0].message, e.Status, text, stored.Status, stored.Content)
			}
			if turns[0].reply.Error.Code == unknownOutcome && codes[e.TurnID] != unknownOutcome {
				r.fault(Unwarned, "%s ended with the code %q in %s", turns[0].message, codes[e.TurnID], conversation.Name)
			}
			c.checkFileCount(turns[0], files)
			open, attempt, turns = false, 0, turns[1:]
		}
	}
	for _, t := range turns {
		r.fault(Unseen, "%s in %s", t.message, conversation.Name)
	}
}

// checkAnswers wants a REST sender to have been told each outcome as it is stored.
func (c *checker) checkAnswers(conversation *Conversation, turns []*turn) {
	for _, t := range turns {
		answer, answered := conversation.Answers[t.message]
		c.isForeign(answer.Text, conversation)
		switch stored := t.reply; {
		case !answered:
			c.report.fault(Unseen, "%s in %s", t.message, conversation.Name)
		case answer.Status != stored.Status, answer.Code != stored.Error.Code, t.completed() && answer.Text != stored.Content:
			c.report.fault(Stale, "%s was answered with %.120q, and is stored %s as %.80q", t.message, []string{answer.Status, answer.Code, answer.Text}, stored.Status, stored.Content)
		case t.completed():
			c.checkFileCount(t, answer.Files)
		}
	}
}

func (c *checker) checkFileCount(t *turn, told int) {
	if told != len(t.reply.Files) {
		c.report.fault(FileLost, "the sender of %s was told of %d files, and its reply has %d", t.message, told, len(t.reply.Files))
	}
}
