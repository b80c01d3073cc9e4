package acp

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/parley/parley/internal/outside"
)

// agentInfo is the answer to initialize.
type agentInfo struct {
	ProtocolVersion   int
	AgentInfo         struct{ Name, Version string }
	AgentCapabilities struct {
		LoadSession         bool
		PromptCapabilities  promptCapabilities
		SessionCapabilities struct{ Resume *struct{} }
	}
}

// waysToRestore puts session/resume first, since it does not replay the history.
func (a agentInfo) waysToRestore() (methods []string) {
	if a.AgentCapabilities.SessionCapabilities.Resume != nil {
		methods = append(methods, sdk.AgentMethodSessionResume)
	}
	if a.AgentCapabilities.LoadSession {
		methods = append(methods, sdk.AgentMethodSessionLoad)
	}
	return methods
}

// session is a process, and the one session that it holds.
type session struct {
	conn    *connection
	dir     string
	timing  timing
	catalog *catalog

	// These belong to the turn that has the slot.
	agent agentInfo
	// part is the Turn.SessionID that the session serves.
	part string
	// state is the session's own, and stored is what the gateway has. They differ until a new session's first prompt.
	state, stored state
	// settled is closed once the last prompt is over, which for a cancelled one may be after its turn.
	settled chan struct{}
	opened  time.Time

	// listed is closed once the agent has listed its commands.
	listed     chan struct{}
	markListed func()

	mu         sync.Mutex
	id         string
	models     models
	lastUpdate time.Time
	// reply is nil outside a prompt.
	reply *reply
}

func (c *client) startSession() (*session, error) {
	dir, err := filepath.Abs(c.options.Dir)
	if err != nil {
		return nil, startError(err)
	}
	s := &session{dir: dir, timing: c.timing, catalog: &c.catalog, settled: make(chan struct{}), listed: make(chan struct{})}
	close(s.settled)
	s.markListed = sync.OnceFunc(func() { close(s.listed) })
	s.conn, err = connect(c.options, c.places, s)
	return s, err
}

// holds reports whether the process can go on with a conversation whose stored state is that.
func (s *session) holds(ctx context.Context, part string, stored state) bool {
	if s.part != part || s.stored != stored {
		return false
	}
	select {
	case <-s.settled:
	case <-ctx.Done():
		// The turn will send nothing, and the process may yet serve the next.
	}
	return !s.conn.isEnding()
}

// request waits for the answer to anything but a prompt. If none comes, the process is ended, since its state is unknown.
func (s *session) request(ctx context.Context, method string, params any, then func(json.RawMessage)) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	call := s.conn.begin(method, params, then)
	select {
	case <-call.done:
		return call.err
	case <-ctx.Done():
		s.conn.end()
		return context.Cause(ctx)
	case <-time.After(s.timing.request):
		cause := outside.Errorf(outside.Refused, "it did not answer %s within %v", method, s.timing.request)
		s.conn.kill(cause)
		return cause
	}
}

// initialize offers no capability.
func (s *session) initialize(ctx context.Context) error {
	params := sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber, ClientInfo: &sdk.Implementation{Name: "parley", Version: version()}}
	var agent agentInfo
	if err := s.request(ctx, sdk.AgentMethodInitialize, params, func(result json.RawMessage) { agent = decode[agentInfo](result) }); err != nil {
		return unsentError(sdk.AgentMethodInitialize, err)
	}
	if agent.ProtocolVersion != sdk.ProtocolVersionNumber {
		return outside.Errorf(outside.Refused, "it speaks version %d of ACP, and the gateway speaks version %d", agent.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	s.agent = agent
	return nil
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "unknown"
}

// open restores the stored session if the agent can, and otherwise creates one.
func (s *session) open(ctx context.Context, part string, stored state) error {
	if stored.Session == "" {
		return s.create(ctx, part, stored)
	}
	for _, method := range s.agent.waysToRestore() {
		s.conn.private.Store(true)
		s.setID(stored.Session)
		params := sdk.LoadSessionRequest{SessionId: sdk.SessionId(stored.Session), Cwd: s.dir, McpServers: []sdk.McpServer{}}
		err := s.request(ctx, method, params, s.noteModels)
		if err == nil {
			s.begin(part, stored, stored)
			return nil
		}
		refusal, answered := errors.AsType[*sdk.RequestError](err)
		if !answered || needsSignIn(err) {
			return unsentError(method, err)
		}
		s.conn.logger.Warn("an agent could not restore a session", "event", "agent.session", "method", method, "code", refusal.Code)
	}
	return s.create(ctx, part, stored)
}

func (s *session) create(ctx context.Context, part string, stored state) error {
	s.setID("")
	fresh := state{Behind: true, Lost: stored.Session != ""}
	err := s.request(ctx, sdk.AgentMethodSessionNew, sdk.NewSessionRequest{Cwd: s.dir, McpServers: []sdk.McpServer{}}, func(result json.RawMessage) {
		fresh.Session = decode[struct{ SessionID string }](result).SessionID
		s.setID(fresh.Session)
		s.noteModels(result)
		fresh.DefaultModel = s.currentModels().current
	})
	if err != nil {
		return unsentError(sdk.AgentMethodSessionNew, err)
	}
	if fresh.Session == "" {
		return outside.Errorf(outside.Refused, "its answer to %s named no session", sdk.AgentMethodSessionNew)
	}
	s.begin(part, fresh, stored)
	return nil
}

func (s *session) begin(part string, own, stored state) {
	s.part = part
	s.state = own
	s.stored = stored
	s.opened = time.Now()
}

func (s *session) setID(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.id = id
}

func (s *session) setReply(r *reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reply = r
}
