// Package knowledge lets agents search and read the folders of the [[knowledge]] entries.
//
// Guarantees:
//   - A caller learns nothing of an entry that their agent lacks, or that an access rule keeps from them.
//   - A model's path is only ever compared with those in an index, and never reaches the file system.
//   - Configured secrets are masked, and no document's text or name can pass for a label.
//   - With no entry, nothing is opened or created.
package knowledge

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/builtin"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/document"
	"github.com/parley/parley/internal/folderindex"
	"github.com/parley/parley/internal/redact"
)

// reloadInterval is how soon the folder of a new entry is read, if no call asks for it sooner.
const reloadInterval = 5 * time.Second

// Service has this node's index of each entry. It is safe for concurrent use.
type Service struct {
	cfg       config.Config
	documents *document.Reader
	redactor  *redact.Current
	logger    *slog.Logger
	// started is closed once Run has set ctx.
	started chan struct{}

	mu      sync.Mutex
	ctx     context.Context
	sources []folderindex.Source
	running map[string]runningIndex
}

type runningIndex struct {
	*folderindex.Index
	// stop returns once the index is closed.
	stop func()
}

// New returns a Service, whose tools work while Run runs. It shares documents with people's uploads.
func New(cfg config.Config, documents *document.Reader, logger *slog.Logger) *Service {
	return &Service{
		cfg: cfg, documents: documents, redactor: redact.Following(cfg.Secrets), logger: logger,
		started: make(chan struct{}), running: map[string]runningIndex{},
	}
}

// Run keeps an index of each entry until ctx ends. Call it once.
func (s *Service) Run(ctx context.Context) {
	s.ctx = ctx
	close(s.started)
	ticker := time.NewTicker(reloadInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		s.indexes(nil)
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, index := range s.running {
		index.stop()
	}
}

// indexes returns those with these names, as the configuration is now.
func (s *Service) indexes(names []string) (indexes []*folderindex.Index) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sources := []folderindex.Source{}
	for _, entry := range s.cfg.Knowledge() {
		sources = append(sources, folderindex.Source{Name: entry.Name, Dir: entry.Dir, DataDir: s.cfg.Storage().Dir, Withheld: entry.Withheld(s.cfg)})
	}
	if !reflect.DeepEqual(sources, s.sources) && s.ctx.Err() == nil {
		s.replace(sources)
	}
	for _, name := range names {
		if index, has := s.running[name]; has {
			indexes = append(indexes, index.Index)
		}
	}
	return indexes
}

func (s *Service) replace(sources []folderindex.Source) {
	s.sources = sources
	for name, index := range s.running {
		if !slices.ContainsFunc(sources, func(source folderindex.Source) bool { return reflect.DeepEqual(source, index.Source) }) {
			index.stop()
			delete(s.running, name)
		}
	}
	if err := folderindex.Prune(s.cfg.Storage().Dir, sources); err != nil {
		s.logger.Warn("could not delete the index of a former knowledge folder", "event", "knowledge.failed", "error", err)
	}
	for _, source := range sources {
		if _, has := s.running[source.Name]; !has {
			s.running[source.Name] = s.start(source)
		}
	}
}

func (s *Service) start(source folderindex.Source) runningIndex {
	index := folderindex.New(source, s.documents, s.mask, s.logger)
	ctx, cancel := context.WithCancel(s.ctx)
	var running sync.WaitGroup
	running.Go(func() { index.Run(ctx) })
	return runningIndex{index, func() {
		cancel()
		running.Wait()
	}}
}

func (s *Service) mask(text string) string { return s.redactor.Get().Wrapped(text) }

// allowed names the entries of the caller's agent that the access rules let the caller consult.
func (s *Service) allowed(caller builtin.Caller) []string {
	rules := s.cfg.AccessRules()
	return slices.DeleteFunc(slices.Clone(caller.Agent.Knowledge), func(name string) bool {
		for _, who := range caller.Subjects {
			if err := auth.Decide(rules, who, config.ActionConsult, auth.Resource{Agent: caller.Agent.ID, Knowledge: name}); err != nil {
				s.logger.Debug("a knowledge folder is withheld", "event", "knowledge.withheld", "knowledge", name, "reason", auth.Reason(err))
				return true
			}
		}
		return false
	})
}

func (s *Service) indexesFor(ctx context.Context, caller builtin.Caller) ([]*folderindex.Index, error) {
	select {
	case <-s.started:
		return s.indexes(s.allowed(caller)), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
