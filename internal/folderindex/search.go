package folderindex

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/parley/parley/internal/folder"
	"github.com/parley/parley/internal/passage"
	"github.com/parley/parley/internal/words"
)

// Hit is a passage that a search found.
type Hit struct {
	// Source is the Name of its folder, and Path its file there.
	Source, Path string
	// Passage has no Heading.
	passage.Passage
	// terms are those of the query that it has.
	terms []string
}

// Results are what a search of several folders found, best first.
type Results struct {
	Hits []Hit
	// Incomplete names the sources with files that are yet to be read, and Unavailable those that could not be searched.
	Incomplete, Unavailable []string
}

// found is what one index has for a query.
type found struct {
	hits     []Hit
	terms    []term
	passages int
	// stale says that a hit was left out, because its file has changed.
	stale, incomplete bool
}

// Search returns up to limit passages that have any word of the query. Its only error is that of ctx.
func Search(ctx context.Context, indexes []*Index, query string, limit int) (results Results, err error) {
	terms := words.Query(query)
	var all []found
	for _, x := range indexes {
		f, err := x.search(ctx, terms, limit)
		if err == nil && f.stale {
			x.fellBehind()
			f, err = x.search(ctx, terms, limit)
		}
		switch {
		case errors.Is(err, ErrUnavailable):
			results.Unavailable = append(results.Unavailable, x.Name)
		case err != nil:
			return Results{}, err
		case f.stale || f.incomplete:
			results.Incomplete = append(results.Incomplete, x.Name)
		}
		all = append(all, f)
	}
	results.Hits = merge(all, limit)
	return results, nil
}

func (x *Index) search(ctx context.Context, terms []string, limit int) (f found, err error) {
	s := x.current(ctx)
	if s.failed {
		return found{}, ErrUnavailable
	}
	if s.db == nil {
		return found{incomplete: true}, nil
	}
	f.incomplete = s.pending > 0
	for _, r := range s.records {
		f.passages += r.passages
	}
	err = x.inSnapshot(ctx, s.db, func(tx *sql.Tx, dir *folder.Folder) error {
		if f.terms, err = countTerms(ctx, tx, terms); err != nil {
			return err
		}
		ids, err := rank(ctx, tx, f.terms, f.passages, limit)
		if err != nil {
			return err
		}
		for _, id := range ids {
			hit, stamp, err := loadHit(ctx, tx, id, terms)
			if err != nil {
				return err
			}
			hit.Source = x.Name
			if dir.Unchanged(hit.Path, stamp) {
				f.hits = append(f.hits, hit)
			} else {
				f.stale = true
			}
		}
		return nil
	})
	if err != nil {
		return found{}, err
	}
	return f, nil
}

// inSnapshot lets read see one state of the index, so that a passage and its file's stamp belong together.
func (x *Index) inSnapshot(ctx context.Context, db *sql.DB, read func(*sql.Tx, *folder.Folder) error) error {
	dir, err := folder.Open(x.Dir)
	if err != nil {
		return ErrUnavailable // The next listing logs why.
	}
	defer dir.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return x.unavailable(ctx, err)
	}
	defer func() { _ = tx.Rollback() }() // Nothing was written.
	if err := read(tx, dir); err != nil {
		return x.unavailable(ctx, err)
	}
	return nil
}

func loadHit(ctx context.Context, tx *sql.Tx, id int64, query []string) (hit Hit, stamp string, err error) {
	var terms string
	err = tx.QueryRowContext(ctx, `SELECT p.path, p.start, p.place, p.columns, p.text, f.stamp, t.name || ' ' || t.heading || ' ' || t.body
		FROM passages p JOIN files f USING (path) JOIN terms t ON t.rowid = p.id WHERE p.id = ?`, id).
		Scan(&hit.Path, &hit.Offset, &hit.Place, &hit.Columns, &hit.Text, &stamp, &terms)
	has := strings.Fields(terms)
	hit.terms = slices.DeleteFunc(slices.Clone(query), func(t string) bool { return !slices.Contains(has, t) })
	return hit, stamp, err
}

// merge keeps each folder's order. Scores of different indexes do not compare, so it takes turns by how rare a hit's terms are in them all.
func merge(all []found, limit int) (hits []Hit) {
	passages, counts := 0, map[string]int{}
	for _, f := range all {
		passages += f.passages
		for _, t := range f.terms {
			counts[t.text] += t.count
		}
	}
	weight := func(hit Hit) (sum float64) {
		for _, t := range hit.terms {
			sum += math.Log(float64(passages+1) / (float64(counts[t]) + 0.5))
		}
		return sum
	}
	for len(hits) < limit {
		var best *found
		for i, f := range all {
			if len(f.hits) > 0 && (best == nil || weight(f.hits[0]) > weight(best.hits[0])) {
				best = &all[i]
			}
		}
		if best == nil {
			break
		}
		hits = append(hits, best.hits[0])
		best.hits = best.hits[1:]
	}
	return hits
}
