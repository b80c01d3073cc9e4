package chat_test

import (
	"testing"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestAUserManagesOnlyTheirOwnReminders(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		ctx := t.Context()
		g.EditConfig("max_steps = 3", "max_steps = 3\nbuiltin = ['reminders']")
		g.Send(g.Ada, "plans", `use reminder_create {"text":"Call Sam","in":"2h"}`)
		listed := chattest.Must(g.Chat.Reminders(ctx, g.Ada, "", 10))
		expect.Equal(t, "Ada's reminders", len(listed), 1)
		expect.Equal(t, "an admin's", len(chattest.Must(g.Chat.Reminders(ctx, g.Root, "", 10))), 0)

		id := listed[0].ID
		chattest.Refused(t, g.Chat.CancelReminder(ctx, g.Root, id), wire.CodeNotFound)
		reader := g.Ada
		reader.Scopes = []string{string(auth.ScopeRead)}
		chattest.Refused(t, g.Chat.CancelReminder(ctx, reader, id), wire.CodeForbidden)

		expect.NoError(t, g.Chat.CancelReminder(ctx, g.Ada, id))
		chattest.Refused(t, chattest.Err(g.Chat.Reminders(ctx, g.Ada, id, 10)), wire.CodeNotFound)
	})
}
