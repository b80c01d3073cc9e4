package tool

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/panics"
)

const (
	maxTools = 1000
	// noLimit is a wait that outlasts every timeout.
	noLimit = 24 * time.Hour
)

// toolList is what is known of a server's tools. It is fetched in the background, by one goroutine at a time.
type toolList struct {
	// known says that a fetch has worked. tools is then the latest one's result, and otherwise err says why it failed.
	known     bool
	tools     []provider.Tool
	err       error
	fetchedAt time.Time
	fetching  bool
	// firstBegan is when the first fetch began. firstEnded is closed when that has worked or failed.
	firstBegan time.Time
	firstEnded chan struct{}
}

// List implements Source. Only a server's first start is awaited. After that, List returns the latest list at once,
// even while the server is away, so that a short outage changes no prompt.
func (s *mcpServer) List(ctx context.Context, _ Caller) ([]provider.Tool, error) {
	return s.listWithin(ctx, s.timing.startWait)
}

// listWithin waits for the first fetch until that is older than wait.
func (s *mcpServer) listWithin(ctx context.Context, wait time.Duration) ([]provider.Tool, error) {
	list := s.refreshIfOld()
	if list.known {
		return list.tools, nil
	}
	if err := awaitUntil(ctx, list.firstEnded, list.firstBegan.Add(wait)); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list.known {
		return s.list.tools, nil
	}
	return nil, s.list.err
}

// refreshIfOld starts a fetch if one is due, and returns the list as it is now.
func (s *mcpServer) refreshIfOld() toolList {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list.firstEnded == nil {
		s.list.firstBegan = time.Now()
		s.list.firstEnded = make(chan struct{})
	}
	if !s.list.fetching && time.Since(s.list.fetchedAt) >= s.timing.listLifetime {
		s.list.fetching = true
		s.conns.Go(s.fetchWithRetries)
	}
	return s.list
}

// fetchWithRetries returns once a fetch has worked, or the server is no longer wanted.
func (s *mcpServer) fetchWithRetries() {
	slow := time.AfterFunc(s.timing.startWait, func() {
		s.logger.Warn("a tool server has not listed its tools yet, and turns do not wait for it", "event", "tool.slow")
	})
	err := s.fetch()
	slow.Stop()
	for failures := 0; err != nil; failures++ {
		s.mu.Lock()
		pause := max(retryDelay(failures), time.Until(s.retryAt))
		s.mu.Unlock()
		if backoff.Sleep(s.ctx, pause) != nil || !s.inUse() {
			return
		}
		err = s.fetch()
		if err == nil {
			s.logger.Info("a tool server is available again", "event", "tool.available")
		}
	}
}

// fetch asks the server for its tools once, and records the outcome.
func (s *mcpServer) fetch() error {
	var tools []provider.Tool
	reached, err := s.withSession(s.ctx, noLimit, func(ctx context.Context, session *mcp.ClientSession) error {
		return panics.Catch(func() (err error) {
			tools, err = s.fetchTools(ctx, session)
			return err
		})
	})
	if err != nil && reached && s.ctx.Err() == nil {
		s.logger.Warn("could not list a server's tools", "event", "tool.unavailable", "error", err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.list.known && s.list.err == nil {
		close(s.list.firstEnded)
	}
	s.list.err = err
	if err == nil {
		s.list.known = true
		s.list.tools = tools
		s.list.fetchedAt = time.Now()
		s.list.fetching = false
	}
	return err
}

func (s *mcpServer) fetchTools(ctx context.Context, session *mcp.ClientSession) (tools []provider.Tool, err error) {
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(tools) == maxTools {
			return nil, errors.New("the server lists more than 1000 tools")
		}
		schema, _ := json.Marshal(t.InputSchema) // it was decoded from JSON
		tools = append(tools, provider.Tool{Name: t.Name, Description: s.redactor.Get().String(t.Description), Schema: schema})
	}
	for name := range s.cfg.Overrides {
		if !slices.ContainsFunc(tools, func(t provider.Tool) bool { return t.Name == name }) {
			s.logger.Warn("overrides names a tool that the server does not have", "event", "tool.override", "tool", name)
		}
	}
	return tools, nil
}
