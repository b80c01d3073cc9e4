package folderindex

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
)

const (
	// maxRanked is how many passages one statement scores. Scoring is most of a search's cost.
	maxRanked = 2500
	// maxCounted is where the counting of a term's passages stops. So common a term says little about a passage.
	maxCounted = 3 * maxRanked
	maxTerms   = 32
)

// A term in a file's name counts twice, and in a heading three times.
const rankQuery = `SELECT id, score FROM (SELECT rowid AS id, bm25(terms, 2, 3, 1) AS score FROM terms WHERE terms MATCH ? LIMIT ?)
	ORDER BY score, id LIMIT ?`

// term is a term of a query, with the number of passages that have it.
type term struct {
	text  string
	count int
}

// scored is a passage. Its score is BM25's, negated.
type scored struct {
	id    int64
	score float64
}

// countTerms returns the rarest terms that some passage has, rarest first.
func countTerms(ctx context.Context, tx *sql.Tx, texts []string) (terms []term, err error) {
	for _, text := range texts {
		t := term{text: text}
		row := tx.QueryRowContext(ctx, `SELECT count(*) FROM (SELECT 1 FROM terms WHERE terms MATCH ? LIMIT ?)`, quote(text), maxCounted)
		if err := row.Scan(&t.count); err != nil {
			return nil, err
		}
		if t.count > 0 {
			terms = append(terms, t)
		}
	}
	slices.SortStableFunc(terms, func(a, b term) int { return a.count - b.count })
	return terms[:min(len(terms), maxTerms)], nil
}

// rank returns the IDs of the best passages. In an index of up to maxRanked passages, that is plain BM25.
// In a larger one the rare terms choose the candidates, and the others only add to their scores.
func rank(ctx context.Context, tx *sql.Tx, terms []term, passages, limit int) ([]int64, error) {
	rare, others := splitRare(terms, passages)
	telling := slices.DeleteFunc(slices.Clone(others), func(t term) bool { return t.count >= maxCounted })
	var best []scored
	if len(rare) > 0 {
		matches := []string{join(rare, "OR")}
		if len(telling) > 0 {
			matches = append(matches, join(rare, "OR")+" AND "+join(telling, "OR"))
		}
		for _, match := range matches {
			found, err := score(ctx, tx, match, limit)
			if err != nil {
				return nil, err
			}
			best = append(best, found...)
		}
		slices.SortStableFunc(best, func(a, b scored) int { return cmp.Compare(a.score, b.score) })
	}
	ids := appendNew(nil, best)
	if len(rare) > 0 {
		others = telling
	}
	for _, match := range matchesOfCommon(others) {
		if len(ids) >= limit {
			break
		}
		found, err := score(ctx, tx, match, limit)
		if err != nil {
			return nil, err
		}
		ids = appendNew(ids, found)
	}
	return ids[:min(len(ids), limit)], nil
}

// splitRare takes as many of the first terms as match no more than maxRanked passages together.
func splitRare(terms []term, passages int) (rare, others []term) {
	matched := 0
	for i, t := range terms {
		matched += t.count
		if min(matched, passages) > maxRanked {
			return terms[:i], terms[i:]
		}
	}
	return terms, nil
}

// matchesOfCommon are for terms with too many passages to score them all. The narrowest comes first.
func matchesOfCommon(terms []term) []string {
	if len(terms) == 0 {
		return nil
	}
	terms = terms[:min(len(terms), 3)]
	return slices.Compact([]string{"{name heading}: " + join(terms, "AND"), join(terms, "AND"), join(terms, "OR")})
}

func score(ctx context.Context, tx *sql.Tx, match string, limit int) (found []scored, err error) {
	err = eachRow(ctx, tx, rankQuery, []any{match, maxRanked, limit}, func(rows *sql.Rows) error {
		var s scored
		err := rows.Scan(&s.id, &s.score)
		found = append(found, s)
		return err
	})
	return found, err
}

func appendNew(ids []int64, found []scored) []int64 {
	for _, s := range found {
		if !slices.Contains(ids, s.id) {
			ids = append(ids, s.id)
		}
	}
	return ids
}

func join(terms []term, operator string) string {
	quoted := make([]string, len(terms))
	for i, t := range terms {
		quoted[i] = quote(t.text)
	}
	return "(" + strings.Join(quoted, " "+operator+" ") + ")"
}

// quote keeps a term from being read as FTS5's syntax.
func quote(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` }
