package e2e_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/harness"
)

// markedHits lists the hits of a search by words as "title: content", with brackets around the marks.
func markedHits(api harness.API, query string) (lines []string) {
	type mark struct{ Start, End int }
	bracket := func(text string, marks []mark) (marked string) {
		units, from := utf16.Encode([]rune(text)), 0
		for _, m := range marks {
			marked += string(utf16.Decode(units[from:m.Start])) + "[" + string(utf16.Decode(units[m.Start:m.End])) + "]"
			from = m.End
		}
		return marked + string(utf16.Decode(units[from:]))
	}
	for _, hit := range harness.Decode[[]struct {
		ConversationTitle, Content string
		Marks, TitleMarks          []mark
	}](api.Get("/api/conversations/search?mode=words&q=" + url.QueryEscape(query)).OK()) {
		lines = append(lines, bracket(hit.ConversationTitle, hit.TitleMarks)+": "+bracket(hit.Content, hit.Marks))
	}
	return lines
}

// recalls searches for what follows "recall ", and answers with the result.
func recalls(req *fakemodel.Request, stream *fakemodel.Stream) {
	query, asked := strings.CutPrefix(req.Last().Text, "recall ")
	switch {
	case req.Last().Role == "tool":
		stream.Text("Recalled: ", req.Last().Text)
	case asked:
		stream.ToolCall("call_1", "history_search", fmt.Sprintf(`{"query":%q}`, query))
	default:
		stream.Text("Noted.")
	}
}

func TestSearchByWords(t *testing.T) {
	t.Parallel()
	searchesByWords(t, func(g *harness.Gateway) *harness.Gateway { return g })
}

// searchesByWords writes through one node, and searches through the other.
func searchesByWords(t *testing.T, other func(*harness.Gateway) *harness.Gateway) {
	chat, _ := studioTelegram(t)
	g := harness.New(t, harness.Agent(fakemodel.New(t, recalls).URL), chat.config(), fmt.Sprintf(`
agents = [{ id = "artist", model = "fake/small", builtin = ["history"] }, { id = "nimble", model = "fake/small" }]
security = { secret = %q, messages_per_minute = 1000 }`, harness.Secret))
	adas, bobs := g.AddUser("ada@example.com"), g.AddUser("bob@example.com")
	g.Start()
	node := other(g)
	ada, socket := node.API(adas), g.Connect(adas)
	socket.Ask("trip", "🎉 We booked two cafés in 東京")
	ada.Do(http.MethodPatch, "/api/conversations/trip", object{"title": "Summer holidays"}).OK()
	g.Connect(bobs).Ask("trip", "My cafe is a secret")

	expectHits := func() {
		t.Helper()
		equal(t, "a question", markedHits(ada, `Which "CAFE" was I booking? (東京*`), []string{"Summer holidays: 🎉 We [booked] two [cafés] in [東京]"})
		equal(t, "a title", markedHits(ada, "holiday"), []string{"Summer [holidays]: 🎉 We booked two cafés in 東京"})
		equal(t, "another's", markedHits(ada, "secret"), nil)
		equal(t, "no words", markedHits(ada, "?!"), nil)
	}
	expectHits()
	// So many turns are indexed without waiting for a lull.
	for i := range 64 {
		socket.Ask(fmt.Sprint("other", i%4), "filler")
	}
	harness.Eventually(t, "the index", func() bool {
		doctor := g.Run("doctor")
		doctor.Wait()
		return strings.Contains(doctor.Stdout(), "of 66 turns are indexed") && !strings.Contains(doctor.Stdout(), " 0 of 66")
	})
	expectHits()
	contains(t, ada.Get("/api/conversations/search?q=a&mode=fuzzy").Refused(http.StatusBadRequest, "invalid_request"), "mode")

	ada.Post("/api/chat", object{"conversationId": "asking", "agentId": "artist", "content": "recall cafe"}).OK()
	recalled := ada.Messages("asking")[1].Content
	contains(t, recalled, `"Summer holidays"`, "User: 🎉 We booked two cafés", "Assistant: Noted.")
	equal(t, "whether it has another's", strings.Contains(recalled, "secret"), false)

	chat.ask(studioAda, studioAda, "My parrot is called Kiwi", "Noted")
	contains(t, chat.ask(studioAda, studioAda, "recall parrots", "Recalled"), "called Kiwi")
	chat.ask(studioBob, studioBob, "recall parrots cafe", "No earlier message")

	for _, name := range []string{"trip", "asking"} {
		ada.Do(http.MethodDelete, "/api/conversations/"+name, nil).OK()
	}
	equal(t, "after the deletion", markedHits(ada, "cafe holiday"), nil)
}
