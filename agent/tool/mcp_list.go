package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/clip"
	"github.com/parley/parley/internal/panics"
)

const (
	// maxTools bounds the tools on offer, and maxListedTools those of the server's whole list.
	maxTools             = 1000
	maxListedTools       = 10 * maxTools
	maxInstructionsBytes = 16 << 10
	// noLimit is a wait that outlasts every timeout.
	noLimit = 24 * time.Hour
)

// serverTools is the outcome of one fetch.
type serverTools struct {
	tools        []provider.Tool
	instructions string
	// mayChange says that the server announces changes to its list.
	mayChange bool
}

// toolList is what is known of a server's tools. It is fetched in the background, by one goroutine at a time.
type toolList struct {
	// known says that a fetch has worked. serverTools is then the latest one's result. err is that of the latest fetch.
	known bool
	serverTools
	err       error
	fetchedAt time.Time
	// fetching lasts until a fetch has worked. fetchBegan is when the first try began.
	fetching   bool
	fetchBegan time.Time
	// ended is closed, and replaced, when a try has worked or failed.
	ended chan struct{}
	// wanted rises with each reason to think that the list has changed. current is what it was when the latest good fetch
	// began, and announced is what it was when the server last said so itself.
	wanted, current, announced int
}

// List implements Source. It waits for a server's first start, and briefly for a list that the server says has changed.
// Otherwise it returns the latest list at once, even while the server is away, so that a short outage changes no prompt.
func (s *mcpServer) List(ctx context.Context, _ Caller) ([]provider.Tool, error) {
	return s.listWithin(ctx, s.timing.startWait)
}

// listWithin waits for the first fetch until that is older than wait.
func (s *mcpServer) listWithin(ctx context.Context, wait time.Duration) ([]provider.Tool, error) {
	list := s.refreshIfOld()
	if !list.known && list.err == nil {
		if err := awaitUntil(ctx, list.ended, list.fetchBegan.Add(wait)); err != nil {
			return nil, err
		}
	}
	list = s.awaitChange(ctx, list.announced)
	if !list.known {
		return nil, list.err
	}
	return list.tools, nil
}

func (s *mcpServer) instructions() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list.instructions
}

// announceChange has the next List fetch the tools again.
func (s *mcpServer) announceChange() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list.wanted++
	s.list.announced = s.list.wanted
}

// refresh fetches a list that may change. Nobody but its caller waits for that.
func (s *mcpServer) refresh(ctx context.Context) {
	s.mu.Lock()
	if !s.list.mayChange {
		s.mu.Unlock()
		return
	}
	s.list.wanted++
	wanted := s.list.wanted
	s.mu.Unlock()
	s.awaitChange(ctx, wanted)
}

// awaitChange returns the list once it has caught up with a change, or else as it is when a fetch has failed or is slow.
func (s *mcpServer) awaitChange(ctx context.Context, change int) toolList {
	for {
		s.mu.Lock()
		list := s.list
		s.mu.Unlock()
		if list.current >= change || list.err != nil {
			return list
		}
		list = s.refreshIfOld()
		if list.fetching && awaitUntil(ctx, list.ended, list.fetchBegan.Add(s.timing.changeWait)) != nil {
			return list
		}
	}
}

// refreshIfOld starts a fetch if one is due, and returns the list as it is now.
func (s *mcpServer) refreshIfOld() toolList {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.list.ended == nil {
		s.list.ended = make(chan struct{})
	}
	old := s.list.current < s.list.wanted || time.Since(s.list.fetchedAt) >= s.timing.listLifetime
	if old && !s.list.fetching {
		s.list.fetching = true
		s.list.fetchBegan = time.Now()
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
	var fetched serverTools
	var covers int
	reached, err := s.withSession(s.ctx, noLimit, func(ctx context.Context, session *mcp.ClientSession) error {
		s.mu.Lock()
		covers = s.list.wanted
		s.mu.Unlock()
		return panics.Catch(func() (err error) {
			fetched, err = s.fetchTools(ctx, session)
			return err
		})
	})
	if err != nil && reached && s.ctx.Err() == nil {
		s.logger.Warn("could not list a server's tools", "event", "tool.unavailable", "error", s.maskTokens(err.Error()))
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.list.ended)
	s.list.ended = make(chan struct{})
	s.list.err = err
	if err == nil {
		s.list.known = true
		s.list.serverTools = fetched
		s.list.current = covers
		s.list.fetchedAt = time.Now()
		s.list.fetching = false
	}
	return err
}

// fetchTools reads every page of the list.
func (s *mcpServer) fetchTools(ctx context.Context, session *mcp.ClientSession) (serverTools, error) {
	mask := func(text string) string { return s.redactor.Get().String(s.maskTokens(text)) }
	fetched := serverTools{
		instructions: clip.Middle(mask(strings.TrimSpace(session.InitializeResult().Instructions)), maxInstructionsBytes),
		mayChange:    announcesChanges(session),
	}
	var names []string
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return serverTools{}, err
		}
		if s.cfg.Offers(t.Name) && !slices.Contains(names, t.Name) {
			schema, _ := t.Meta[schemaKey].(string) // trimList has put it there.
			fetched.tools = append(fetched.tools, provider.Tool{Name: t.Name, Description: mask(t.Description), Schema: json.RawMessage(schema)})
		}
		names = append(names, t.Name)
		if len(names) > maxListedTools {
			return serverTools{}, fmt.Errorf("the server lists more than %d tools", maxListedTools)
		}
	}
	if len(fetched.tools) > maxTools {
		return serverTools{}, fmt.Errorf("the server lists more than %d tools: narrow them with include or exclude", maxTools)
	}
	s.warnOfUnknownNames(names)
	return fetched, nil
}

// warnOfUnknownNames checks the first list only, since a list may be fetched at each step.
func (s *mcpServer) warnOfUnknownNames(names []string) {
	s.mu.Lock()
	first := !s.list.known
	s.mu.Unlock()
	if !first {
		return
	}
	for name := range s.cfg.Overrides {
		if !slices.Contains(names, name) {
			s.logger.Warn("overrides names a tool that the server does not have", "event", "tool.override", "tool", name)
		}
	}
	for _, pattern := range s.cfg.UnmatchedIncludes(names) {
		s.logger.Warn("include names a tool that the server does not have", "event", "tool.include", "tool", pattern)
	}
}
