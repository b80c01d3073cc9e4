package telegram

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/wire"
)

// reader turns Telegram's messages into the gateway's, for one connection.
type reader struct {
	channel *channel
	me      *gotgbot.User
	// interrupt ends the connection, and leaves what is unconfirmed to the next.
	interrupt context.CancelCauseFunc
}

// prepare turns one message, or the items of an album, into the work that it needs, which is nil if there is none.
// The work fails only if its ctx ends.
func (r reader) prepare(messages []*gotgbot.Message) (in sdk.Incoming, work func(context.Context) error) {
	m := messages[0]
	in.ChannelID = format[wire.ChannelID](m.Chat.Id)
	switch {
	case m.MigrateToChatId != 0:
		return in, func(ctx context.Context) error { return r.channel.migrate(ctx, m.Chat.Id, m.MigrateToChatId) }
	case m.MigrateFromChatId != 0:
		return in, func(ctx context.Context) error { return r.channel.migrate(ctx, m.MigrateFromChatId, m.Chat.Id) }
	case m.From == nil || m.From.IsBot || m.SenderChat != nil:
		// With sender_chat, from is a stand-in that many people share.
		return in, nil
	}
	in = r.incoming(messages)
	if (in.Content == "" && len(in.Files) == 0) || (!in.Direct && !in.Mentioned && r.channel.settings.RequireMention) {
		return in, nil
	}
	return in, func(ctx context.Context) error { return r.receive(ctx, in) }
}

func (r reader) receive(ctx context.Context, in sdk.Incoming) error {
	mayTransfer := false
	if len(in.Files) > 0 {
		// In Complete, the quota sees this wait as one for the platform.
		in.Complete = func(ctx context.Context, _ *sdk.Incoming) bool {
			mayTransfer = r.channel.transfers.Acquire(ctx, 1) == nil
			return mayTransfer
		}
	}
	defer func() {
		if mayTransfer {
			r.channel.transfers.Release(1)
		}
	}()
	_, err := r.channel.host.Handle(ctx, in)
	return err
}

// migrate fails only if ctx ends.
func (c *channel) migrate(ctx context.Context, from, to int64) error {
	if err := c.host.Alias(ctx, format[wire.ChannelID](from), format[wire.ChannelID](to)); err != nil && ctx.Err() == nil {
		c.host.Logger.Error("could not follow a group to its new ID: bind that", "event", "alias.refused", "from", from, "to", to, "error", err)
	}
	return ctx.Err()
}

// idOf adds the bot, or a new bot's messages would pass for repeats of the old one's.
func (r reader) idOf(m *gotgbot.Message) string {
	return messageID(m.Chat.Id, m.MessageId) + "/" + format[string](r.me.Id)
}

func (r reader) incoming(messages []*gotgbot.Message) sdk.Incoming {
	m := messages[0]
	in := sdk.Incoming{
		Source: wire.Source{
			ChannelID: format[wire.ChannelID](m.Chat.Id), Direct: m.Chat.Type == gotgbot.ChatTypePrivate, SenderID: format[wire.UserID](m.From.Id),
		},
		ID: r.idOf(m), Timestamp: time.Unix(m.Date, 0),
		Metadata: map[string]string{"channelMessageId": format[string](m.MessageId), "chatType": m.Chat.Type},
	}
	// A chain of replies has a thread ID too, but nothing can be sent to it.
	if m.IsTopicMessage {
		in.ThreadID = format[wire.ThreadID](m.MessageThreadId)
	}
	var texts []string
	for _, item := range messages {
		if forAnotherBot(item, r.me) {
			return sdk.Incoming{}
		}
		text, addressed := contentOf(item, r.me)
		if text != "" {
			texts = append(texts, text)
		}
		in.Mentioned = in.Mentioned || addressed
		in.Files = append(in.Files, r.filesOf(item)...)
	}
	in.Content = strings.Join(texts, "\n\n")
	// In a topic, a message that replies to nothing replies to the topic's creation.
	if earlier := m.ReplyToMessage; earlier != nil && earlier.ForumTopicCreated == nil {
		r.addReply(&in, earlier, m.Quote)
	}
	return in
}

// addReply shows the model what the sender points at, which in a group it has usually not seen.
func (r reader) addReply(in *sdk.Incoming, earlier *gotgbot.Message, chosen *gotgbot.TextQuote) {
	own := earlier.From != nil && earlier.From.Id == r.me.Id
	in.ReplyToID = r.idOf(earlier)
	in.Mentioned = in.Mentioned || own
	if sdk.IsCommand(in.Content) || (in.Content == "" && len(in.Files) == 0) {
		return
	}
	var quote string
	if !own {
		quote = earlier.GetText()
		in.Files = append(in.Files, r.filesOf(earlier)...)
	}
	if chosen != nil {
		quote = chosen.Text
	}
	if quote != "" {
		in.Content = "> " + strings.ReplaceAll(quote, "\n", "\n> ") + "\n\n" + in.Content
	}
}

func (r reader) filesOf(m *gotgbot.Message) []sdk.File {
	file := func(id, name, mimeType string, size int64) []sdk.File {
		return []sdk.File{{Name: name, MimeType: mimeType, SizeBytes: size, Open: func(ctx context.Context) (io.ReadCloser, error) {
			return r.open(ctx, id)
		}}}
	}
	switch {
	case len(m.Photo) > 0:
		// The sizes ascend. Take the largest that the gateway will.
		best := m.Photo[0]
		for _, size := range m.Photo {
			if size.FileSize <= r.channel.host.Limits().AttachmentBytes {
				best = size
			}
		}
		return file(best.FileId, "photo.jpg", "image/jpeg", best.FileSize)
	case m.Document != nil:
		return file(m.Document.FileId, m.Document.FileName, m.Document.MimeType, m.Document.FileSize)
	case m.Voice != nil:
		return file(m.Voice.FileId, "voice.ogg", cmp.Or(m.Voice.MimeType, "audio/ogg"), m.Voice.FileSize)
	case m.Audio != nil:
		return file(m.Audio.FileId, m.Audio.FileName, m.Audio.MimeType, m.Audio.FileSize)
	case m.Video != nil:
		return file(m.Video.FileId, cmp.Or(m.Video.FileName, "video.mp4"), m.Video.MimeType, m.Video.FileSize)
	case m.VideoNote != nil:
		return file(m.VideoNote.FileId, "video.mp4", "video/mp4", m.VideoNote.FileSize)
	}
	return nil
}

// open does not give a file up for an outage: the whole message then waits for the next connection.
func (r reader) open(ctx context.Context, fileID string) (io.ReadCloser, error) {
	body, err := r.channel.download(ctx, fileID)
	if _, classified := errors.AsType[*wire.DeliveryError](err); err != nil && !classified && ctx.Err() == nil {
		if _, outage := r.channel.login(ctx); outage != nil {
			r.interrupt(outage)
		}
	}
	return body, err
}

func (c *channel) download(ctx context.Context, fileID string) (io.ReadCloser, error) {
	file, err := c.bot.GetFileWithContext(ctx, fileID, nil)
	if refused(err, http.StatusBadRequest, "too big") {
		return nil, errors.Join(sdk.Permanent(err), wire.Errorf(wire.CodeTooLarge, "Telegram lets a bot download no file over 20 MB"))
	}
	if err != nil {
		return nil, classify(err)
	}
	return sdk.Download(ctx, c.http, file.URL(c.bot, nil), nil)
}
