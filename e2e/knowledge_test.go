package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/samples"
)

// newLibrary has the gateway's own folder as its knowledge. Its model reads a message that starts with "read ", searches for
// any other, and answers with the result.
func newLibrary(t *testing.T, fragments ...string) *harness.Gateway {
	model := fakemodel.New(t, func(req *fakemodel.Request, s *fakemodel.Stream) {
		if last := req.Last(); last.Role == "tool" {
			s.Text(last.Text)
		} else if path, reads := strings.CutPrefix(last.Text, "read "); reads {
			s.ToolCall("call_1", "knowledge_read", fmt.Sprintf(`{"path":%q}`, path))
		} else {
			s.ToolCall("call_1", "knowledge_search", fmt.Sprintf(`{"query":%q}`, last.Text))
		}
	})
	g := harness.New(t, append([]string{fmt.Sprintf(`
providers = [{ name = "fake", kind = "openai", base_url = %q, api_key = %q }]
agents = [{ id = "assistant", model = "fake/small", knowledge = ["handbook"] }]
knowledge = [{ name = "handbook", dir = "." }]`, model.URL, harness.APIKey)}, fragments...)...)
	samples.WriteFiles(t, g.Dir, map[string]string{"leave.md": "# Leave\n## Holidays\nEveryone has 28 days.\n", "keys.txt": "The password is " + harness.APIKey})
	return g
}

// awaitAnswer asks until the answer has a text, and returns that answer.
func awaitAnswer(t *testing.T, client *harness.Client, question, text string) (answer string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%q in the answer to %q", text, question), func() bool {
		answer = client.Ask("c", question).Text
		return strings.Contains(answer, text)
	})
	return answer
}

func TestKnowledgeIsSearchedCitedAndFollowed(t *testing.T) {
	t.Parallel()
	tg := faketelegram.New()
	t.Cleanup(tg.Close)
	g := newLibrary(t, fmt.Sprintf(`channels = [{ name = "tg", plugin = "telegram", settings = { token = %q, api_url = %q },
		bindings = [{ direct = true, agent = "assistant", default_role = "operator" }] }]`, faketelegram.Token, tg.URL))
	const heading = `<w:p><w:pPr><w:outlineLvl w:val="0"/></w:pPr><w:r><w:t>Parking</w:t></w:r></w:p>`
	samples.WriteFiles(t, g.Dir, map[string]string{
		"office/Cars.DOCX":   string(samples.DOCX(heading+samples.Paragraph("Use the north lot."), nil)),
		"office/prices.xlsx": string(samples.XLSX([][]any{{"espresso", 2}}, "", nil)),
	})
	g.Start()
	client := g.Connect(g.AddUser(ada))
	awaitAnswer(t, client, "How many holidays do I get?", `"handbook/leave.md", at "Leave > Holidays"`)
	awaitAnswer(t, client, "north", `"handbook/office/Cars.DOCX", at "Parking"`)
	awaitAnswer(t, client, "espresso", `"handbook/office/prices.xlsx", at "sheet Sheet1"`)
	awaitAnswer(t, client, "read keys.txt", "The password is [redacted]")
	samples.WriteFiles(t, g.Dir, map[string]string{"data/notes.txt": "faketelegram openai"})
	for _, path := range []string{"parley.toml", "data/notes.txt", "data/secret"} {
		awaitAnswer(t, client, "read "+path, "no document has that path")
	}
	awaitAnswer(t, client, "openai", "No passage was found")

	samples.WriteFiles(t, g.Dir, map[string]string{"leave.md": "# Leave\n## Holidays\nEveryone has 30 days.\n", "new.md": "Dogs are welcome."})
	if answer := client.Ask("c", "holidays").Text; strings.Contains(answer, "28 days") {
		t.Errorf("the old text was served: %s", answer)
	}
	awaitAnswer(t, client, "dog", "Dogs are welcome.")
	tg.Say(faketelegram.Message{Chat: 7, From: 7, Text: "holidays"})
	harness.Eventually(t, "the answer on Telegram", func() bool { return strings.Contains(strings.Join(tg.Texts(7), ""), "30 days") })

	g.Restart()
	g.AwaitOutput("files=5 read=0")
}

func TestDoctorNamesTheKnowledgeThatCannotBeRead(t *testing.T) {
	t.Parallel()
	harness.UsePlainBinary(t) // The race detector makes the PDF library take minutes to compile.
	g := newLibrary(t)
	diagnose := func(lines ...string) {
		t.Helper()
		report := g.Run("doctor").Succeed()
		for _, line := range append(lines, `"broken.docx": It is damaged`, `"outside": It is a symbolic link`, `"parley.toml": It is the gateway's own`) {
			if !strings.Contains(report, line) {
				t.Errorf("doctor does not say %q:\n%s", line, report)
			}
		}
	}
	samples.WriteFiles(t, g.Dir, map[string]string{"broken.docx": "PK\x03\x04"})
	must(t, os.Symlink(t.TempDir(), filepath.Join(g.Dir, "outside")))
	diagnose("documents that can be read: 2")

	samples.WriteFiles(t, g.Dir, map[string]string{
		"locked.pdf": string(samples.LockedPDF()),
		"scan.pdf":   string(samples.PDF("", samples.Page{Scanned: true})),
		"guide.pdf":  string(samples.PDF("", samples.Page{Text: "Welcome"}, samples.Page{Text: "Fire drill"}, samples.Page{Scanned: true})),
	})
	g.Start()
	g.AwaitOutput("knowledge.indexed")
	awaitAnswer(t, g.Connect(g.AddUser(ada)), "fire", `"handbook/guide.pdf", at "page 2"`)
	diagnose("documents that can be read: 3", `"locked.pdf": It is locked with a password.`, `"scan.pdf": It has no text`, `"guide.pdf": Some of its pages`)
}
