package reminder

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/chat/internal/files"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/internal/calendar"
	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/store"
)

// maxListedText keeps a full list to a few of a platform's messages. It is in bytes.
const maxListedText = 160

func dueAt(r store.Reminder) time.Time { return r.NextAt.In(calendar.FirstZone(r.TimeZone)) }

func describeTime(r store.Reminder) string {
	if r.Cron == "" {
		return spell(dueAt(r))
	}
	return spell(dueAt(r)) + ", and then repeats by " + text.InlineCode(r.Cron)
}

func kindOf(r store.Reminder) string {
	if r.Prompt {
		return "the prompt "
	}
	return ""
}

func soonestFirst(reminders []store.Reminder) []store.Reminder {
	return slices.SortedStableFunc(slices.Values(reminders), func(a, b store.Reminder) int { return a.NextAt.Compare(b.NextAt) })
}

// scope says how far the viewer's list reaches, so that a short one is not taken for all that there is.
func (v Viewer) scope() string {
	switch {
	case !v.Private:
		return " in this conversation"
	case v.Origin != nil:
		return " on this channel"
	}
	return ""
}

// Listing words the viewer's reminders for them, in Markdown.
func Listing(v Viewer, reminders []store.Reminder) string {
	heading, none := "Your reminders"+v.scope(), "You have no reminders"+v.scope()+"."
	if v.GroupAdmin {
		heading, none = "Everyone's reminders in this chat", "There are no reminders in this chat."
	}
	if len(reminders) == 0 {
		return none
	}
	var lines []string
	for _, r := range soonestFirst(reminders) {
		lines = append(lines, fmt.Sprintf("- `%s`, %s: %s", r.ID, describeTime(r), v.entry(r)))
	}
	return heading + ":\n\n" + strings.Join(lines, "\n") + "\n\nCancel one with `/reminders cancel ID`."
}

// entry is a reminder's text in a list. An admin is also told whose it is, but not what was said in another thread, which may be closed.
func (v Viewer) entry(r store.Reminder) string {
	shown := kindOf(r) + text.InlineCode(clip.Middle(r.Text, maxListedText))
	switch {
	case !v.GroupAdmin:
		return shown
	case r.Origin == nil:
		return shown + ", for the conversation's owner"
	case !v.comesHere(r):
		shown = "set elsewhere in this chat"
	}
	return shown + ", for " + text.InlineCode(nameInChat(r.Origin))
}

func nameInChat(o *store.Origin) string { return cmp.Or(o.SenderName, string(o.SenderID)) }

// announcement is a reminder as it is delivered, in Markdown. Where others read it, its text stands as code, which pings nobody.
func (d delivery) announcement(remarks ...string) string {
	r := d.reminder
	first := "Reminder: " + kindOf(r) + plainWithLinks(r.Text)
	howToEnd := "To end it, send"
	if !r.Private {
		howToEnd = "To end it, its owner or a group's admin can send"
		first = "Reminder for " + text.InlineCode(d.ownerName) + ": " + kindOf(r) + text.InlineCode(r.Text)
	}
	remarks = append(remarks, d.lateNote())
	if r.Cron != "" {
		remarks = append(remarks, "It repeats. "+howToEnd+" `/reminders cancel "+r.ID+"`.")
	}
	// A model reads this as its own words, so nothing in it may pass for a label.
	return files.Escape(paragraphs(first, strings.Join(strings.Fields(strings.Join(remarks, " ")), " ")))
}

func (d delivery) lateNote() string {
	if !d.late {
		return ""
	}
	return "This is late: it was due on " + spell(dueAt(d.reminder)) + "."
}

func paragraphs(first, second string) string { return strings.TrimSpace(first + "\n\n" + second) }
