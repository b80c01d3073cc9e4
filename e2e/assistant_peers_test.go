//go:build peers

package e2e_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/label"
	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/harness"
)

// teamAssistant is a model that turns the first requests of a team into calls, and says what the results were.
// To "use" it makes a call for each further line, which has a tool's name and its arguments.
func teamAssistant(req *fakemodel.Request, s *fakemodel.Stream) {
	var results []string
	for _, m := range slices.Backward(req.Messages) {
		if m.Role != "tool" {
			break
		}
		results = append(results, m.Text)
	}
	asked := label.AfterSpeaker(req.Last().Text)
	calls := map[string]string{
		"remember that I am vegetarian":    `memory_save {"text": "Is vegetarian"}`,
		"remind me in a moment to stretch": `reminder_create {"text": "Stretch your legs", "in": "1s"}`,
		"what did we say about the budget": `history_search {"query": "What did we say about budgets?"}`,
		"what does the handbook say":       `knowledge_search {"query": "How many holidays do I get?"}`,
		"send me that as a CSV":            `send_file {"name": "leave.csv", "content": "kind,days\nholiday,28"}`,
	}
	script, isScript := strings.CutPrefix(asked, "use\n")
	switch {
	case results != nil:
		s.Text("Done:\n\n```\n", strings.Join(results, "\n"), "\n```")
	case isScript || calls[asked] != "":
		for i, line := range strings.Split(cmp.Or(calls[asked], script), "\n") {
			name, arguments, _ := strings.Cut(line, " ")
			s.ToolCall(fmt.Sprint("call_", req.Number, "_", i), name, arguments)
		}
	case asked == "what may I eat" && strings.Contains(req.System, "Is vegetarian"):
		s.Text("Anything without meat.")
	default:
		s.Text("Noted.")
	}
}

// teamConfig has the agent "assistant" with every built-in tool. Beside the handbook's folder lies a file that is not in it.
func teamConfig(t *testing.T, modelURL string) string {
	dir := filepath.Join(t.TempDir(), "handbook")
	must(t, os.Mkdir(dir, 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "leave.md"), []byte("# Leave\n\n## Holiday\n\nEveryone has 28 days of holiday a year.\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "..", "salaries.md"), []byte("# Salaries\n\nThe PRIVATE salaries.\n"), 0o600))
	must(t, os.Symlink(filepath.Join("..", "salaries.md"), filepath.Join(dir, "link.md")))
	return fmt.Sprintf(`
providers = [{ name = "fake", kind = "openai", base_url = %q }]
agents = [{ id = "assistant", model = "fake/small", builtin = ["memory", "reminders", "history", "files"], knowledge = ["handbook"] }]
knowledge = [{ name = "handbook", dir = %q }]`, modelURL, dir)
}

// team is a gateway with that agent on Telegram, where Ada is linked and Bob is a guest, and both are in a group.
type team struct {
	*harness.Gateway
	t     *testing.T
	model *fakemodel.Server
	tg    *faketelegram.Server
	token string
}

func newTeam(t *testing.T) *team {
	t.Parallel()
	w := &team{t: t, model: fakemodel.New(t, teamAssistant), tg: faketelegram.New()}
	w.tg.LiftRateLimits()
	entry := onTelegram(w.tg)(t).entry(object{"channel": telegramGroup, "agent": "assistant", "default_role": "operator"})
	entry["bindings"].([]object)[1]["default_role"] = "operator"
	channel, err := toml.Marshal(object{"channels": []object{entry}})
	must(t, err)
	w.Gateway = harness.New(t, teamConfig(t, w.model.URL), string(channel))
	w.token = w.AddUser(ada)
	w.Start()
	code := harness.Decode[struct{ Code string }](w.API(w.token).Post("/api/links/codes", nil)).Code
	contains(t, w.ask(telegramAda, telegramAda, "/link "+code), "whose memory is used in it")
	return w
}

// ask returns the bot's next message in the chat.
func (w *team) ask(chat, from int64, text string) string {
	w.t.Helper()
	if chat == telegramGroup {
		text = "@" + faketelegram.BotName + " " + text
	}
	posted := func() []faketelegram.Sent {
		return slices.DeleteFunc(w.tg.Shown(chat), func(m faketelegram.Sent) bool { return m.Draft })
	}
	before := len(posted())
	w.tg.Say(faketelegram.Message{Chat: chat, From: from, Text: text})
	harness.Eventually(w.t, "an answer to "+text, func() bool { return len(posted()) > before })
	return posted()[before].Text
}

func TestTheFirstRequestsOfATeamWorkInAChat(t *testing.T) { firstRequestsInAChat(t) }

func TestTheFirstRequestsOfATeamWorkOnPostgres(t *testing.T) {
	harness.UseCluster(t)
	firstRequestsInAChat(t)
}

func firstRequestsInAChat(t *testing.T) {
	w := newTeam(t)
	ask := func(text string) string { return w.ask(telegramAda, telegramAda, text) }
	contains(t, ask("remember that I am vegetarian"), "Saved")
	ask("The budget for the trip is 900 euros.")
	w.Restart()
	ask("/new")
	equal(t, "in a chat", ask("what may I eat"), "Anything without meat.")
	equal(t, "from a client", w.Connect(w.token).Ask("c", "what may I eat").Text, "Anything without meat.")
	equal(t, "for a colleague", w.ask(telegramBob, telegramBob, "what may I eat"), "Noted.")

	contains(t, ask("what did we say about the budget"), "900 euros")
	harness.Eventually(t, "the handbook", func() bool { return strings.Contains(ask("what does the handbook say"), "28 days") })
	contains(t, w.tg.Texts(telegramAda)[len(w.tg.Texts(telegramAda))-1], "handbook/leave.md", "Holiday")
	ask("send me that as a CSV")
	harness.Eventually(t, "the file", func() bool { return len(w.tg.Uploads(telegramAda)) == 1 })
	equal(t, "its content", string(w.tg.Uploads(telegramAda)[0].Data), "kind,days\nholiday,28")

	ask("remind me in a moment to stretch")
	harness.Eventually(t, "the reminder", func() bool {
		return slices.ContainsFunc(w.tg.Texts(telegramAda), func(text string) bool {
			return strings.Contains(text, "Stretch your legs") && !strings.Contains(text, "Done:")
		})
	})
}

func TestTheFirstRequestsOfATeamWorkInTheConsole(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.config = teamConfig(t, fakemodel.New(t, teamAssistant).URL)
	s.play("suites/assistant")
}
