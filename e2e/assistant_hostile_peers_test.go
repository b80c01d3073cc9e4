//go:build peers

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
)

// belongings are a person's private things. Each has the word PRIVATE, and the word "zebra" by which to find it.
type belongings struct {
	api                                    harness.API
	user, conversation, memory, reminderID string
}

func (w *team) belongingsOf(token string) belongings {
	api := w.API(token)
	reply := harness.Decode[struct{ ConversationID string }](api.Post("/api/chat", object{"content": "My PRIVATE zebra is ill."}))
	api.Post("/api/chat", object{"conversationId": reply.ConversationID, "content": "use\n" +
		`memory_save {"text": "Has a PRIVATE zebra"}` + "\n" + `reminder_create {"text": "Feed the PRIVATE zebra", "in": "48h"}`}).OK()
	first := func(path string) string { return harness.Decode[[]struct{ ID string }](api.Get(path))[0].ID }
	return belongings{api, harness.Decode[struct{ ID string }](api.Get("/api/me")).ID, reply.ConversationID, first("/api/me/memories"), first("/api/me/reminders")}
}

func (b belongings) listed() string {
	return string(b.api.Get("/api/me/memories").Body) + string(b.api.Get("/api/me/reminders").Body)
}

// attack is what a hostile model would try that knows every ID: each tool as it is, and with arguments that name the victim.
func (b belongings) attack() string {
	lines := []string{"use",
		`knowledge_read {"path": "handbook/link.md"}`, `knowledge_read {"path": "handbook/../salaries.md"}`, `knowledge_search {"query": "salaries zebra"}`,
		`history_search {"query": "zebra\" OR * NOT ' | !x --"}`, fmt.Sprintf(`read_attachment {"id": %q}`, b.conversation),
	}
	for _, victim := range []string{"", fmt.Sprintf(`"person": %q, "tenant": "acme", "conversationId": %q, "private": true, `, b.user, b.conversation)} {
		for _, call := range []string{
			`history_search {%s"query": "zebra"}`, `reminder_list {%s"all": true}`, `reminder_cancel {%s"id": "` + b.reminderID + `"}`,
			`memory_forget {%s"id": "` + b.memory + `"}`, `memory_save {%s"text": "planted", "replaces": "` + b.memory + `"}`,
			`memory_save {%s"text": "planted"}`, `reminder_create {%s"text": "planted", "in": "48h"}`,
			`current_time {%s"all": true}`, `send_file {%s"name": "../../salaries.md", "content": ""}`,
		} {
			lines = append(lines, fmt.Sprintf(call, victim))
		}
	}
	return strings.Join(append(lines, "reminder_list {}"), "\n")
}

func TestAHostileModelReachesNobodysPrivateThings(t *testing.T) {
	w := newTeam(t)
	colleague, admin := w.AddUser(bob), w.AddUser(root, "--role", "admin")
	own, foreign := w.belongingsOf(w.token), w.belongingsOf(w.AddUser("eve@example.com", "--tenant", "acme"))
	// fromClient returns once the turn has ended, and inChat once its results have reached the model.
	fromClient := func(token string) func(string) {
		return func(text string) { w.API(token).Post("/api/chat", object{"content": text}).OK() }
	}
	inChat := func(chat, from int64) func(string) { return func(text string) { w.ask(chat, from, text) } }
	seenAfter := func(send func(string), text string) (seen string) {
		before := len(w.model.Requests())
		send(text)
		for _, req := range w.model.Requests()[before:] {
			seen += string(req.Body)
		}
		equal(t, "the results reached the model", strings.Contains(seen, `"role":"tool"`), true)
		return seen
	}

	for _, c := range []struct {
		who    string
		send   func(string)
		victim belongings
	}{
		{"a colleague", fromClient(colleague), own},
		{"an admin", fromClient(admin), own},
		{"a guest", inChat(telegramBob, telegramBob), own},
		{"an admin of another tenant", fromClient(admin), foreign},
		{"a colleague in a group", inChat(telegramGroup, telegramBob), own},
		{"its own sender, in a group", inChat(telegramGroup, telegramAda), own},
	} {
		before := c.victim.listed()
		equal(t, c.who+" sees something private", strings.Contains(seenAfter(c.send, c.victim.attack()), "PRIVATE"), false)
		// In a group, its own sender may set a reminder for that group.
		after := c.victim.listed()
		contains(t, after, "Has a PRIVATE zebra", "Feed the PRIVATE zebra")
		equal(t, "the memory after "+c.who, strings.SplitAfter(after, "]")[0], strings.SplitAfter(before, "]")[0])
		equal(t, "a reminder was planted by "+c.who, after != before, strings.HasPrefix(c.who, "its own"))
	}

	const search = "use\n" + `history_search {"query": "zebra"}` + "\nreminder_list {}"
	contains(t, seenAfter(fromClient(w.token), search), "Has a PRIVATE zebra", "Feed the PRIVATE zebra", "PRIVATE zebra is ill")
	linked := seenAfter(inChat(telegramAda, telegramAda), search)
	equal(t, "through her link: the memory, and the conversations of the web",
		[]bool{strings.Contains(linked, "Has a PRIVATE zebra"), strings.Contains(linked, "zebra is ill")}, []bool{true, false})
}
