package crashcheck

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	callTokens = 400
	longParts  = 2
)

var began = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

// sample is a record under test. Each of its conversations has one message of each kind.
type sample struct {
	Record
	client, caller, discord, telegram *Conversation
	sent                              int64
}

// newSample returns the record of a run that kept every promise. Its nth turn begins n minutes into the run.
func newSample() *sample {
	s := &sample{
		client:   &Conversation{Name: "client", Surface: Socket},
		caller:   &Conversation{Name: "caller", Surface: REST, Answers: map[string]Answer{}},
		discord:  &Conversation{Name: "discord", Surface: Discord, Platform: &Platform{HasKeys: true}},
		telegram: &Conversation{Name: "telegram", Surface: Telegram, Platform: &Platform{}},
	}
	s.Conversations = []*Conversation{s.client, s.caller, s.discord, s.telegram}
	s.Reminders = soundReminders()
	s.Planned = []string{"reload"}
	s.Disruptions = []Disruption{{Name: "reload", From: began, To: began, Revision: 1}}
	for _, c := range s.Conversations {
		for _, kind := range Kinds {
			if kind.proves != "" {
				s.complete(c, kind)
			}
			if kind.failsWith != "" {
				s.fail(c, kind, kind.failsWith)
			}
		}
	}
	s.cutOff(s.client)
	spent := len(s.Conversations) * callTokens
	s.Budget = &Budget{Cap: spent, Booked: spent}
	return s
}

// ask adds a message, and returns it as it is stored.
func (s *sample) ask(c *Conversation, kind *Kind) Message {
	s.sent++
	asked := Message{Role: "user", Content: kind.Message(s.sent), TurnID: fmt.Sprint("t", s.sent), CreatedAt: began.Add(time.Duration(s.sent) * time.Minute)}
	if kind == File || kind == Document {
		asked.Files = []string{FileFor(asked.Content)}
	}
	c.Acknowledged = append(c.Acknowledged, asked.Content)
	c.Stored = append(c.Stored, asked)
	return asked
}

func (s *sample) callModel(call ModelCall) int {
	call.Number = len(s.ModelCalls) + 1
	call.Revision = 1
	call.History = []string{call.Message}
	s.ModelCalls = append(s.ModelCalls, call)
	return call.Number
}

// complete adds a turn with all that its kind must have.
func (s *sample) complete(c *Conversation, kind *Kind) {
	asked := s.ask(c, kind)
	message := asked.Content
	call := ModelCall{Message: message, Tokens: callTokens}
	attempt := 1
	switch kind {
	case Plain:
		s.callModel(ModelCall{Message: message, Full: true})
	case File, Document:
		call.Attached = textFor(message)
	case Flaky:
		broken := s.callModel(ModelCall{Message: message, Broken: true})
		c.stream(asked.TurnID, attempt, Reply(message, broken)[0], "retrying")
		attempt++
	case Denied:
		call.ToolResult = deniedResult
		c.show(requestNotice+" deploy with "+message, "Denied the call of deploy.")
	case Approved:
		s.Approvals = append(s.Approvals, Act{message, asked.CreatedAt})
		c.show(requestNotice+" deploy with "+message, "Approved the call of deploy.")
		fallthrough
	case Tool, Export:
		s.ToolCalls = append(s.ToolCalls, Act{message, asked.CreatedAt})
		call.ToolResult = ToolResultFor(message)
	}
	words := Reply(message, s.callModel(call))
	for part := range slices.Chunk(words, longReply/longParts) {
		c.show(strings.TrimSpace(strings.Join(part, "")))
	}
	answer := Answer{Status: "completed", Text: strings.Join(words, "")}
	if kind == Export {
		answer.Files = 1
		c.showFile(FileFor(message))
	}
	c.end(asked, attempt, answer)
}

// fail adds a turn that fails, and returns when it began.
func (s *sample) fail(c *Conversation, kind *Kind, code string) time.Time {
	asked := s.ask(c, kind)
	if kind.IsOutside {
		s.callModel(ModelCall{Message: asked.Content, Broken: kind == Dropped})
	}
	c.show(FailureNotice + ": " + strings.Replace(code, unknownOutcome, unknownNotice, 1) + ".")
	c.end(asked, 1, Answer{Status: "failed", Code: code})
	return asked.CreatedAt
}

// cutOff adds a turn whose node crashes while the outside agent answers it.
func (s *sample) cutOff(c *Conversation) {
	at := s.fail(c, Outside, unknownOutcome)
	s.Disruptions = append(s.Disruptions, Disruption{Name: "crash", From: at, To: at, MayCause: []string{unknownOutcome}})
}

func (c *Conversation) end(asked Message, attempt int, answer Answer) {
	reply := Message{Role: "assistant", Content: answer.Text, Status: answer.Status, TurnID: asked.TurnID, CreatedAt: asked.CreatedAt.Add(time.Second)}
	reply.Error.Code = answer.Code
	reply.Files = slices.Repeat([]string{FileFor(asked.Content)}, answer.Files)
	c.Stored = append(c.Stored, reply)
	c.stream(asked.TurnID, attempt, answer.Text, answer.Status)
	if c.Surface == Socket && answer.Files > 0 {
		c.Events = slices.Insert(c.Events, len(c.Events)-1, Event{Name: "agent:file"})
	}
	if c.Surface == Socket && answer.Code != "" {
		c.Events = slices.Insert(c.Events, len(c.Events)-1, Event{Name: "error", TurnID: asked.TurnID, Code: answer.Code})
	}
	if c.Surface == REST {
		c.Answers[asked.Content] = answer
	}
}

func (c *Conversation) stream(turn string, attempt int, text, status string) {
	if c.Surface == Socket {
		c.Events = append(c.Events,
			Event{Name: "agent:start", TurnID: turn, Attempt: attempt}, Event{Name: "agent:waiting", Reason: "model"},
			Event{Name: "agent:text", Text: text}, Event{Name: "agent:end", TurnID: turn, Status: status})
	}
}

func (c *Conversation) show(texts ...string) {
	if c.Platform != nil {
		c.Platform.Shown = append(c.Platform.Shown, texts...)
	}
}

func (c *Conversation) showFile(content string) {
	if c.Platform != nil {
		c.Platform.Files = append(c.Platform.Files, ShownFile{content, len(c.Platform.Shown)})
	}
}

// The methods below find the conversation's first message of a kind, and what belongs to it.

func (c *Conversation) message(kind *Kind) string { return c.asked(kind).Content }

func (c *Conversation) asked(kind *Kind) *Message { return &c.Stored[c.placeOf(kind)] }

func (c *Conversation) reply(kind *Kind) *Message { return &c.Stored[c.placeOf(kind)+1] }

func (c *Conversation) placeOf(kind *Kind) int {
	return slices.IndexFunc(c.Stored, func(m Message) bool { return KindOf(m.Content) == kind })
}

// shownAt returns the place of the reply's first part.
func (c *Conversation) shownAt(kind *Kind) int {
	return slices.IndexFunc(c.Platform.Shown, func(text string) bool { return strings.HasPrefix(c.reply(kind).Content, text) })
}

func (c *Conversation) hide(at int) { c.Platform.Shown = slices.Delete(c.Platform.Shown, at, at+1) }

// withdrawn returns the events of the attempt that was begun again, and all that follow.
func (c *Conversation) withdrawn() []Event {
	return c.Events[slices.IndexFunc(c.Events, func(e Event) bool { return e.TurnID == c.asked(Flaky).TurnID }):]
}

// callFor returns the model call that gave the reply.
func (s *sample) callFor(c *Conversation, kind *Kind) *ModelCall {
	_, number, _ := sourceOf(c.reply(kind).Content)
	return &s.ModelCalls[number-1]
}

// crashAt adds a disruption that may fail turns as interrupted.
func (s *sample) crashAt(at time.Time) {
	s.Disruptions = append(s.Disruptions, Disruption{Name: "crash", From: at, To: at, MayCause: []string{"interrupted"}})
}
