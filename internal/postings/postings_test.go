package postings

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestStoredSegmentsRankAsOneUnstoredSegmentDoes(t *testing.T) {
	terms := []string{"a", "b", "zz"}
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(`([a-d] ){0,6}`), 1, 300).Draw(t, "texts")
		split := rapid.IntRange(0, len(texts)).Draw(t, "split")
		whole := NewBuilder(terms...)
		var stored []Segment
		for _, some := range [][]string{texts[:split], texts[split:]} {
			builder := NewBuilder()
			for _, text := range some {
				builder.Add(text)
				whole.Add(text)
			}
			segment, pages := Segment{Lengths: builder.Lengths}, builder.Pages()
			for _, term := range terms {
				segment.Lists = append(segment.Lists, Lookup(pages[Key(term)%int64(len(pages))], Key(term)))
			}
			stored = append(stored, segment)
		}
		var got, want []int
		for _, hit := range Rank([]Segment{whole.Segment(terms)}, len(terms)).Take(len(texts)) {
			want = append(want, hit.Doc)
		}
		ranking := Rank(stored, len(terms))
		for hits := ranking.Take(3); len(hits) > 0; hits = ranking.Take(3) {
			for _, hit := range hits {
				got = append(got, hit.Segment*split+hit.Doc)
			}
		}
		matching := slices.DeleteFunc(texts, func(text string) bool { return !strings.ContainsAny(text, "ab") })
		if !slices.Equal(got, want) || len(got) != len(matching) {
			t.Fatalf("got %v, want %v, of %d", got, want, len(matching))
		}
	})
}

func TestTheCommonestTermsGiveNoHitsBesidePlentyOfBetterOnes(t *testing.T) {
	terms := []string{"the", "cat"}
	for cats, want := range map[int]int{9_999: 30_000, 10_000: 10_000} {
		builder := NewBuilder()
		for doc := range 30_000 {
			if doc < cats {
				builder.Add("the cat")
			} else {
				builder.Add("the dog")
			}
		}
		if hits := Rank([]Segment{builder.Segment(terms)}, len(terms)).Take(30_000); len(hits) != want || hits[0].Doc != cats-1 {
			t.Errorf("with %d cats: %d hits, of which the first is %d", cats, len(hits), hits[0].Doc)
		}
	}
}
