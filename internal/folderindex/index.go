// Package folderindex keeps a folder's documents searchable by passage. The index is a SQLite file of its own, and only a cache.
//
// Guarantees:
//   - A passage is returned only if its file is unchanged at that moment.
//   - An index that is missing, damaged or of another version is built again.
//   - A search says when some files are not in the index yet.
//   - A search ranks a bounded number of passages, however many there are.
package folderindex

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/document"
)

// patience is the longest that a caller waits for the index to catch up with the folder.
const patience = 2 * time.Second

// ErrUnavailable says that the folder or its index cannot be read now. The log has the cause.
var ErrUnavailable = errors.New("the folder cannot be read now")

// Source is a folder to index.
type Source struct {
	// Name tells it from the others in DataDir.
	Name, Dir, DataDir string
	// Withheld are files and folders that must not be served, should Dir hold them.
	Withheld []string
}

func cacheIn(dataDir string) string { return filepath.Join(dataDir, "cache", "knowledge") }

// file is not named after the source, since some file systems take no notice of letter case.
func (s Source) file() string {
	hash := sha256.Sum256([]byte(s.Name))
	return filepath.Join(cacheIn(s.DataDir), hex.EncodeToString(hash[:8])+".db")
}

// Prune deletes the indexes in a data folder, but for those of these sources. The others must not be running.
func Prune(dataDir string, kept []Source) (err error) {
	entries, _ := os.ReadDir(cacheIn(dataDir)) // With no such folder, there is nothing to delete.
	for _, entry := range entries {
		file := filepath.Join(cacheIn(dataDir), entry.Name())
		if !slices.ContainsFunc(kept, func(s Source) bool { return strings.HasPrefix(file, s.file()) }) {
			err = errors.Join(err, os.Remove(file))
		}
	}
	return err
}

// Index is one folder's index. It is safe for concurrent use, and answers only while Run runs.
type Index struct {
	Source
	documents *document.Reader
	mask      func(string) string
	logger    *slog.Logger
	// woken asks for a listing now, and damaged for a new index.
	woken, damaged chan struct{}

	mu    sync.Mutex
	state state
	// caughtUp is closed, and replaced, each time that the index has caught up or failed to.
	caughtUp chan struct{}
	// behindSince is when it began to catch up. It is zero while nothing is known to be missing.
	behindSince time.Time
}

// state is never changed once it is published.
type state struct {
	// db is nil until the folder has been listed, and after a failure.
	db      *sql.DB
	records map[string]record
	// pending counts the files that wait to be read.
	pending int
	failed  bool
}

// New opens nothing yet. mask takes secrets out of a text before it is stored.
func New(source Source, documents *document.Reader, mask func(string) string, logger *slog.Logger) *Index {
	return &Index{
		Source: source, documents: documents, mask: mask, logger: logger.With("knowledge", source.Name),
		woken: make(chan struct{}, 1), damaged: make(chan struct{}, 1), caughtUp: make(chan struct{}), behindSince: time.Now(),
	}
}

func (x *Index) publish(s state) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.state = s
	if s.failed || (s.db != nil && s.pending == 0) {
		x.behindSince = time.Time{}
		close(x.caughtUp)
		x.caughtUp = make(chan struct{})
	} else if x.behindSince.IsZero() {
		x.behindSince = time.Now()
	}
}

// current waits for an index that has only just fallen behind. Nobody waits for one that has much to read.
func (x *Index) current(ctx context.Context) state {
	x.mu.Lock()
	s, caughtUp, wait := x.state, x.caughtUp, time.Until(x.behindSince.Add(patience))
	x.mu.Unlock()
	if wait <= 0 {
		return s
	}
	select {
	case <-caughtUp:
	case <-ctx.Done():
	case <-time.After(wait):
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.state
}

// fellBehind has the folder listed now.
func (x *Index) fellBehind() {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.behindSince.IsZero() {
		x.behindSince = time.Now()
	}
	select {
	case x.woken <- struct{}{}:
	default:
	}
}

// unavailable takes a reader's failure, and has the index rebuilt if that would help.
func (x *Index) unavailable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	x.logger.Warn("could not read the index of a knowledge folder", "event", "knowledge.failed", "error", err)
	if needsRebuild(err) {
		select {
		case x.damaged <- struct{}{}:
		default:
		}
	}
	return ErrUnavailable
}
