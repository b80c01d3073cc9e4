package turn

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/uuid"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/chat/internal/text"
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
	sending store.Sending
	// firstJoined is the first turn whose message goes with this one.
	firstJoined int64
	// beforeDispatch is what Undispatch goes back to.
	beforeDispatch struct {
		seen    int64
		sending store.Sending
	}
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
		s.sending.Dispatched = s.sending.Dispatched && step.Held
	}
}

func (s *session) Keep(state json.RawMessage) {
	storable := text.Storable(string(state))
	s.changed = s.changed || s.record.State != storable
	s.record.State = storable
}

func (s *session) Save(ctx context.Context) error {
	if err := s.store.SaveAgentSession(ctx, s.attachTo(s.turn), s.sending); err != nil {
		return err
	}
	s.changed = false
	return nil
}

func (s *session) Dispatch(ctx context.Context, state json.RawMessage) error {
	sent := s.record
	sent.Seen = s.turn.Seq
	if state != nil {
		sent.State = text.Storable(string(state))
	}
	turn := s.turn
	turn.Session = &sent
	// An ACP agent keeps its session in a process, or on a disk, of this node.
	stayHere := s.kind == config.AgentACP && s.store.Shared() && !s.oneOff
	if err := s.store.DispatchTurn(ctx, turn, s.firstJoined, stayHere); err != nil {
		return err
	}
	if !s.sending.Dispatched {
		s.beforeDispatch.seen, s.beforeDispatch.sending = s.record.Seen, s.sending
	}
	s.record, s.changed = sent, false
	s.sending = store.Sending{SentFrom: s.firstJoined, Dispatched: true}
	return nil
}

func (s *session) Undispatch(ctx context.Context) error {
	s.record.Seen, s.sending = s.beforeDispatch.seen, s.beforeDispatch.sending
	s.changed = true
	return s.Save(ctx)
}
