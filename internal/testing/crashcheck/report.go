package crashcheck

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Fault is a way in which a promise was broken.
type Fault string

// The faults. Promise 5 has none of its own: it is that Redis's troubles cause none of these.
const (
	Lost             Fault = "acknowledged messages lost (promise 1)"
	Twice            Fault = "answered twice in storage (promise 1)"
	FileLost         Fault = "files lost or changed (promise 1)"
	Unexplained      Fault = "failures that nothing injected explains (promise 1)"
	Unseen           Fault = "outcomes that the sender never saw (promises 1 and 3)"
	Disordered       Fault = "out of order (promise 2)"
	Stale            Fault = "stale deltas shown (promise 2)"
	Garbled          Fault = "texts that nobody sent (promise 3)"
	SentTwice        Fault = "duplicate sends despite an idempotency key (promise 3)"
	ToolRepeated     Fault = "tool calls repeated (promise 3)"
	TurnRepeated     Fault = "turns that reached the outside agent twice (promise 3)"
	ReminderLost     Fault = "reminders that were set and never came"
	ReminderRepeated Fault = "reminders stored twice"
	Unwarned         Fault = "senders not told that the outside agent may have acted (promise 3)"
	ToolSkipped      Fault = "replies that went without their tool's result"
	Unapproved       Fault = "tool calls without an approval (promise 4)"
	Misdelivered     Fault = "texts in the wrong conversation (promise 4)"
	BudgetBroken     Fault = "budgets overspent or misbooked (promise 6)"
	Outdated         Fault = "replies under a configuration that a reload had replaced"
	Untested         Fault = "things that never happened in this run"
)

var faults = []Fault{
	Lost, Twice, FileLost, Unexplained, Unseen, Disordered, Stale, Garbled, SentTwice,
	ToolRepeated, TurnRepeated, ReminderLost, ReminderRepeated, Unwarned, ToolSkipped, Unapproved, Misdelivered, BudgetBroken, Outdated, Untested,
}

// The lines that prove a provider that was full. Any kind of message can meet one.
const (
	refusalsWhenFull = "429s from a provider that was full"
	announcedWaits   = "waits for the model that a client was told of"
)

// Report is the verdict. Only Faults fails a run; the counts are what the promises allow.
type Report struct {
	Faults map[Fault][]string
	// Disruptions, Surfaces and Kinds count what the run put to the test. A count of 0 is a fault.
	Disruptions, Surfaces, Kinds []Tally
	// Failures counts by their codes the turns that a disruption failed.
	Failures map[string]int

	Messages, ToolCalls, Restarts, DuplicateSends, LeftoverPreviews, FilesLeftOut int
}

// Tally is a line of the report.
type Tally struct {
	What  string
	Count int
}

func newReport(record Record) *Report {
	r := &Report{Faults: map[Fault][]string{}, Failures: map[string]int{}, ToolCalls: len(record.ToolCalls)}
	for _, name := range record.Planned {
		r.Disruptions = append(r.Disruptions, Tally{What: name})
	}
	for _, d := range record.Disruptions {
		count(r.Disruptions, d.Name)
	}
	for _, surface := range surfaces {
		r.Surfaces = append(r.Surfaces, Tally{What: surfaceLine(surface)})
	}
	for _, kind := range Kinds {
		if kind.proves != "" {
			r.Kinds = append(r.Kinds, Tally{What: kind.proves})
		}
		if kind.failsWith != "" {
			r.Kinds = append(r.Kinds, Tally{What: kind.failureLine()})
		}
	}
	r.Kinds = append(r.Kinds, Tally{What: refusalsWhenFull}, Tally{What: announcedWaits}, Tally{What: cutOffTurns})
	r.Kinds = append(r.Kinds, Tally{What: storedReminders}, Tally{What: shownReminders})
	for _, call := range record.ModelCalls {
		if call.Full {
			count(r.Kinds, refusalsWhenFull)
		}
	}
	return r
}

func surfaceLine(surface Surface) string { return "replies on " + string(surface) }

func (k *Kind) failureLine() string { return "scripted failures with " + k.failsWith }

func count(tallies []Tally, what string) {
	if i := slices.IndexFunc(tallies, func(t Tally) bool { return t.What == what }); i >= 0 {
		tallies[i].Count++
	}
}

func (r *Report) fault(kind Fault, format string, args ...any) {
	r.Faults[kind] = append(r.Faults[kind], fmt.Sprintf(format, args...))
}

func (r *Report) String() string {
	var text strings.Builder
	line := func(count int, what any) { fmt.Fprintf(&text, "%7d  %v\n", count, what) }
	for _, tally := range r.Disruptions {
		line(tally.Count, "× "+tally.What)
	}
	line(r.Messages, "messages acknowledged")
	line(r.ToolCalls, "tool calls")
	for _, tally := range slices.Concat(r.Surfaces, r.Kinds) {
		line(tally.Count, tally.What)
	}
	for _, kind := range faults {
		found := r.Faults[kind]
		line(len(found), kind)
		for _, example := range found[:min(3, len(found))] {
			fmt.Fprintf(&text, "           %s\n", example)
		}
	}
	line(r.Restarts, "attempts withdrawn and begun again, as clients saw")
	for _, code := range slices.Sorted(maps.Keys(r.Failures)) {
		line(r.Failures[code], "turns that a disruption failed with "+code)
	}
	line(r.DuplicateSends, "duplicate sends on a platform with no idempotency key")
	line(r.LeftoverPreviews, "previews left behind on a platform with no idempotency key")
	line(r.FilesLeftOut, "files that a platform would not hand over, as the sender was told")
	return text.String()
}
