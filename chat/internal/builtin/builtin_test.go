package builtin_test

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

// send returns the file that the reply carries, as "name: content", and what the model was told.
func send(t *testing.T, g *chattest.Gateway, arguments map[string]any) (file, told string) {
	accepted := g.Send(g.Ada, "c", "use send_file "+string(chattest.Must(json.Marshal(arguments))))
	stored := chattest.Must(g.Store.Reply(t.Context(), accepted.ConversationID, accepted.Seq))
	for _, a := range stored.Attachments {
		_, data, err := g.Chat.OpenAttachment(t.Context(), g.Ada, a.ID)
		expect.NoError(t, err)
		file += a.Name + ": " + string(chattest.Must(io.ReadAll(data)))
	}
	prompt := g.Model.Prompt()
	return file, prompt[len(prompt)-1]
}

func TestSendFileSendsTextThatStaysText(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", `builtin = ["files"]`)
		for _, c := range []struct{ name, content, file, told string }{
			{"menu.csv", "dish,price\nCrème,-7.5\nTea,-\n", "menu.csv: dish,price\nCrème,-7.5\nTea,-\n", "goes to the user"},
			{"a.CSV", "=1+1,\"@SUM(A1)\";+cmd|x\n-2+3,\"-1,5 €\"", "a.CSV: '=1+1,\"'@SUM(A1)\";'+cmd|x\n'-2+3,\"-1,5 €\"", "apostrophe: 4"},
			{"b.csv", "-1,5+cmd|x", "b.csv: '-1,5+cmd|x", "apostrophe: 1"},
			{"c.csv", "-5,2027-01-02,Tea (green)", "c.csv: -5,2027-01-02,Tea (green)", "goes to the user"},
			{"d.csv", "\"Thanks, @bob\n- one (1)\",\"x;=cmd|y\"", "d.csv: \"Thanks, @bob\n- one (1)\",\"x;'=cmd|y\"", "apostrophe: 1"},
			{"a.md", "=1+1", "a.md: =1+1", "goes to the user"},
			{"../../notes", "key: " + chattest.Secret, "notes.txt: key: [redacted]", "goes to the user"},
			{"a.pdf", "text", "", "must end in one of .csv"},
			{"a.html", "<script>", "", "must end in"},
			{"a.csv.", "=1", "", "must end in"},
			{"a.txt", "", "", "empty"},
		} {
			file, told := send(t, g, map[string]any{"name": c.name, "content": c.content})
			expect.Equal(t, "the file", file, c.file)
			expect.Contains(t, told, c.told)
		}
		_, told := send(t, g, map[string]any{"name": "a.txt", "content": "x", "to": "bob@example.com"})
		expect.Contains(t, told, `unknown field "to"`)
	})
}

func TestAToolThatIsTakenAwayIsNotCalled(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", `builtin = ["files", "memory"]`)
		g.Send(g.Ada, "c", "ponder send_file")
		g.EditConfig(`"files", `, "")
		g.Model.Release()
		expect.Contains(t, g.History(g.Ada, "c")[1], "no longer available")
	})
}

func TestAToolServerNamedBuiltinKeepsItsOwnRules(t *testing.T) {
	chattest.Run(t, "[[tools]]\nname = 'builtin'\ncommand = ['never-started']\napproval = 'admin'", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", `builtin = ["files"]`)
		file, _ := send(t, g, map[string]any{"name": "a.txt", "content": "x"})
		expect.Equal(t, "a built-in tool needs no approval", strings.HasPrefix(file, "a.txt"), true)
	})
}
