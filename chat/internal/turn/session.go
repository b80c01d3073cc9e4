package turn

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
)

// session is an outside agent's part in the conversation, as one run knows it.
type session struct {
	store *store.Store
	turn  store.Turn
	kind  config.AgentKind
	// oneOff is for a turn that brings its own history, and so shares a session with no other.
	oneOff bool

	record store.AgentSession
	// changed says that the record has yet to be stored.
	changed bool
	// dispatched says that the agent may be working on the turn. seenBefore is record.Seen as it was before that.
	dispatched bool
	seenBefore int64
}

// load starts afresh after a /new, and when the agent has become one of another kind.
func (s *session) load(ctx context.Context) (err error) {
	from := s.turn.ContextFrom
	if s.oneOff {
		from = s.turn.Seq
	}
	s.record, err = s.store.AgentSession(ctx, s.turn, s.oneOff)
	if s.record.From != from || s.record.Kind != string(s.kind) {
		s.record = store.AgentSession{OneOff: s.oneOff, Kind: string(s.kind), From: from, Seen: from - 1}
	}
	return err
}

// id is the same for each turn of the session, on any node.
func (s *session) id() string {
	return derivedID(fmt.Sprintf("%s %s %d %t", s.turn.ConversationID, s.turn.AgentID, s.record.From, s.oneOff))
}

func derivedID(name string) string { return uuid.NewSHA1(uuid.NameSpaceOID, []byte(name)).String() }

func (s *session) state() json.RawMessage {
	if s.record.State == "" {
		return nil
	}
	return json.RawMessage(s.record.State)
}

// attachTo returns the turn with the record to store. The session may be nil.
func (s *session) attachTo(turn store.Turn) store.Turn {
	if s != nil && s.changed {
		turn.Session = new(s.record)
	}
	return turn
}

// committed notes that a step has been stored. The session may be nil.
func (s *session) committed(step *agent.Step) {
	if s != nil {
		s.changed = false
		s.dispatched = s.dispatched && step.Held
	}
}

func (s *session) Keep(state json.RawMessage) {
	s.changed = s.changed || s.record.State != string(state)
	s.record.State = string(state)
}

func (s *session) Save(ctx context.Context) error {
	if err := s.store.SaveAgentSession(ctx, s.attachTo(s.turn), s.dispatched); err != nil {
		return err
	}
	s.changed = false
	return nil
}

func (s *session) Dispatch(ctx context.Context) error {
	sent := s.record
	sent.Seen = s.turn.Seq
	turn := s.turn
	turn.Session = &sent
	// An ACP agent keeps its session in a process, or on a disk, of this node.
	stayHere := s.kind == config.AgentACP && s.store.Shared() && !s.oneOff
	if err := s.store.DispatchTurn(ctx, turn, stayHere); err != nil {
		return err
	}
	if !s.dispatched {
		s.seenBefore = s.record.Seen
	}
	s.record, s.changed, s.dispatched = sent, false, true
	return nil
}

func (s *session) Undispatch(ctx context.Context) error {
	s.record.Seen, s.changed, s.dispatched = s.seenBefore, true, false
	return s.Save(ctx)
}
