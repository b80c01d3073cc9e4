package matrix

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/wire"
)

// lookupTimeout is short, since the chat's later messages wait for one that is only context.
const lookupTimeout = 5 * time.Second

func (s *syncer) receive(ctx context.Context, e *event.Event, b *batch) error {
	encrypted := e.Type.Type == event.EventEncrypted.Type
	if !encrypted && e.Type.Type != event.EventMessage.Type {
		return nil
	}
	direct, err := s.account.isDirect(ctx, e.RoomID)
	if err != nil {
		return err
	}
	src := source(e.RoomID, e.Sender, direct)
	if encrypted {
		s.joined[e.RoomID] = true
		return s.unlock(ctx, lockedMessage{event: e, source: src, done: b.hold(), deadline: time.Now().Add(keyPatience)})
	}
	s.account.submit(e, src, b.hold())
	return nil
}

// submit calls done once the message is stored, refused or found not to be for the bot.
func (a *account) submit(e *event.Event, src wire.Source, done func()) {
	content := messageIn(e)
	// Bots write notices, and an edit is not a new prompt.
	if content == nil || content.MsgType == event.MsgNotice || content.RelatesTo.GetReplaceID() != "" {
		done()
		return
	}
	in := sdk.Incoming{
		Source: src, ID: e.ID.String(), Timestamp: time.UnixMilli(e.Timestamp),
		ThreadID: wire.ThreadID(content.RelatesTo.GetThreadParent()), ReplyToID: content.RelatesTo.GetNonFallbackReplyTo().String(),
		Files: a.filesOf(content),
	}
	in.Content, in.Mentioned = a.cutAddress(content)
	if earlier := content.RelatesTo.GetReplyTo(); earlier != "" && a.channel.admits(src) {
		in.Complete = func(ctx context.Context, in *sdk.Incoming) bool {
			a.addReply(ctx, in, e.RoomID, earlier)
			return a.isForBot(*in)
		}
	} else if !a.isForBot(in) {
		done()
		return
	}
	a.channel.inbox.Add(in, done)
}

func (a *account) isForBot(in sdk.Incoming) bool {
	hasContent := in.Content != "" || len(in.Files) > 0
	return hasContent && (in.Direct || in.Mentioned || !a.channel.settings.RequireMention)
}

// messageIn is nil unless the event is a well-formed message.
func messageIn(e *event.Event) *event.MessageEventContent {
	if e.Type.Type != event.EventMessage.Type {
		return nil
	}
	if err := e.Content.ParseRaw(event.EventMessage); err != nil && !errors.Is(err, event.ErrContentAlreadyParsed) {
		return nil
	}
	return e.Content.AsMessage()
}

func textOf(content *event.MessageEventContent) string {
	text := content.Body
	switch {
	case content.MsgType.IsMedia():
		text = content.GetCaption()
	case content.MsgType == event.MsgLocation:
		text += " (" + content.GeoURI + ")"
	case !content.MsgType.IsText():
		return ""
	}
	if content.RelatesTo.GetReplyTo() != "" {
		text = event.TrimReplyFallbackText(text)
	}
	return strings.TrimSpace(text)
}

// cutAddress returns the text without the bot's name before it. Clients write a mention into the text as a name or a link.
func (a *account) cutAddress(content *event.MessageEventContent) (text string, addressed bool) {
	me := a.client.UserID
	links := []string{"https://matrix.to/#/" + me.String(), me.URI().MatrixToURL()}
	html := event.TrimReplyFallbackHTML(content.FormattedBody)
	addressed = content.Mentions.Has(me) || slices.ContainsFunc(links, func(link string) bool { return strings.Contains(html, link+`"`) })
	text = textOf(content)
	names := slices.Clone(a.names)
	for _, link := range links {
		if label, _, found := strings.Cut(text, "]("+link+")"); found && strings.LastIndex(label, "[") == 0 {
			names = append(names, label+"]("+link+")")
		}
	}
	for _, name := range names {
		for _, form := range []string{name, "@" + name} {
			if len(text) < len(form) || !strings.EqualFold(text[:len(form)], form) {
				continue
			}
			// "Parley: hello" is addressed to the bot, and "Parley is down" is not.
			rest := text[len(form):] + " "
			punctuated := strings.ContainsRune(":,", rune(rest[0])) && strings.ContainsRune(" \n", rune(rest[1]))
			if punctuated || (strings.ContainsRune(" \n", rune(rest[0])) && (addressed || form[0] == '@')) {
				return strings.TrimSpace(rest[1:]), true
			}
		}
	}
	return text, addressed
}

// addReply takes an answer to the bot for addressed to it, and shows the model anyone else's message that the sender points at.
// In a thread, clients point each message at the one before it.
func (a *account) addReply(ctx context.Context, in *sdk.Incoming, room id.RoomID, to id.EventID) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	earlier, err := a.client.GetEvent(ctx, room, to)
	if err != nil {
		return
	}
	own := earlier.Sender == a.client.UserID
	in.Mentioned = in.Mentioned || own
	if own || in.ReplyToID == "" || sdk.IsCommand(in.Content) {
		return
	}
	earlier.RoomID = room
	if earlier.Type.Type == event.EventEncrypted.Type {
		earlier, err = a.cipher.decrypt(ctx, earlier)
		if err != nil {
			return
		}
	}
	if content := messageIn(earlier); content != nil {
		in.Files = append(in.Files, a.filesOf(content)...)
		if quote := textOf(content); quote != "" {
			in.Content = strings.TrimSpace("> " + strings.ReplaceAll(quote, "\n", "\n> ") + "\n\n" + in.Content)
		}
	}
}
