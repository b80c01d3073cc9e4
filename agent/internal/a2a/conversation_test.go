package a2a

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
)

const lostNotice = "notice " + outside.SessionLost

func TestASessionIsOneContext(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, done)
		s := newSession(t, a.URL)
		s.want("one", "text Done.")
		named := readState(s.turn.State).Context
		s.want("two", "text Done.")
		first, second := a.messages()[0], a.messages()[1]
		if first.ContextID != "" || named == "" || second.ContextID != named || second.TaskID != "" || first.ID == second.ID {
			t.Errorf("got %+v and %+v", first, second)
		}
		metadata, _ := json.Marshal(second.Metadata)
		want := `{"parley":{"channel":"telegram","conversationId":"conversation-1","sender":{"id":"telegram:11","name":"Ada"},"turnId":"turn-2"}}`
		if string(metadata) != want || second.Parts[0].Text() != "two" {
			t.Errorf("got %s with %q", metadata, second.Parts[0].Text())
		}
	})
}

func TestADirectMessageIsTheReply(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, func(j *job) { j.emit(sdk.NewMessageForTask(sdk.MessageRoleAgent, j, sdk.NewTextPart("Hello."))) })
		s := newSession(t, a.URL)
		s.want("one", "text Hello.")
		s.want("two", "text Hello.")
	})
}

func TestAnAnswerThatIsOnlyAWorkingStatusIsTheReply(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, func(j *job) {
			j.begin()
			j.status(sdk.TaskStateWorking, "42")
			j.complete()
		})
		got, err := newSession(t, a.URL).say("go")
		// Whether a poll sees the status as a thought depends on its moment.
		got = slices.DeleteFunc(got, func(entry string) bool { return entry == "thought 42" })
		wantShown(t, got, err, "text 42")
	})
}

func TestUnseenMessagesGoAboveTheTurnsOwn(t *testing.T) {
	a := startAgent(t, streaming, done)
	s := newSession(t, a.URL)
	s.next("And now?")
	if err := s.call(t.Context(), s.client.Answer, &outsidetest.Host{Missed: past}); err != nil {
		t.Fatal(err)
	}
	if got := a.messages()[0].Parts[0].Text(); got != outside.Recap(past)+"\n\nAnd now?" {
		t.Errorf("got %q", got)
	}
}

// booking asks one question, and then adds to the artifact that it began before it.
func booking(j *job) {
	if j.StoredTask == nil {
		j.begin()
		j.write("plan", "Found a flight.")
		j.put("map", &sdk.Part{Content: sdk.Raw("route"), Filename: "map.png"})
		j.status(sdk.TaskStateInputRequired, "Which day?")
		return
	}
	j.append("plan", " Booked for "+j.asked())
	j.complete()
}

var bookingQuestion = []string{"text Found a flight.", "file map.png  route", "text Which day?"}

func TestTheNextMessageAnswersAQuestion(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, booking)
		s := newSession(t, a.URL)
		s.want("Book it", bookingQuestion...)
		s.want("Monday", "text  Booked for Monday")
		s.want("Another", bookingQuestion...)
		if strings.Contains(string(s.turn.State), "flight") {
			t.Errorf("the state has text: %s", s.turn.State)
		}
	})
}

func TestTheSameQuestionMayBeAskedTwice(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, func(j *job) {
			j.begin()
			j.status(sdk.TaskStateInputRequired, "Which day?")
		})
		s := newSession(t, a.URL)
		s.want("Book it", "text Which day?")
		s.want("Blue", "text Which day?")
	})
}

func TestAnAgentThatHasRestartedGetsTheHistory(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		for _, end := range []sdk.TaskState{sdk.TaskStateCompleted, sdk.TaskStateInputRequired} {
			a := startAgent(t, m, func(j *job) {
				j.begin()
				j.status(end, "Yes?")
			})
			s := newSession(t, a.URL)
			s.want("one", "text Yes?")
			a.restart()
			s.want("two", lostNotice, "text Yes?")
			s.want("three", "text Yes?")
			if got := a.messages()[1]; got.Parts[0].Text() != outside.Recap(past)+"\n\ntwo" || got.TaskID != "" {
				t.Errorf("got %+v", got)
			}
			a.wantCounts(t, 3, 0)
		}
	})
}

func TestBadEndsAreToldInTheAgentsWords(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		for state, cause := range map[sdk.TaskState]string{
			sdk.TaskStateFailed: "failed", sdk.TaskStateCanceled: "cancelled", sdk.TaskStateRejected: "rejected", sdk.TaskStateAuthRequired: "sign-in",
		} {
			a := startAgent(t, m, func(j *job) {
				j.begin()
				j.write("reply", "So far.")
				j.status(state, "Private reason.")
			})
			got, err := newSession(t, a.URL).say("go")
			wantShown(t, got, nil, "text So far.")
			if said := wantFault(t, err, outside.Failed, cause); said != "Private reason." || strings.Contains(err.Error(), "Private") {
				t.Errorf("%s: got %#v", state, err)
			}
			if failure, _ := errors.AsType[*outside.Error](err); failure.Final == (state == sdk.TaskStateFailed) {
				t.Errorf("%s: Final is %t", state, failure.Final)
			}
			a.wantCounts(t, 1, 0)
		}
	})
}

func TestCheckSaysHowTheAgentIsReached(t *testing.T) {
	inEachMode(t, func(t *testing.T, m mode) {
		a := startAgent(t, m, done)
		found, err := newSession(t, a.URL).client.Check(t.Context())
		if err != nil || !strings.Contains(found, string(m.binding)) || strings.Contains(found, "streaming") != m.streams {
			t.Errorf("got %q, %v", found, err)
		}
		a.wantCounts(t, 0, 0)
	})
}
