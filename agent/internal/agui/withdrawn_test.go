package agui

import (
	"context"
	"testing"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
)

var greeted = []string{msg("u1", "user", "hello"), msg("a1", "assistant", "hi")}

// stopped begins a turn that is stopped when the host is told of that event.
func (r *rig) stopped(text, event string) error {
	r.turn.ID = "stopped"
	r.turn.Message = outside.Message{ID: "stopped", Role: outside.RoleUser, Text: text}
	ctx, stop := context.WithCancel(r.t.Context())
	defer stop()
	host := &outsidetest.Host{OnEvent: func(entry string) error {
		if entry == event {
			stop()
		}
		return nil
	}}
	client := New(r.options)
	defer client.Close()
	_, err := client.Answer(ctx, r.turn, host)
	r.turn.State, _, _ = host.Stored()
	return err
}

func TestAnAgentWithSnapshotsNeverGetsAnUnansweredMessageAsANewOne(t *testing.T) {
	for name, mishap := range map[string]func(*rig){
		"lost":   func(r *rig) { r.fails(r.say("refund", says("a", "Now")), outside.Lost) },
		"failed": func(r *rig) { r.fails(r.say("refund", runError), outside.Failed) },
		"failed after its snapshot": func(r *rig) {
			r.fails(r.say("refund", snapshot(greeted[0], greeted[1], msg("u2", "user", "refund")), runError), outside.Failed)
		},
		"stopped": func(r *rig) {
			r.scripts <- []string{says("a", "Now")}
			r.fails(r.stopped("refund", "text Now"), outside.Lost)
		},
		"crashed": func(r *rig) {
			r.ok(r.say("refund", finished))
			r.turn.State = r.dispatched
		},
		"missed": func(r *rig) { r.missed = []outside.Message{{ID: "m", Role: outside.RoleUser, Text: "refund"}} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.ok(r.say("hello", snapshot(greeted...), finished))
			mishap(r)
			r.ok(r.say("never mind", snapshot(greeted[0], greeted[1], msg("kept", "user", "refund")), finished))
			input := r.last()
			r.has(input, "messages.#.content", `["hello", "hi", "never mind"]`)
			r.has(input, "context.#.value", `["refund"]`)

			r.missed = nil
			r.ok(r.say("next", finished))
			input = r.last()
			r.has(input, "messages.2.id", `"kept"`)
			r.has(input, "context", `[]`)
		})
	}
}

func TestATurnThatIsSentAgainIsNotWithdrawn(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("hello", snapshot(greeted...), finished))
	r.fails(r.say("refund", runError), outside.Failed)
	r.ok(r.again(finished))
	r.has(r.last(), "{messages.#.content,context}", `{"content": ["hello", "hi", "refund"], "context": []}`)
}

func TestAMessageThatWasStoppedBeforeItLeftIsNotInTheThread(t *testing.T) {
	r := newRig(t)
	r.ok(r.say("hello", says("a1", "hi"), finished))
	r.fails(r.stopped("refund", "dispatch"), outside.Unreachable)
	r.ok(r.say("next", finished))
	r.has(r.last(), "{messages.#.content,context}", `{"content": ["hello", "hi", "next"], "context": []}`)
}

func TestAnEventNamedErrorFailsTheRun(t *testing.T) {
	r := newRig(t)
	failure := r.fails(r.say("hello", `{"message": "private"}`+"\revent: error", finished), outside.Failed)
	if failure.Said != "private" {
		t.Errorf("it said %q", failure.Said)
	}
}
