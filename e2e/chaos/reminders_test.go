//go:build peers

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/crashcheck"
	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/fakeplatform"
)

const (
	remindingAgent   = "reminding"
	remindingCallers = 2
	// Each sender asks for a reminder after each reminderPause. It is due within longestReminder, often while a later turn is open.
	reminderPause   = time.Second
	longestReminder = 4
	// reminderPatience is how long the last reminders may take once the faults are over.
	reminderPatience = 45 * time.Second
)

// reminders are the senders who ask for reminders throughout a run.
type reminders struct {
	asked atomic.Int64
	// confirmed has the texts of which the model was told that they are set.
	confirmed fakeplatform.Log[string]
	askers    []*asker
}

type asker struct {
	seen crashcheck.Reminders
	say  func(ctx context.Context, message string)
	// shown is nil for a client.
	shown func() []botMessage
}

// answer is the model of the reminding agent.
func (rs *reminders) answer(req *fakemodel.Request, s *fakemodel.Stream) {
	var text string
	for _, m := range req.Messages {
		if m.Role == "user" {
			text = crashcheck.ReminderIn(m.Text)
		}
	}
	if req.Last().Role != "tool" {
		s.ToolCall(fmt.Sprint("call", req.Number), "reminder_create", fmt.Sprintf(`{"text": %q, "in": "%ds"}`, text, 1+req.Number%longestReminder))
		return
	}
	if strings.Contains(req.Last().Text, "is set for") {
		rs.confirmed.Add(text)
	}
	s.Text("Noted.")
}

func (r *run) enrolAskers() {
	for i := range remindingCallers {
		name := fmt.Sprint("reminded-", i)
		r.reminders.askers = append(r.reminders.askers, &asker{
			seen: crashcheck.Reminders{Name: name, Surface: crashcheck.REST},
			say: func(ctx context.Context, message string) {
				body, _ := json.Marshal(object{"conversationId": name, "content": message, "clientMessageId": message, "agentId": remindingAgent}) // It holds only strings.
				// Only what the model is told counts, so a request that a fault breaks is not repeated.
				_, _, _ = r.try(ctx, http.MethodPost, r.anyNode()+"/api/chat", body)
			},
		})
	}
	for _, p := range r.platforms {
		r.reminders.askers = append(r.reminders.askers, &asker{
			seen: crashcheck.Reminders{
				Name: fmt.Sprintf("%s:%s:%d", remindingAgent, p.name, p.remindedChat), Surface: p.surface, Platform: &crashcheck.Platform{HasKeys: p.hasKeys},
			},
			say:   func(_ context.Context, message string) { p.post(p.remindedChat, message, nil) },
			shown: func() []botMessage { return p.shown(p.remindedChat) },
		})
	}
}

// askForReminders goes on until stop is called.
func (r *run) askForReminders() (stop func()) {
	r.enrolAskers()
	ctx, cancel := context.WithCancel(r.t.Context())
	var asking sync.WaitGroup
	for _, a := range r.reminders.askers {
		asking.Go(func() {
			for ctx.Err() == nil {
				text := crashcheck.ReminderText(r.reminders.asked.Add(1))
				a.seen.Asked = append(a.seen.Asked, text)
				a.say(ctx, text)
				_ = backoff.Sleep(ctx, reminderPause)
			}
		})
	}
	return func() {
		cancel()
		asking.Wait()
	}
}

// awaitReminders returns once those that are confirmed by now are stored, or it is clear that they will not be.
func (r *run) awaitReminders(ctx context.Context) {
	confirmed := map[string]bool{}
	for _, text := range r.reminders.confirmed.All() {
		confirmed[text] = true
	}
	giveUp := time.Now().Add(reminderPatience)
	for _, a := range r.reminders.askers {
		a.seen.Confirmed = slices.DeleteFunc(slices.Clone(a.seen.Asked), func(text string) bool { return !confirmed[text] })
		for len(a.seen.Confirmed) > 0 && !a.readHistory(ctx, r) && time.Now().Before(giveUp) {
			_ = backoff.Sleep(ctx, retryPause)
		}
	}
}

// readHistory reports whether each confirmed reminder is in it.
func (a *asker) readHistory(ctx context.Context, r *run) bool {
	a.seen.Stored = nil
	for _, m := range r.history(ctx, a.seen.Name) {
		a.seen.Stored = append(a.seen.Stored, m.Message)
	}
	delivered := a.seen.Delivered()
	return !slices.ContainsFunc(a.seen.Confirmed, func(text string) bool { return delivered[text] == 0 })
}

func (rs *reminders) record() (seen []crashcheck.Reminders) {
	for _, a := range rs.askers {
		if a.shown != nil {
			for _, m := range a.shown() {
				a.seen.Platform.Shown = append(a.seen.Platform.Shown, m.text)
			}
		}
		seen = append(seen, a.seen)
	}
	return seen
}
