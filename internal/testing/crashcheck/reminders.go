package crashcheck

import (
	"fmt"
	"regexp"
	"strings"
)

// Reminders is a conversation in which someone only asks for reminders.
type Reminders struct {
	Name    string
	Surface Surface
	// Asked has the text of each, and Confirmed those of which the model was told that they are set.
	Asked, Confirmed []string
	Stored           []Message
	// Platform is nil for a client's conversation.
	Platform *Platform
}

// ReminderText returns the text of a run's nth reminder.
func ReminderText(n int64) string { return fmt.Sprint("wake-", n) }

var reminderPattern = regexp.MustCompile(`\bwake-\d+`)

// ReminderIn returns the first reminder's text that a text holds, or "".
func ReminderIn(text string) string { return reminderPattern.FindString(text) }

// The lines that prove reminders.
const (
	storedReminders = "reminders delivered to a client's conversation"
	shownReminders  = "reminders delivered to a chat"
)

// deliveries counts how often each reminder is among the texts.
func deliveries(texts []string) map[string]int {
	counts := map[string]int{}
	for _, text := range texts {
		if strings.HasPrefix(text, "Reminder") {
			counts[ReminderIn(text)]++
		}
	}
	return counts
}

// Delivered counts how often each reminder is stored as a reply.
func (r Reminders) Delivered() map[string]int {
	var replies []string
	for _, m := range r.Stored {
		if m.Role == "assistant" {
			replies = append(replies, m.Content)
		}
	}
	return deliveries(replies)
}

func (c *checker) checkReminders(r Reminders) {
	stored, shown := r.Delivered(), map[string]int{}
	if r.Platform != nil {
		shown = deliveries(r.Platform.Shown)
	}
	for _, text := range r.Confirmed {
		switch {
		case stored[text] == 0:
			c.report.fault(ReminderLost, "%s of %s is not stored", text, r.Name)
		case r.Platform == nil:
			count(c.report.Kinds, storedReminders)
		case shown[text] == 0:
			c.report.fault(ReminderLost, "%s of %s is not shown", text, r.Name)
		default:
			count(c.report.Kinds, shownReminders)
		}
	}
	for _, text := range r.Asked {
		if stored[text] > 1 {
			c.report.fault(ReminderRepeated, "%s of %s is stored %d times", text, r.Name, stored[text])
		}
		if repeats := shown[text] - 1; repeats > 0 && r.Platform.HasKeys {
			c.report.fault(SentTwice, "%s of %s", text, r.Name)
		} else if repeats > 0 {
			c.report.DuplicateSends += repeats
		}
		delete(stored, text)
		delete(shown, text)
	}
	for _, unasked := range []map[string]int{stored, shown} {
		for text := range unasked {
			c.report.fault(Misdelivered, "the reminder %q is in %s", text, r.Name)
		}
	}
}
