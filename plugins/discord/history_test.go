package discord_test

import (
	"testing"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakediscord"
	"github.com/parley/parley/wire"
)

func (w *world) withHistory() *world {
	for i := range w.config.Policy.Bindings {
		w.config.Policy.Bindings[i].History = 10
	}
	return w
}

// saidLongAgo posts a message that the bot never gets as its own.
func (w *world) saidLongAgo(channel, author, text string) string {
	return w.fake.Post(fakediscord.Message{ChannelID: channel, AuthorID: author, Content: text, Time: lastYear})
}

func historyOf(in wire.Ingress) (lines []string) {
	for _, earlier := range in.History {
		lines = append(lines, earlier.SenderName+": "+earlier.Content)
	}
	return lines
}

func TestMentionThatOpensAThreadSeesItsChannel(t *testing.T) {
	w := prepare(t).withHistory()
	w.fake.SetPerson(ada, fakediscord.Person{DisplayName: "Ada", Nickname: "Countess"})
	w.saidLongAgo(chat, ada, "We ship on Friday.")
	w.saidLongAgo(chat, eve, "a stranger's words")
	w.saidLongAgo(chat, ada, mention+" /help")
	other := container(chat)
	other.Time = lastYear
	w.fake.Post(other)
	w.saidLongAgo(chat, ada, "No, Monday, see <#"+chat+">.")
	w.connect()

	in := w.say(chat, mention+" what did we decide?")
	thread := string(in.Message.ThreadID)
	want := []string{"Countess: We ship on Friday.", "Countess: No, Monday, see #general."}
	expect.Equal(t, "the history", historyOf(in), want)
	w.reply(in, "Monday.")
	w.fake.Say(chat, ada, "later, in the channel")
	expect.Equal(t, "the next message for the bot", w.say(thread, "why?").Message.Content, "why?")

	in = w.say(thread, "and who said so?")
	expect.Equal(t, "in the thread", historyOf(in), append(want, "Countess: @Parley what did we decide?", "Countess: why?"))
	expect.Equal(t, "its name", in.ChatName, "#general / what did we decide?")
}

func TestOtherThreadsSeeOnlyTheirRoot(t *testing.T) {
	w := prepare(t)
	forum := w.fake.SetChannel(fakediscord.Channel{Type: fakediscord.Forum, Name: "help"})
	w.saidLongAgo(chat, ada, "unrelated")
	root := w.saidLongAgo(chat, ada, "the root")
	w.fake.SetChannel(fakediscord.Channel{ID: root, Type: fakediscord.Thread, ParentID: chat, OwnerID: ada})
	rootless := w.fake.SetChannel(fakediscord.Channel{Type: fakediscord.Thread, ParentID: chat, OwnerID: ada})
	w.bind(guild, wire.ChannelID(forum)).withHistory().connect()
	expect.Equal(t, "a thread from a message", historyOf(w.say(root, mention+" summarise")), []string{"user3001: the root"})
	expect.Equal(t, "a thread from none", historyOf(w.say(rootless, mention+" summarise")), nil)

	post := w.fake.SetChannel(fakediscord.Channel{Type: fakediscord.Thread, ParentID: forum, OwnerID: ada, Name: "Printer on fire"})
	w.fake.Post(fakediscord.Message{ID: post, ChannelID: post, AuthorID: ada, Content: "what now?"})
	in := w.say(post, mention+" hurry")
	expect.Equal(t, "a forum post's title", in.ChatName, "#help / Printer on fire")
	expect.Equal(t, "its history", historyOf(in), []string{"user3001: what now?"})
}

func TestHistoryIsReadOnlyWhereTheBindingAsks(t *testing.T) {
	w := prepare(t)
	w.saidLongAgo(chat, ada, "earlier")
	expect.Equal(t, "history", historyOf(w.connect().say(chat, "hello")), nil)
	expect.Equal(t, "readings, of which one is the catch-up", w.calls(fakediscord.ListMessages), 1)
}

func TestEditThatRemovesTheMentionFollowsItsMessage(t *testing.T) {
	w := prepare(t).withHistory().connect()
	w.say(chat, mention+" the backlog has been read")
	stored := make(chan struct{})
	w.Intercept(func(in wire.Ingress) error {
		if in.Message.Content == "delete prod" {
			<-stored
		}
		return nil
	})
	id := w.fake.Say(chat, ada, mention+" delete prod")
	w.fake.Edit(id, "never mind")
	// This waits in the channel's queue, where the edit would be ahead of it.
	w.fake.Say(chat, ada, "/help")
	next := w.Next()
	close(stored)
	expect.Equal(t, "while the message is on its way", next.Message.Content, "/help")
	expect.Equal(t, "the message", w.Next().Message.Content, "delete prod")
	edit := w.Next()
	expect.Equal(t, "the edit", []any{edit.Operation, edit.NativeMessageID, edit.Message.Content}, []any{wire.OpMessageEdit, id, "never mind"})
}

func TestAPrivateThreadIsMarked(t *testing.T) {
	const privateThread = 12
	w := prepare(t)
	open := w.fake.SetChannel(fakediscord.Channel{Type: fakediscord.Thread, ParentID: chat, OwnerID: ada})
	closed := w.fake.SetChannel(fakediscord.Channel{Type: privateThread, ParentID: chat, OwnerID: ada})
	w.connect()
	expect.Equal(t, "private", []bool{w.say(open, mention+" hi").PrivateThread, w.say(closed, mention+" hi").PrivateThread}, []bool{false, true})
}
