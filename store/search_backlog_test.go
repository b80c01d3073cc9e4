package store

import (
	"maps"
	"time"

	"github.com/parley/parley/internal/postings"
)

func init() {
	maps.Copy(suite, map[string]func(fixture){
		"a title is found unless a message has it":      aTitleIsFoundUnlessAMessageHasIt,
		"a search reads the backlog for a limited time": theBacklogIsReadForALimitedTime,
		"an open turn gives the indexer no work":        anOpenTurnGivesTheIndexerNoWork,
	})
}

func aTitleIsFoundUnlessAMessageHasIt(f fixture) {
	f.open()
	ctx := f.t.Context()
	expect := func(query string, want ...string) {
		f.t.Helper()
		f.equal("at once, "+query, f.found(WordSearch{}, query), want)
		f.index("ada")
		f.equal("indexed, "+query, f.found(WordSearch{}, query), want)
	}
	start := func(conversation, prompt, title string) {
		_, err := f.RenameConversation(ctx, f.say("ada", conversation, prompt, ""), title)
		f.must(err)
	}
	edit := func(conversation, prompt string) {
		sub := submission(conversation, "", prompt)
		sub.Conversation.Tenant, sub.Conversation.OwnerID = "t", "ada"
		sub.Replaces = &Replacement{Seq: 1}
		f.complete(sub, "")
	}
	start("renamed", "Taxi to the airport", "Tax")
	expect("tax", "Taxi to the airport")

	start("edited", "Ferry  times", "Ferry times")
	expect("ferry", "Ferry  times")
	edit("edited", "Bus fares")
	expect("ferry", "Bus fares")

	start("edited while it is indexed", "Tram stops", "Tram stops")
	change := indexChange{scope: "ada", draft: draft{Builder: postings.NewBuilder()}}
	var err error
	change.before, err = segmentsOf(f.read(ctx), "ada")
	f.must(err)
	f.must(change.readBacklog(f.read(ctx)))
	change.pages = change.Pages()
	edit("edited while it is indexed", "Cycle lanes")
	f.must(f.write(ctx, change.commit))
	expect("tram", "Cycle lanes")
}

func theBacklogIsReadForALimitedTime(f fixture) {
	f.open()
	partial := func(left time.Duration) bool {
		search := wordSearch{WordSearch: WordSearch{Scope: "ada", Terms: []string{"needl"}}, q: f.read(f.t.Context())}
		_, err := search.readBacklog(time.Now().Add(left))
		f.must(err)
		return search.partial
	}
	f.say("ada", "first", "needle", "hay")
	f.equal("late, with nothing left", partial(-time.Second), false)
	f.say("ada", "first", "needle", "hay")
	f.equal("late, with a turn left", partial(-time.Second), true)
	f.index("ada")
	f.say("ada", "first", "needle", "hay")
	f.say("ada", "second", "needle", "hay")
	f.equal("late, with a conversation left", partial(-time.Second), true)
	f.equal("in time", partial(time.Hour), false)
}

func anOpenTurnGivesTheIndexerNoWork(f fixture) {
	f.open()
	ctx := f.t.Context()
	due := func() []string {
		f.must(f.writeOne(ctx, `UPDATE conversations SET updated_at = 0`))
		scopes, err := f.ScopesToIndex(ctx)
		f.must(err)
		return scopes
	}
	sub := submission("c", "", "hello")
	sub.Conversation.Tenant, sub.Conversation.OwnerID = "t", "ada"
	open, err := f.Accept(ctx, sub)
	f.must(err)
	f.index("ada")
	f.equal("scopes while it is open", len(due()), 0)
	_, err = f.finish(*open.Claimed)
	f.must(err)
	f.equal("once it has ended", due(), []string{"ada"})
}
