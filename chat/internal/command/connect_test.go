package command_test

import (
	"testing"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func TestOnlyAnAdminIsOfferedASharedAccount(t *testing.T) {
	chattest.Run(t, "[[tools]]\nname = 'crm'\nurl = 'https://crm.test'\noauth = 'shared'", func(t *testing.T, g *chattest.Gateway) {
		chat := g.Direct("irc", "sam")
		expect.Contains(t, chat.Say("/connect"), "No tool server here")
		expect.Contains(t, chat.Say("/connect crm"), "only an admin")
		expect.Contains(t, chat.Say("/disconnect crm"), "only an admin")

		chat.Link(g.Root)
		expect.Contains(t, chat.Say("/connect"), "`crm`: not connected (shared by everyone)")
		expect.Contains(t, chat.Say("/connect `crm`"), "everyone will share", "root@example.com", "http://127.0.0.1:14242/#/connect/")
		expect.Contains(t, chat.Say("/disconnect"), "name the tool server")
		expect.Contains(t, g.Group("boss").Say("/connect crm"), "others can read")
	})
}
