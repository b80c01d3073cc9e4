package folderindex

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/parley/parley/internal/folder"
	"github.com/parley/parley/internal/panics"
	"github.com/parley/parley/internal/passage"
)

const (
	// The pause between listings is idleFactor times as long as a listing, within these bounds. So following takes 1% of a core.
	shortestPause, longestPause = 2 * time.Second, time.Minute
	idleFactor                  = 100
	// retryAfter is for a failure that may pass while the files stay as they are.
	retryAfter = 30 * time.Second
	// A commit has about so many files or so much text.
	batchFiles, batchBytes = 500, 2 << 20
)

var (
	errRemoved = errors.New("the index was deleted")
	errDamaged = errors.New("a search found the index damaged")
)

// Run keeps the index in step with the folder until ctx ends.
func (x *Index) Run(ctx context.Context) {
	for pause := time.Duration(0); ; pause = retryAfter {
		began := time.Now()
		err := panics.Catch(func() error { return x.follow(ctx) })
		if ctx.Err() != nil {
			x.publish(state{failed: true})
			return
		}
		if needsRebuild(err) {
			x.logger.Warn("building the index of a knowledge folder again", "event", "knowledge.rebuild", "reason", err)
			err = removeDatabase(x.file())
		}
		if err != nil {
			x.logger.Error("could not index a knowledge folder", "event", "knowledge.failed", "error", err)
			pause = retryAfter
		}
		x.publish(state{failed: err != nil})
		select {
		case <-ctx.Done():
		case <-time.After(pause - time.Since(began)):
		}
		select {
		case <-x.damaged: // It was the old index's.
		default:
		}
	}
}

// follower is the one writer of an open index.
type follower struct {
	*Index
	db      *sql.DB
	records map[string]record
	// retryAt has the files whose failure may pass.
	retryAt map[string]time.Time
	// read counts the files that were read since the last report, and leftOut is what that report said.
	read, leftOut int
	missing       bool
}

func (x *Index) follow(ctx context.Context) error {
	db, records, err := openDatabase(ctx, x.file())
	if err != nil {
		return err
	}
	defer db.Close()
	f := follower{Index: x, db: db, records: records, retryAt: map[string]time.Time{}, leftOut: -1}
	for {
		if _, err := os.Stat(x.file()); err != nil {
			return errRemoved
		}
		pause, err := f.catchUp(ctx)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-x.damaged:
			return errDamaged
		case <-x.woken:
		case <-time.After(pause):
		}
	}
}

// catchUp lists the folder and reads what has changed. It returns how long the next listing can wait.
func (f *follower) catchUp(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	dir, err := folder.Open(f.Dir)
	if err != nil {
		return f.lost(ctx, err)
	}
	defer dir.Close()
	listing, err := dir.List(ctx, f.Withheld)
	if err != nil {
		return f.lost(ctx, err)
	}
	f.missing = false
	pause := min(max(shortestPause, idleFactor*time.Since(began)), longestPause)
	changed, gone := f.compare(listing.Files)
	if err := f.commit(ctx, gone, len(changed)); err != nil {
		return 0, err
	}
	// A long backlog does not hold up the next listing.
	left, err := f.readUntil(ctx, time.Now().Add(pause), dir, changed)
	if left > 0 || err != nil {
		return 0, err
	}
	f.report(listing)
	return pause, nil
}

// lost keeps the index, since a folder that is mounted again need not be read again.
func (f *follower) lost(ctx context.Context, err error) (time.Duration, error) {
	if !f.missing && ctx.Err() == nil {
		f.logger.Warn("cannot read a knowledge folder", "event", "knowledge.missing", "error", err)
	}
	f.missing = true
	f.publish(state{failed: true})
	return shortestPause, ctx.Err()
}

// compare puts the quick files first, so that they do not wait for slow ones.
func (f *follower) compare(files []folder.File) (changed []folder.File, gone []update) {
	listed := make(map[string]bool, len(files))
	var slow []folder.File
	for _, file := range files {
		listed[file.Path] = true
		known := f.records[file.Path]
		switch {
		case known.stamp == file.Stamp && (known.digest != "" || time.Now().Before(f.retryAt[file.Path])):
		case file.IsQuick():
			changed = append(changed, file)
		default:
			slow = append(slow, file)
		}
	}
	for path := range f.records {
		if !listed[path] {
			gone = append(gone, update{path: path})
		}
	}
	maps.DeleteFunc(f.retryAt, func(path string, _ time.Time) bool { return !listed[path] })
	return slices.Concat(changed, slow), gone
}

// readUntil returns how many of the files it had no time for.
func (f *follower) readUntil(ctx context.Context, deadline time.Time, dir *folder.Folder, files []folder.File) (left int, err error) {
	var batch []update
	bytes := 0
	for i, file := range files {
		u, err := f.readFile(ctx, dir, file)
		if err == nil {
			batch = append(batch, u)
			bytes += u.record.bytes
		} else if !errors.Is(err, folder.ErrChanged) {
			return 0, err
		}
		left = len(files) - i - 1
		late := time.Now().After(deadline)
		if late || left == 0 || !files[i+1].IsQuick() || len(batch) >= batchFiles || bytes >= batchBytes {
			if err := f.commit(ctx, batch, left); err != nil || late {
				return left, err
			}
			batch, bytes = nil, 0
		}
	}
	return 0, nil
}

func (f *follower) readFile(ctx context.Context, dir *folder.Folder, file folder.File) (update, error) {
	known := f.records[file.Path]
	content, err := dir.Read(ctx, f.documents, file, known.digest)
	if err != nil {
		return update{}, err
	}
	switch content.Digest {
	case "":
		f.retryAt[file.Path] = time.Now().Add(retryAfter)
	case known.digest:
		known.stamp = file.Stamp
		return update{path: file.Path, record: &known, sameText: true}, nil
	}
	if content.Digest != "" || known.stamp != file.Stamp {
		f.read++
	}
	text := f.mask(content.Text)
	passages := passage.Split(text, content.Format)
	r := record{stamp: file.Stamp, digest: content.Digest, problem: content.Problem, bytes: len(text), passages: len(passages)}
	return update{path: file.Path, record: &r, passages: passages}, nil
}

// commit stores updates, and tells the readers of them and of the files that are still pending.
func (f *follower) commit(ctx context.Context, updates []update, pending int) error {
	for batch := range slices.Chunk(updates, batchFiles) {
		if err := write(ctx, f.db, batch); err != nil {
			return err
		}
	}
	if len(updates) > 0 {
		f.records = maps.Clone(f.records) // Readers hold the old map.
	}
	for _, u := range updates {
		if u.record == nil {
			delete(f.records, u.path)
		} else {
			f.records[u.path] = *u.record
		}
	}
	f.publish(state{db: f.db, records: f.records, pending: pending})
	return nil
}

// report logs the first time that the index has caught up, and each change after that.
func (f *follower) report(listing folder.Listing) {
	indexed, leftOut := 0, len(listing.LeftOut)
	for _, r := range f.records {
		if r.passages > 0 {
			indexed++
		} else {
			leftOut++
		}
	}
	if f.read > 0 || leftOut != f.leftOut {
		f.logger.Info("indexed a knowledge folder; parley doctor names any files that were left out",
			"event", "knowledge.indexed", "files", indexed, "read", f.read, "left_out", leftOut)
	}
	f.read, f.leftOut = 0, leftOut
}
