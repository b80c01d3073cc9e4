package command_test

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func TestPeopleSeeChangeAndDeleteTheirMemoryInAChat(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		eve := g.Direct("irc", "eve")
		expect.Contains(t, eve.Say("/memory"), "has no memory")
		g.EditConfig("max_steps = 3", `builtin = ["memory"]`)
		eve.Say("use memory_save {\"text\": \"Is vegetarian\\n@everyone `x`\"}")
		list := eve.Say("/memory")
		id := chattest.Quoted(list)
		expect.Contains(t, list, "about you", "`Is vegetarian @everyone 'x'`")
		expect.Contains(t, g.Direct("irc", "joe").Say("/forget "+id), "no memory with that ID")
		expect.Contains(t, eve.Say("/memory what is this"), "an ID from it")
		expect.Contains(t, eve.Say("/memory "+id), "the text is empty")
		expect.Equal(t, "a change", eve.Say("/memory "+strings.ToUpper(id)+" Is vegan"), "Changed.")
		expect.Contains(t, eve.Say("/memory"), "\n\n- `"+id+"`: `Is vegan`\n\n")
		expect.Contains(t, eve.Say("/forget"), "an ID from /memory")
		expect.Contains(t, eve.Say("/forget `"+id+"`"), "Forgotten")
		expect.Contains(t, eve.Say("/forget all"), "nothing to forget")
	})
}

func TestOnlyAChatsAdminClearsItsMemory(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.EditConfig("max_steps = 3", `builtin = ["memory"]`)
		g.Group("ada").Say(`use memory_save {"text": "We ship on Friday"}`)
		expect.Contains(t, g.Group("eve").Say("/memory"), "in this group", "`We ship on Friday`, from `irc:ada`")
		expect.Contains(t, g.Group("eve").Say("/forget all"), "only an admin")
		expect.Contains(t, g.Group("boss").Say("/forget all"), "All is forgotten")
		expect.Contains(t, g.Group("eve").Say("/memory"), "Nothing is remembered")
	})
}
