package telegram

import (
	"cmp"
	"context"
	"errors"
	"hash/crc32"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/wire"
)

// groupEditInterval keeps previews within the 20 messages a minute that a group takes.
const groupEditInterval = 3 * time.Second

var errTooSoon = errors.New("the group's last preview is too recent")

// destination is a chat, and a topic in it or 0.
type destination struct{ chat, topic int64 }

// private relies on the IDs of groups being negative.
func (p destination) private() bool { return p.chat > 0 }

// withDestination makes a call about the route's target, and follows a group that has moved: the next try goes to its new ID.
func (c *channel) withDestination(ctx context.Context, route wire.Route, call func(destination) error) error {
	chat, badChat := strconv.ParseInt(string(route.ResponseTarget.ChannelID), 10, 64)
	topic, badTopic := strconv.ParseInt(cmp.Or(string(route.ResponseTarget.ThreadID), "0"), 10, 64)
	if badChat != nil || badTopic != nil {
		return sdk.Unavailable(errors.New("a Telegram chat or topic is named by its number"))
	}
	err := call(destination{chat, topic})
	if moved := errorParameters(err).MigrateToChatId; moved != 0 {
		if err := c.migrate(ctx, chat, moved); err != nil {
			return err
		}
		if c.host.Policy().CurrentID(route.AuthorizationChannelID) == format[wire.ChannelID](moved) {
			return err
		}
	}
	return classify(err)
}

func (c *channel) Send(ctx context.Context, e wire.Egress) error {
	s := markdownStyle()
	if e.Message.ContentKind == wire.ContentText {
		s = literalStyle()
	}
	return c.host.Deliver(ctx, e, s.split(e.Message.Content), func(ctx context.Context, part sdk.Part) (id string, err error) {
		return "", c.withDestination(ctx, part.Route, func(to destination) error {
			_, err := c.post(ctx, to, part, s)
			return err
		})
	})
}

func (c *channel) Split(markdown string) []string { return markdownStyle().split(markdown) }

// Preview shows a draft in a private chat. Elsewhere, and where drafts are refused, it posts a message and edits it.
func (c *channel) Preview(ctx context.Context, part sdk.Part) (id string, err error) {
	err = c.withDestination(ctx, part.Route, func(to destination) (err error) {
		if to.private() && part.EditID == "" {
			if err := c.draft(ctx, to, part); !refused(err, http.StatusBadRequest) && !refused(err, http.StatusNotFound) {
				return err
			}
		}
		if !to.private() && !c.groupEdits.take(to.chat) {
			return errTooSoon
		}
		id, err = c.post(ctx, to, part, markdownStyle())
		return err
	})
	return id, err
}

func (c *channel) draft(ctx context.Context, to destination, part sdk.Part) error {
	id := int64(crc32.ChecksumIEEE([]byte(part.Key))>>1 | 1)
	return markdownStyle().write(part.Text, func(text, mode string) error {
		_, err := c.bot.SendMessageDraftWithContext(ctx, to.chat, id, &gotgbot.SendMessageDraftOpts{MessageThreadId: to.topic, Text: text, ParseMode: mode})
		return err
	})
}

// post asks for no link preview, for which Telegram would fetch any URL that a model writes.
func (c *channel) post(ctx context.Context, to destination, part sdk.Part, s style) (id string, err error) {
	noPreview := &gotgbot.LinkPreviewOptions{IsDisabled: true}
	if edited := messageIn(to.chat, part.EditID); edited != 0 {
		return part.EditID, s.write(part.Text, func(text, mode string) error {
			_, _, err := c.bot.EditMessageTextWithContext(ctx, &gotgbot.EditMessageTextOpts{
				ChatId: to.chat, MessageId: edited, Text: text, ParseMode: mode, LinkPreviewOptions: noPreview,
			})
			if refused(err, http.StatusBadRequest, "message is not modified") {
				return nil
			}
			return err
		})
	}
	options := &gotgbot.SendMessageOpts{MessageThreadId: to.topic, LinkPreviewOptions: noPreview}
	if answered := messageIn(to.chat, part.ReplyToID); answered != 0 && !to.private() {
		options.ReplyParameters = &gotgbot.ReplyParameters{MessageId: answered, AllowSendingWithoutReply: true}
	}
	err = s.write(part.Text, func(text, mode string) error {
		options.ParseMode = mode
		sent, err := c.bot.SendMessageWithContext(ctx, to.chat, text, options)
		if err == nil {
			id = messageID(to.chat, sent.MessageId)
		}
		return err
	})
	return id, err
}

// write sends text as HTML, and once more as plain text if the markup is refused.
func (s style) write(text string, send func(text, mode string) error) error {
	s, plain := s.forText(text)
	err := send(s.html(text), gotgbot.ParseModeHTML)
	if refused(err, http.StatusBadRequest, "entit", "url") {
		return send(plain, gotgbot.ParseModeNone)
	}
	return err
}

// Typing needs no ending: the indicator goes with the next message, or after five seconds.
func (c *channel) Typing(ctx context.Context, route wire.Route, typing bool) error {
	if !typing {
		return nil
	}
	return c.withDestination(ctx, route, func(to destination) error {
		_, err := c.bot.SendChatActionWithContext(ctx, to.chat, gotgbot.ChatActionTyping, &gotgbot.SendChatActionOpts{MessageThreadId: to.topic})
		return err
	})
}

// editBudget holds the groups that had a preview within groupEditInterval.
type editBudget struct {
	mu   sync.Mutex
	last map[int64]time.Time
}

func (b *editBudget) take(chat int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.last, func(_ int64, at time.Time) bool { return time.Since(at) >= groupEditInterval })
	_, recent := b.last[chat]
	if !recent {
		b.last[chat] = time.Now()
	}
	return !recent
}
