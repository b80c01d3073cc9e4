package chat_test

import (
	"testing"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

func TestAUserManagesOnlyTheirOwnMemory(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		ctx := t.Context()
		first := chattest.Must(g.Chat.SaveMemory(ctx, g.Ada, "", "one"))
		second := chattest.Must(g.Chat.SaveMemory(ctx, g.Ada, "", "two"))
		chattest.Must(g.Chat.SaveMemory(ctx, g.Ada, first.ID, "first"))
		page := func(after string) store.Memory { return chattest.Must(g.Chat.Memories(ctx, g.Ada, after, 1))[0] }
		expect.Equal(t, "the pages", []string{page("").Text, page(first.ID).Text}, []string{"first", "two"})

		chattest.Refused(t, g.Chat.ForgetMemory(ctx, g.Root, first.ID), wire.CodeNotFound)
		chattest.Refused(t, chattest.Err(g.Chat.SaveMemory(ctx, g.Root, first.ID, "mine")), wire.CodeNotFound)
		reader := g.Ada
		reader.Scopes = []string{string(auth.ScopeRead)}
		chattest.Refused(t, g.Chat.ForgetMemory(ctx, reader, first.ID), wire.CodeForbidden)

		expect.NoError(t, g.Chat.ForgetMemory(ctx, g.Ada, second.ID))
		chattest.Refused(t, chattest.Err(g.Chat.Memories(ctx, g.Ada, second.ID, 1)), wire.CodeInvalidRequest)
	})
}
