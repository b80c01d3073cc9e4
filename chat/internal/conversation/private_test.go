package conversation_test

import (
	"testing"

	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

func TestAConversationIsPrivateWhileOnlyItsPersonCanReadIt(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		direct := &store.Origin{Source: &wire.Source{Direct: true}}
		private := func(id wire.ConversationID, user wire.UserID, origin *store.Origin) bool {
			c := chattest.Must(g.Store.ConversationByID(t.Context(), id))
			return chattest.Must(conversation.IsPrivate(t.Context(), g.Store, c, user, origin))
		}
		begin := func(chat chattest.Chat) wire.ConversationID {
			return chattest.Must(g.Submit(chat.Message("hello"))).ConversationID
		}
		expect.Equal(t, "a guest's direct chat", private(begin(g.Direct("irc", "eve")), "", direct), true)
		expect.Equal(t, "a group", private(begin(g.Group("eve")), "", &store.Origin{Source: &wire.Source{}}), false)

		own := g.Send(g.Ada, "c", "hello").ConversationID
		expect.Equal(t, "a user's own", private(own, g.Ada.UserID, nil), true)
		expect.Equal(t, "another's", private(own, g.Bob.UserID, nil), false)
		expect.Equal(t, "a schedule that posts to a chat", private(own, g.Ada.UserID, &store.Origin{}), false)

		link := g.Direct("irc", "ada").Link(g.Ada)
		expect.Equal(t, "a linked direct chat", private(begin(g.Direct("irc", "ada")), g.Ada.UserID, direct), true)
		chattest.Must(g.Chat.Attach(t.Context(), g.Ada, "c", link))
		g.Group("ada").Say("/attach " + string(own))
		expect.Equal(t, "with a direct chat attached, and a group that only asks to be", private(own, g.Ada.UserID, direct), true)
		chattest.Must(g.Chat.ConfirmSurface(t.Context(), g.Ada, chattest.Must(g.Chat.Surfaces(t.Context(), g.Ada, "c", "", 10))[1].ID))
		expect.Equal(t, "with a group attached", private(own, g.Ada.UserID, direct), false)

		g.EditConfig(`name = "irc"`, "name = 'irc'\nservice_user = 'bob@example.com'")
		served := begin(g.Direct("irc", "eve"))
		expect.Equal(t, "a direct chat that a service user reads", private(served, "", direct), false)
		expect.Equal(t, "the same, for the service user", private(served, g.Bob.UserID, nil), false)
	})
}
