package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/parley/parley/internal/words"
	"github.com/parley/parley/wire"
)

func init() {
	maps.Copy(suite, map[string]func(fixture){
		"words are ranked as FTS5 ranks them":      wordsRankAsInFTS5,
		"the index follows every change":           theIndexFollowsChanges,
		"hidden text does not move a ranking":      hiddenTextMovesNothing,
		"racing indexers lose and repeat nothing":  racingIndexersAgree,
		"a search says when it could not read all": aSearchSaysWhenItIsPartial,
		"an older release's guests are indexed":    olderGuestsAreIndexed,
		"a word of one character is found":         aWordOfOneCharacterIsFound,
	})
}

// say stores a whole turn.
func (f fixture) say(owner wire.UserID, conversation, prompt, reply string) wire.ConversationID {
	f.t.Helper()
	sub := submission(conversation, "", prompt)
	sub.Conversation.Tenant, sub.Conversation.OwnerID = "t", owner
	return f.complete(sub, reply)
}

func (f fixture) complete(sub Submission, reply string) wire.ConversationID {
	f.t.Helper()
	accepted, err := f.Accept(f.t.Context(), sub)
	f.must(err)
	_, err = f.Finish(f.t.Context(), *accepted.Claimed, Message{ID: NewID[wire.MessageID](), Status: wire.StatusCompleted, Content: reply}, Spent{}, &Outgoing{}, "")
	f.must(err)
	return accepted.Receipt.ConversationID
}

func (f fixture) index(scope string) {
	f.t.Helper()
	for worked := true; worked; {
		var err error
		worked, err = f.IndexWords(f.t.Context(), scope)
		f.must(err)
	}
}

// found lists the texts of the hits. The scope is Ada's unless it is given.
func (f fixture) found(want WordSearch, query string) (texts []string) {
	f.t.Helper()
	want.Scope, want.Limit, want.Terms = cmp.Or(want.Scope, "ada"), cmp.Or(want.Limit, 10), words.Query(query)
	page, err := f.SearchWords(f.t.Context(), want)
	f.must(err)
	hits, err := page.ReadAll(f.t.Context())
	f.must(err)
	for _, hit := range hits {
		texts = append(texts, hit.Content)
	}
	return texts
}

// prose makes sentences of common words, and of rarer ones in several inflections.
type prose struct{ *rand.Rand }

func (p prose) sentence(length int) string {
	common := strings.Fields("the a of to and what did we about is")
	var text []string
	for range length {
		n := int(math.Pow(400, p.Float64()))
		stem := fmt.Sprintf("%co%cart", "bdfgklmnprstvwzchjqx"[n%20], "bdfgklmnprstvwzchjqx"[n/20])
		text = append(text, common[p.IntN(1+p.IntN(len(common)))], stem+[]string{"", "s", "ed", "ing"}[p.IntN(4)])
	}
	return strings.Join(text, " ")
}

func wordsRankAsInFTS5(f fixture) {
	f.open()
	reference, err := sql.Open("sqlite", ":memory:")
	f.must(err)
	defer reference.Close()
	reference.SetMaxOpenConns(1)
	_, err = reference.Exec(`CREATE VIRTUAL TABLE t USING fts5(text, tokenize = porter)`)
	f.must(err)
	p := prose{rand.New(rand.NewPCG(1, 9))}
	// The turns end up in merged segments, in fresh ones and in the backlog.
	for turn := range 150 {
		prompt, reply := p.sentence(2+p.IntN(8)), p.sentence(5+p.IntN(60))
		f.say("ada", fmt.Sprint("c", turn%7), prompt, reply)
		_, err = reference.Exec(`INSERT INTO t VALUES ($1), ($2)`, prompt, reply)
		f.must(err)
		if turn%11 == 10 {
			f.index("ada")
			f.say("bob", "bob's", p.sentence(200), "")
			f.index("bob")
		}
	}
	type scored struct {
		text  string
		score float64
	}
	for range 40 {
		question := p.sentence(4)
		// FTS5 would count a repeated term twice.
		byTerm := map[string]string{}
		for word := range strings.FieldsSeq(question) {
			byTerm[words.Terms(word)[0]] = word
		}
		want, err := all(querier{f.t.Context(), reference}, func(s *scored) []any { return []any{&s.text, &s.score} },
			`SELECT text, bm25(t) FROM t WHERE t MATCH $1 ORDER BY 2`, strings.Join(slices.Collect(maps.Values(byTerm)), " OR "))
		f.must(err)
		got := slices.Concat(f.found(WordSearch{Limit: 4}, question), f.found(WordSearch{Limit: 6, Offset: 4}, question))
		f.equal("hits", len(got), 10)
		for rank, text := range got {
			i := slices.IndexFunc(want, func(s scored) bool { return s.text == text })
			if i < 0 || math.Abs(want[i].score-want[rank].score) > 0.001 {
				f.t.Fatalf("for %q, hit %d is hit %d of FTS5", question, rank, i)
			}
		}
	}
}

func theIndexFollowsChanges(f fixture) {
	f.open()
	ctx := f.t.Context()
	// Each holds at once, and still does when the indexer has caught up.
	expect := func(scope, query string, want ...string) {
		f.t.Helper()
		f.equal("at once, "+query, f.found(WordSearch{Scope: scope}, query), want)
		f.index(scope)
		f.equal("indexed, "+query, f.found(WordSearch{Scope: scope}, query), want)
	}
	trip := f.say("ada", "trip", "Which cafés?", "Try Lisbon")
	kept := f.say("ada", "kept", "東京の猫", "")
	expect("ada", "CAFE", "Which cafés?")
	expect("ada", "猫", "東京の猫")
	expect("bob", "cafe")

	for _, title := range []string{"Holidays", "Vacation"} {
		_, err := f.RenameConversation(ctx, trip, title)
		f.must(err)
		expect("ada", title, "Which cafés?")
	}
	expect("ada", "holiday")

	edit := submission("trip", "", "Which museums?")
	edit.Replaces = &Replacement{Seq: 1}
	f.complete(edit, "Try Porto")
	expect("ada", "cafe lisbon")
	expect("ada", "vacation museum", "Which museums?")

	open := f.accept("trip", "", "And beaches?")
	expect("ada", "beach", "And beaches?")
	_, err := f.finish(*open.Claimed)
	f.must(err)
	expect("ada", "reply", "reply")

	f.say("bob", "trip", "Mine now", "")
	expect("ada", "porto")
	expect("bob", "porto", "Try Porto")

	_, err = f.DeleteConversation(ctx, trip, nil)
	f.must(err)
	due, err := f.ScopesToIndex(ctx)
	f.must(err)
	f.equal("the scopes that held it", slices.Sorted(slices.Values(due)), []string{"ada", "bob"})
	expect("bob", "porto")
	expect("ada", "porto 東京", "東京の猫")
	f.equal("the parts that are left", f.count("search_parts"), 1)

	f.must(f.writeOne(ctx, `UPDATE conversations SET created_at = 0, updated_at = 0 WHERE id = $1`, kept))
	_, err = f.Expire(ctx, Retention{Conversations: dueAfter})
	f.must(err)
	expect("ada", "東京")
	f.equal("what is left of the index", f.count("search_segments")+f.count("search_pages")+f.count("search_parts"), 0)
}

func hiddenTextMovesNothing(f fixture) {
	f.open()
	f.say("ada", "open", "apple", "pear")
	f.say("ada", "open", "plum", "pear pear and more")
	visible := WordSearch{InConversation: func(c Conversation) bool { return c.Key == "open" }}
	before := f.found(visible, "apple pear")
	f.equal("the rarer word is first", before[0], "apple")
	for range 20 {
		f.say("ada", "hidden", "apple", "apple")
	}
	f.equal("at once", f.found(visible, "apple pear"), before)
	f.index("ada")
	f.equal("indexed", f.found(visible, "apple pear"), before)
	f.equal("with nothing hidden, pears are rarer", f.found(WordSearch{}, "apple pear")[0], "pear")
	f.equal("past many refused turns", f.found(WordSearch{Limit: 1, InTurn: func(t Turn) bool { return t.Seq == 1 }}, "apple"), []string{"apple"})
}

func racingIndexersAgree(f fixture) {
	f.open()
	const writers, turns = 3, 15
	var writing, indexing sync.WaitGroup
	written := make(chan struct{}, writers*turns)
	for range 3 {
		indexing.Go(func() {
			for range written {
				f.index("ada")
			}
		})
	}
	for writer := range writers {
		writing.Go(func() {
			for turn := range turns {
				text := fmt.Sprintf("word w%dt%d", writer, turn)
				f.say("ada", fmt.Sprint("c", writer), "", text)
				written <- struct{}{}
				f.equal("right after its turn", f.found(WordSearch{}, text[len("word "):]), []string{text})
			}
		})
	}
	writing.Wait()
	close(written)
	indexing.Wait()
	f.equal("hits", len(f.found(WordSearch{Limit: 100}, "word")), writers*turns)
	docs, err := one(f.read(f.t.Context()), scalar[int], `SELECT SUM(octet_length(lengths)) / 2 FROM search_segments`)
	f.must(err)
	f.equal("documents", docs, 2*writers*turns)
}

func aSearchSaysWhenItIsPartial(f fixture) {
	f.open()
	f.say("ada", "old", "needle", "")
	for range 5 {
		f.say("ada", "new", "hay", strings.Repeat(" ", segmentWeight))
	}
	for _, partial := range []bool{true, false} {
		hits, err := f.SearchWords(f.t.Context(), WordSearch{Scope: "ada", Terms: words.Query("needle"), Limit: 1})
		f.must(err)
		f.equal("partial", hits.Partial, partial)
		f.equal("missed", len(hits.List) == 0, partial)
		f.index("ada")
	}
	f.equal("each segment ends at its weight", f.count("search_segments"), 5)
	f.equal("hits", len(f.found(WordSearch{}, "hay")), 5)
}

func olderGuestsAreIndexed(f fixture) {
	f.open()
	ctx := f.t.Context()
	const eve = `["channel","t","first thread","eve"]`
	for _, key := range []string{eve, `["channel","t","second thread","eve"]`, `["channel","t","chat","mallory"]`, `["channel","t","group"]`} {
		f.say("", key, "hello", key)
	}
	f.must(f.writeOne(ctx, `UPDATE conversations SET guest = '', updated_at = 0`))
	for range 2 {
		due, err := f.ScopesToIndex(ctx)
		f.must(err)
		for _, scope := range due {
			f.index(scope)
		}
	}
	progress, err := f.IndexProgress(ctx)
	f.must(err)
	f.equal("progress", progress, IndexProgress{Turns: 3})
	f.equal("Eve's", len(f.found(WordSearch{Scope: Conversation{Tenant: "t", Key: eve}.SearchScope()}, "hello")), 2)
	f.equal("the group's", len(f.found(WordSearch{Scope: nobody}, "hello")), 0)
}

func aWordOfOneCharacterIsFound(f fixture) {
	f.open()
	f.say("ada", "c", "我家的猫名字是小白", "우리 차는 빨간색")
	f.say("ada", "c", "東京都", "京都")
	f.equal("Chinese", f.found(WordSearch{}, "猫叫什么？"), []string{"我家的猫名字是小白"})
	f.equal("Korean", f.found(WordSearch{}, "차가 뭐야"), []string{"우리 차는 빨간색"})
	f.equal("the pair comes first", f.found(WordSearch{}, "東京"), []string{"東京都", "京都"})
}
