package postings

import (
	"cmp"
	"math"
	"slices"
)

// BM25's parameters, as SQLite has them.
const (
	k1 = 1.2
	b  = 0.75
)

// Segment is as much of a segment as one query needs.
type Segment struct {
	Lengths Lengths
	// Lists has one for each term of the query.
	Lists []List

	hasHidden bool
}

// Hide leaves out count documents, from first on.
func (s *Segment) Hide(first, count int) {
	clear(s.Lengths[min(2*first, len(s.Lengths)):min(2*(first+count), len(s.Lengths))])
	s.hasHidden = true
}

func (s *Segment) docsWith(term int) (count int) {
	if !s.hasHidden {
		return s.Lists[term].count
	}
	for _, p := range s.Lists[term].decode(make([]posting, 0, s.Lists[term].count)) {
		if s.Lengths.of(int(p.doc)) > 0 {
			count++
		}
	}
	return count
}

// Hit is a document that has a term of the query.
type Hit struct {
	Segment, Doc int
	score        float32
}

// Ranking has the score of each document of each segment. It is 0 for one that is no hit, or has been taken.
type Ranking [][]float32

// Rank scores the documents for a query of so many terms.
func Rank(segments []Segment, terms int) Ranking {
	docs, averageLength := measure(segments)
	weights := weigh(segments, terms, docs)
	perTerm := float32(k1 * b / averageLength)
	var decoded []posting
	ranking := make(Ranking, len(segments))
	for i, segment := range segments {
		scores := make([]float32, segment.Lengths.Docs())
		for term, weight := range weights {
			if weight == 0 {
				continue
			}
			decoded = segment.Lists[term].decode(decoded)
			for _, p := range decoded {
				if length := segment.Lengths.of(int(p.doc)); length > 0 {
					scores[p.doc] += weight * float32(p.frequency) / (float32(p.frequency) + k1*(1-b) + perTerm*float32(length))
				}
			}
		}
		ranking[i] = scores
	}
	return ranking
}

// weigh gives each term its weight. Those that half of the documents have weigh next to nothing, and take longest to read.
// They get 0 if another term has more hits than anyone pages through.
func weigh(segments []Segment, terms, docs int) []float32 {
	const plenty = 10_000
	having := make([]int, terms)
	for term := range having {
		for i := range segments {
			having[term] += segments[i].docsWith(term)
		}
	}
	hasPlenty := slices.ContainsFunc(having, func(count int) bool { return count >= plenty && 2*count < docs })
	weights := make([]float32, terms)
	for term, count := range having {
		if !hasPlenty || 2*count < docs {
			weights[term] = float32(rarity(docs, count) * (k1 + 1))
		}
	}
	return weights
}

func measure(segments []Segment) (docs int, averageLength float64) {
	total := 0
	for _, segment := range segments {
		for doc := range segment.Lengths.Docs() {
			length := segment.Lengths.of(doc)
			total += length
			docs += min(length, 1)
		}
	}
	return docs, float64(total) / float64(max(docs, 1))
}

// rarity is the inverse document frequency. SQLite gives one tiny weight to every term that half of the documents have.
// Here the rarer of those still weighs more, which matters among a few documents.
func rarity(docs, having int) float64 {
	const tiny = 1e-4
	odds := (float64(docs-having) + 0.5) / (float64(having) + 0.5)
	return max(math.Log(odds), tiny*math.Log1p(odds))
}

// Take removes the best count hits and returns them, best first. Of two that are equal, the later one is better.
func (r Ranking) Take(count int) []Hit {
	var best []Hit
	var floor float32
	for segment, scores := range slices.Backward(r) {
		for doc, score := range slices.Backward(scores) {
			if score <= floor {
				continue
			}
			best = append(best, Hit{segment, doc, score})
			if len(best) == 2*count {
				best = bestOf(best, count)
				floor = best[count-1].score
			}
		}
	}
	best = bestOf(best, count)
	for _, hit := range best {
		r[hit.Segment][hit.Doc] = 0
	}
	return best
}

func bestOf(hits []Hit, count int) []Hit {
	slices.SortFunc(hits, func(x, y Hit) int {
		return cmp.Or(cmp.Compare(y.score, x.score), cmp.Compare(y.Segment, x.Segment), cmp.Compare(y.Doc, x.Doc))
	})
	return hits[:min(count, len(hits))]
}
