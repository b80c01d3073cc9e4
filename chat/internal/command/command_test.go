package command_test

import (
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestHelpAndTheManifestListWhatTheSurfaceHas(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		var names []string
		for _, info := range chat.Manifest().Commands {
			names = append(names, info.Name)
		}
		expect.Equal(t, "the manifest", names, strings.Fields("help new model thinking status usage timezone memory forget reminders stop retry approve deny"))
		expect.Equal(t, "lines of a client's help", strings.Count(g.Command(g.Ada, "c", "h").Result.Message, "- `/"), len(names))
		expect.Contains(t, g.Group("eve").Say("/help"), "`/link <code>`", "`/stop <approval>`")
		chattest.Refused(t, g.Command(g.Ada, "c", "/link").Cause, wire.CodeInvalidRequest, "there is no command")
		expect.Equal(t, "an unknown command in a chat", g.Group("eve").Say("/shrug"), "re: /shrug")
	})
}

func TestNewHidesEarlierTurnsFromTheModelOnly(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "before")
		expect.Equal(t, "success", g.Command(g.Ada, "c", "/new").Result.Success, true)
		g.Send(g.Ada, "c", "after")
		expect.Equal(t, "the prompt", g.Model.Prompt(), []string{"after"})
		expect.Equal(t, "stored messages", len(g.History(g.Ada, "c")), 4)
	})
}

func TestModelAndThinkingHoldForLaterTurns(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		expect.Equal(t, "the choices", g.Command(g.Ada, "c", "/model").Result.Message, "The model is fake/small. You can choose from: fake/small, fake/large.")
		expect.Equal(t, "the new model", g.Command(g.Ada, "c", "/model large").Info.ModelID, "large")
		expect.Equal(t, "the new level", g.Command(g.Ada, "c", "/thinking HIGH").Info.ThinkingLevel, wire.ThinkingHigh)
		chattest.Refused(t, g.Command(g.Ada, "c", "/model huge").Cause, wire.CodeInvalidRequest, "offers only these models")
		chattest.Refused(t, g.Command(g.Ada, "c", "/thinking hard").Cause, wire.CodeInvalidRequest, "thinking level")
		g.Send(g.Ada, "c", "hold on")
		expect.Equal(t, "the request", []any{g.Model.Last().Model, g.Model.Last().Thinking}, []any{"large", wire.ThinkingHigh})
		expect.Equal(t, "the status", g.Command(g.Ada, "c", "/status").Result.Message,
			"Agent assistant on fake/large, thinking high. Turns: 1, of which 1 running or queued.")
		expect.Contains(t, g.Command(g.Ada, "c", "/usage").Result.Message, "Today: 0 tokens")
	})
}

func TestACommandThatChangesNothingCreatesNoConversation(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		expect.Equal(t, "the conversation's ID", g.Command(g.Ada, "", "/thinking").Result.ConversationID, "")
		expect.Equal(t, "conversations", len(chattest.Must(g.Chat.Conversations(t.Context(), g.Ada, "", 10))), 0)
	})
}

func TestARefusalInAChatIsAnsweredAndAudited(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		expect.Equal(t, "an operator", g.Group("eve").Say("/model large"), "only an admin of this chat may use /model")
		expect.Equal(t, "the audit log", g.Audited(), []string{"access refused"})
		expect.Equal(t, "an admin", g.Group("boss").Say("/model large"), "The model is now fake/large.")
	})
}

func TestARedeliveredCommandDoesNothing(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		eve := g.Group("eve")
		message := eve.Message("/new")
		chattest.Must(g.Submit(message))
		expect.Contains(t, eve.Say("first"), "Started afresh")
		expect.Equal(t, "a duplicate", chattest.Must(g.Submit(message)).Duplicate, true)
		expect.Equal(t, "the chat", eve.Say("second"), "re: second")
		expect.Equal(t, "messages in the prompt", len(g.Model.Prompt()), 3)
	})
}

func TestStoppingAChatTakesAnApprovalThatWorksOnce(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		boss := g.Group("boss")
		expect.Equal(t, "before any message", boss.Say("/approve"), "there is no conversation here yet")
		boss.Say("hold on")
		stop := chattest.Quoted(boss.Say("/approve"))
		expect.Equal(t, "the chat", boss.Say(stop), "Stopped.\nfirst ")
		chattest.Refused(t, boss.Try(stop), wire.CodeForbidden, "spent")
	})
}

func TestApproveAndDenyTakeOneID(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Send(g.Ada, "c", "call deploy")
		chattest.Refused(t, g.Command(g.Root, "", "/deny two words").Cause, wire.CodeInvalidRequest, "send /deny and the one ID")
		chattest.Refused(t, g.Command(g.Root, "", "/approve unknown").Cause, wire.CodeNotFound)
		expect.Equal(t, "the answer", g.Command(g.Root, "", "/deny "+g.OpenApproval()).Result.Message, "Denied the call to `deploy`.")
		expect.Contains(t, g.History(g.Ada, "c")[1], "This call was denied")
	})
}

func TestLinkAndUnlink(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		direct := g.Direct("irc", "ada")
		code := chattest.Must(g.Chat.NewLinkCode(t.Context(), g.Ada)).Code
		expect.Equal(t, "before", direct.Say("/unlink"), "this account is not linked")
		expect.Contains(t, direct.Say("/link"), "get a link code")
		expect.Contains(t, direct.Say(code), "Linked to `ada@example.com`")
		expect.Equal(t, "afterwards", direct.Say("/unlink"), "Unlinked.")
		expect.Contains(t, direct.Say("/link "+code), "wrong, used or expired")
		expect.Contains(t, g.Group("ada").Say("/link "+code), "posted in a group is void")
	})
}

func TestConversationsAttachAndDetach(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		direct := g.Direct("irc", "ada")
		expect.Contains(t, direct.Say("/conversations"), "link this account first")
		direct.Link(g.Ada)
		expect.Equal(t, "with none", direct.Say("/conversations"), "You have no conversations yet.")
		g.Send(g.Ada, "trip", "a private title")
		chattest.Pass(time.Second)
		direct.Say("said here")

		list := direct.Say("/conversations")
		expect.Contains(t, list, "`said here` from `irc`", "(this chat)", "`trip` from `api`")
		expect.Equal(t, "a title from elsewhere is shown", strings.Contains(list, "private title"), false)
		expect.Contains(t, g.Group("ada").Say("/conversations"), "ask in a direct chat")
		expect.Contains(t, direct.Say("/attach nothing"), "no such conversation")
		expect.Contains(t, direct.Say("/attach trip"), "confirm within 15 minutes")
		expect.Contains(t, direct.Say("/detach"), "not attached")
		for range 2 {
			expect.Contains(t, direct.Say("/attach "+chattest.Quoted(list)), "This chat is now attached")
		}
		expect.Contains(t, direct.Say("/detach"), "Detached.")
	})
}

func TestOnlyItsOwnerOrAnAdminDetachesAGroup(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Direct("irc", "ada").Link(g.Ada)
		g.Send(g.Ada, "trip", "hello")
		g.Group("ada").Say("/attach")
		pending := chattest.Must(g.Chat.Surfaces(t.Context(), g.Ada, "trip", "", 10))
		chattest.Must(g.Chat.ConfirmSurface(t.Context(), g.Ada, pending[0].ID))
		expect.Contains(t, g.Group("eve").Say("/detach"), "only the person who attached")
		expect.Contains(t, g.Group("boss").Say("/detach"), "Detached.")
	})
}
