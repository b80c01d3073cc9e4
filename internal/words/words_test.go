package words

import (
	"database/sql"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	_ "modernc.org/sqlite"
	"pgregory.net/rapid"
)

func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"Running, RUNS; ran!":        "run run ran",
		"Café cafe\u0301 ＣＡＦＥ":       "cafe cafe cafe",
		"Straße Łódź İzmir ﬁle":      "strass lodz izmir file",
		"Parley™ v1.2 don't a_b":     "parlei v1 2 don t a b",
		"ΟΔΌΣ οδός हिन्दी":           "οδοσ οδοσ हिन्दी",
		"東京へGo":                      "東 東京 京 京へ へ go",
		"ｶﾞｽ、か":                      "ガ ガス ス か",
		"\"a\" OR b* -c:\x00\xff❤️d": "a or b c d",
		strings.Repeat("x", 500):     strings.Repeat("x", MaxTermBytes),
	} {
		if got := strings.Join(Terms(text), " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestQuery(t *testing.T) {
	for text, want := range map[string]string{
		"cats and a cat": "cat and a",
		"猫":              "猫",
		"の":              "の",
		"東京":             "東 東京 京",
		"차가 뭐야":          "차 차가 가 뭐 뭐야 야",
		"ガイド":            "ガイ イド",
		"猫が好き":           "猫 猫が が好 好 好き",
		"我的猫叫啥":          "我 我的 的 的猫 猫 猫叫 叫 叫啥 啥",
		"?!":             "",
	} {
		if got := strings.Join(Query(text), " "); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestFind(t *testing.T) {
	const text = "Les CAFÉS de 東京都, cafe\u0301 café"
	var got []string
	for _, span := range Find(text, Query("cafe 東京都"), 3) {
		got = append(got, text[span.Start:span.End])
	}
	if want := []string{"CAFÉS", "東京都", "cafe\u0301"}; !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}

func TestARuneIsFoldedOnce(t *testing.T) {
	for _, cluster := range []string{"Ж", "猫", "é", "ﷺ", "\xff"} {
		want := fold(cluster)
		allocations := testing.AllocsPerRun(10, func() {
			if got := foldCached(cluster); got != want {
				t.Errorf("%q gives %q, want %q", cluster, got, want)
			}
		})
		if allocations > 0 {
			t.Errorf("%q takes %v allocations each time", cluster, allocations)
		}
	}
}

func TestAnyTextGivesSafeTermsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`([aeysl]|ed|ing|ion|eed|ies| |\x{301}|猫)*`)).Draw(t, "text")
		start := 0
		for token := range Tokens(text) {
			unsafe := strings.ContainsFunc(token.Term, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) || ('A' <= r && r <= 'Z') })
			if unsafe || token.Term == "" || len(token.Term) > MaxTermBytes || token.Start < start || token.End <= token.Start || token.End > len(text) {
				t.Fatalf("%+v", token)
			}
			start = token.Start
		}
	})
}

// The project's manual is the sample of English.
func TestStemsAgreeWithSQLite(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	var sample []string
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		sample = append(sample, regexp.MustCompile(`[a-z]{1,40}`).FindAllString(strings.ToLower(string(text)), -1)...)
	}
	slices.Sort(sample)
	sample = slices.Compact(sample)
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var stems string
	if err := db.QueryRow(`CREATE VIRTUAL TABLE t USING fts5(text, tokenize = porter); CREATE VIRTUAL TABLE v USING fts5vocab(t, instance);
		INSERT INTO t VALUES ($1); SELECT group_concat(term, ' ' ORDER BY offset) FROM v`, strings.Join(sample, " ")).Scan(&stems); err != nil {
		t.Fatal(err)
	}
	got, want := Terms(strings.Join(sample, " ")), strings.Fields(stems)
	if len(want) < 2000 || len(got) != len(want) {
		t.Fatalf("%d terms, and SQLite has %d", len(got), len(want))
	}
	for i, word := range sample {
		if got[i] != want[i] {
			t.Errorf("%s gives %s, and in SQLite %s", word, got[i], want[i])
		}
	}
}

func BenchmarkTokens(b *testing.B) {
	text := strings.Repeat("The quarterly planning meetings were moved to Thursday because of the holidays. ", 100)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		for range Tokens(text) {
		}
	}
}
