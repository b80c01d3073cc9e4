package crashcheck

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestASoundRecordPasses(t *testing.T) {
	report := Check(newSample().Record)
	if len(report.Faults) > 0 || report.DuplicateSends+report.LeftoverPreviews+report.FilesLeftOut > 0 {
		t.Errorf("got:\n%s", report)
	}
}

// spoilers holds, for each fault, the changes to a sound record that must be found as that fault.
var spoilers = map[Fault]map[string]func(*sample){
	Lost: {
		"a message with no outcome":       func(s *sample) { s.ask(s.client, Plain) },
		"a reply that is cut short":       func(s *sample) { s.client.reply(Plain).Content = firstWord(s.client) },
		"a reply from a call that failed": func(s *sample) { s.callFor(s.client, Plain).Broken = true },
	},
	Twice: {
		"two turns for one message": func(s *sample) { s.client.asked(Slow).Content = s.client.message(Plain) },
	},
	FileLost: {
		"a file that is gone":              func(s *sample) { s.discord.asked(File).Files = nil },
		"a file that has changed":          func(s *sample) { s.client.asked(File).Files = []string{"other"} },
		"a file that the model never read": func(s *sample) { s.callFor(s.client, File).Attached = "" },
		"a reply's file that has changed":  func(s *sample) { s.client.reply(Export).Files = []string{"other"} },
		"a reply's file that a stream lacks": func(s *sample) {
			s.client.Events = slices.DeleteFunc(s.client.Events, func(e Event) bool { return e.Name == "agent:file" })
		},
		"a reply's file that an answer lacks": func(s *sample) {
			s.caller.Answers[s.caller.message(Export)] = Answer{Status: "completed", Text: s.caller.reply(Export).Content}
		},
	},
	Unexplained: {
		"a failure with no disruption":          func(s *sample) { s.fail(s.client, Plain, "interrupted") },
		"a failure long after a crash":          func(s *sample) { s.crashAt(s.fail(s.client, Plain, "interrupted").Add(-time.Minute)) },
		"a failure before a crash":              func(s *sample) { s.crashAt(s.fail(s.client, Plain, "interrupted").Add(time.Minute)) },
		"a code that a crash does not cause":    func(s *sample) { s.crashAt(s.fail(s.client, Plain, "internal")) },
		"another kind's scripted failure":       func(s *sample) { s.fail(s.client, Plain, Refused.failsWith) },
		"an unknown outcome with no disruption": func(s *sample) { s.fail(s.client, Outside, unknownOutcome) },
		"an unknown outcome of the model's": func(s *sample) {
			at := s.fail(s.client, Plain, unknownOutcome)
			s.Disruptions = append(s.Disruptions, Disruption{From: at, To: at, MayCause: []string{unknownOutcome}})
		},
		"too many failures, each with a crash": func(s *sample) {
			for range 10 {
				s.crashAt(s.fail(s.client, Plain, "interrupted"))
			}
		},
	},
	Unseen: {
		"a stream with no end":   func(s *sample) { s.client.Events = s.client.Events[:len(s.client.Events)-1] },
		"no answer over REST":    func(s *sample) { delete(s.caller.Answers, s.caller.message(Plain)) },
		"no reply in a chat":     func(s *sample) { s.telegram.hide(s.telegram.shownAt(Plain)) },
		"a part that is absent":  func(s *sample) { s.telegram.hide(s.telegram.shownAt(Long)) },
		"no file in a chat":      func(s *sample) { s.telegram.Platform.Files = nil },
		"no approval request":    func(s *sample) { s.telegram.hide(s.telegram.shownAt(Approved) - 2) },
		"no notice of a failure": func(s *sample) { s.telegram.hide(len(s.telegram.Platform.Shown) - 1) },
	},
	Disordered: {
		"in storage":            func(s *sample) { slices.Reverse(s.client.Acknowledged) },
		"in a stream":           func(s *sample) { s.client.Events = s.client.withdrawn() },
		"in a chat":             func(s *sample) { slices.Reverse(s.discord.Platform.Shown[:2]) },
		"a file above its text": func(s *sample) { s.discord.Platform.Files[0].After-- },
		"among parts":           func(s *sample) { slices.Reverse(s.discord.Platform.Shown[s.discord.shownAt(Long):][:longParts]) },
	},
	Stale: {
		"two calls in one attempt":     func(s *sample) { s.client.withdrawn()[2].Text += Reply(s.client.message(Flaky), 99)[1] },
		"an attempt that is repeated":  func(s *sample) { s.client.withdrawn()[4].Attempt = 1 },
		"text that is not stored":      func(s *sample) { s.client.Events[2].Text = wholeReply(s.client.message(Plain), 99) },
		"a wait outside an attempt":    func(s *sample) { s.client.Events = slices.Insert(s.client.Events, 0, Event{Name: "agent:waiting"}) },
		"an answer that is not stored": func(s *sample) { s.caller.Answers[s.caller.message(Plain)] = Answer{Status: "completed"} },
	},
	Garbled: {
		"a text from nowhere":     func(s *sample) { s.telegram.show("hello") },
		"the middle of a reply":   func(s *sample) { s.telegram.show(Reply(s.telegram.message(Plain), 99)[1]) },
		"a reply with no message": func(s *sample) { s.telegram.show(wholeReply(Plain.Message(999), 1)) },
		"another chat's file":     func(s *sample) { s.telegram.showFile(FileFor(s.discord.message(Export))) },
		"a changed message":       func(s *sample) { s.client.asked(Plain).Content = "hello" },
	},
	SentTwice: {
		"a reply":            func(s *sample) { s.discord.show(s.discord.reply(Plain).Content) },
		"a file":             func(s *sample) { s.discord.showFile(FileFor(s.discord.message(Export))) },
		"a status line":      func(s *sample) { s.discord.show("Running note…") },
		"a failure":          func(s *sample) { s.discord.show(FailureNotice) },
		"a preview":          func(s *sample) { s.discord.show(firstWord(s.discord)) },
		"a notice of a wait": func(s *sample) { s.discord.show(waitNotice + "model") },
	},
	ToolRepeated: {
		"a second call": func(s *sample) { s.ToolCalls = append(s.ToolCalls, s.ToolCalls[0]) },
	},
	TurnRepeated: {
		"a turn that completed": func(s *sample) { s.callModel(ModelCall{Message: s.client.message(Outside)}) },
		"a turn that failed":    func(s *sample) { s.callModel(ModelCall{Message: s.discord.message(Dropped)}) },
	},
	Unwarned: {
		"another code": func(s *sample) { s.crashAt(s.fail(s.client, Outside, "interrupted")) },
		"no error in a stream": func(s *sample) {
			s.client.Events = slices.DeleteFunc(s.client.Events, func(e Event) bool { return e.Name == "error" })
		},
		"a notice that does not say so": func(s *sample) { s.telegram.Platform.Shown[len(s.telegram.Platform.Shown)-1] = FailureNotice },
	},
	ToolSkipped: {
		"no call":               func(s *sample) { s.ToolCalls = s.ToolCalls[1:] },
		"a result that is lost": func(s *sample) { s.callFor(s.client, Approved).ToolResult = "" },
	},
	Unapproved: {
		"no approval":                func(s *sample) { s.Approvals = s.Approvals[1:] },
		"an approval after the call": func(s *sample) { s.Approvals[0].At = s.Approvals[0].At.Add(time.Second) },
		"a call that was denied":     func(s *sample) { s.ToolCalls = append(s.ToolCalls, Act{Message: s.client.message(Denied)}) },
		"a denial that is not told":  func(s *sample) { s.callFor(s.client, Denied).ToolResult = "" },
	},
	Misdelivered: {
		"in a chat":   func(s *sample) { s.telegram.show(s.discord.reply(Plain).Content) },
		"in a stream": func(s *sample) { s.client.withdrawn()[2].Text = firstWord(s.caller) },
		"over REST":   func(s *sample) { s.caller.Answers[s.caller.message(Plain)] = Answer{Text: firstWord(s.client)} },
		"in storage":  func(s *sample) { s.client.reply(Refused).Content = firstWord(s.caller) },
		"in a prompt": func(s *sample) { s.callFor(s.client, Plain).History[0] = s.caller.message(Plain) },
	},
	BudgetBroken: {
		"overspent":         func(s *sample) { s.Budget.Cap-- },
		"not booked":        func(s *sample) { s.Budget.Booked-- },
		"refusing too soon": func(s *sample) { s.Budget.Cap += callTokens },
	},
	Outdated: {
		"an old system prompt": func(s *sample) { s.callFor(s.client, Plain).Revision = 0 },
	},
	Untested: {
		"a disruption": func(s *sample) { s.Disruptions = nil },
		"a surface":    func(s *sample) { s.Conversations = s.Conversations[:3] },
		"a retry": func(s *sample) {
			s.ModelCalls = slices.DeleteFunc(s.ModelCalls, func(call ModelCall) bool { return call.Broken })
		},
		"a provider that is full": func(s *sample) {
			s.ModelCalls = slices.DeleteFunc(s.ModelCalls, func(call ModelCall) bool { return call.Full })
		},
		"a wait": func(s *sample) {
			s.client.Events = slices.DeleteFunc(s.client.Events, func(e Event) bool { return e.Name == "agent:waiting" })
		},
	},
}

func firstWord(c *Conversation) string { return strings.Fields(c.reply(Plain).Content)[0] }

func TestEachFaultIsFound(t *testing.T) {
	for _, want := range faults {
		if len(spoilers[want]) == 0 {
			t.Errorf("nothing tests for %s", want)
		}
		for name, spoil := range spoilers[want] {
			s := newSample()
			spoil(s)
			if report := Check(s.Record); report.Faults[want] == nil {
				t.Errorf("%s: want %s, got %q", name, want, report.Faults)
			}
		}
	}
}

func TestARunInWhichEveryTurnFailsIsNotExcusedByItsCrashes(t *testing.T) {
	s := &sample{client: &Conversation{Surface: Socket}}
	s.Conversations = []*Conversation{s.client}
	for _, kind := range Kinds {
		s.crashAt(s.fail(s.client, kind, "interrupted"))
	}
	report := Check(s.Record)
	if report.Faults[Unexplained] == nil || !slices.Contains(report.Faults[Untested], Plain.proves) {
		t.Errorf("got:\n%s", report)
	}
}

func TestWhatThePromisesAllowIsCounted(t *testing.T) {
	s := newSample()
	s.crashAt(s.fail(s.client, Plain, "interrupted"))
	s.telegram.show(s.telegram.reply(Plain).Content, firstWord(s.telegram), waitNotice+"model", leftOutNotice)
	s.telegram.asked(File).Files = nil
	report := Check(s.Record)
	got := []int{report.Failures["interrupted"], report.DuplicateSends, report.LeftoverPreviews, report.FilesLeftOut}
	if len(report.Faults) > 0 || !slices.Equal(got, []int{1, 1, 2, 1}) {
		t.Errorf("got:\n%s", report)
	}
}

func TestAWordThatIsCutShortInAPromptIsNoOtherMessage(t *testing.T) {
	s := newSample()
	other := s.client.message(Plain)
	s.callFor(s.caller, Plain).History = []string{other + "000", other}
	if report := Check(s.Record); len(report.Faults) > 0 {
		t.Errorf("got %q", report.Faults)
	}
}
