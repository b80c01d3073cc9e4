package discord

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/wire"
)

const threadNameLength = 80

// accept reports whether an event's message is one to pass on, and finds out what translate needs.
func (c *channel) accept(ctx context.Context, m *message) bool {
	if !m.fromPerson() {
		return false
	}
	m.at = c.locate(ctx, m.GuildID, m.ChannelID)
	if m.at.guild == "" {
		c.rememberDirectChat(ctx, m.at.source(m.Author.ID))
	}
	m.ownRole = c.ownRole(ctx, m)
	return ctx.Err() == nil
}

// locate asks Discord once for each channel, since a message does not name its thread's parent.
func (c *channel) locate(ctx context.Context, guild, id string) location {
	if guild != "" && slices.Contains(c.boundGuilds(), guild) {
		ch, err := sdk.Patiently(ctx, func(ctx context.Context) (chat, error) { return c.lookUpChat(ctx, id) })
		if err == nil {
			return ch.location()
		}
	}
	return location{guild: guild, chat: id}
}

func (c *channel) boundGuilds() (guilds []string) {
	for _, b := range c.host.Policy().Bindings {
		if b.WorkspaceID != "" && !slices.Contains(guilds, b.WorkspaceID) {
			guilds = append(guilds, b.WorkspaceID)
		}
	}
	return guilds
}

func (c *channel) admits(src wire.Source) bool {
	_, err := c.host.Policy().Authorize(src, wire.OpMessageSend)
	return err == nil
}

// ownRole is the role that has the bot's name. Discord offers it beside the bot itself when someone types an @.
func (c *channel) ownRole(ctx context.Context, m *message) string {
	if len(m.MentionRoles) == 0 || !c.admits(m.at.source(m.Author.ID)) {
		return ""
	}
	// After a refusal the mention counts as another role's.
	roles, _ := sdk.Patiently(ctx, func(ctx context.Context) ([]role, error) { return c.lookUpRoles(ctx, m.at.guild) })
	for _, r := range roles {
		if r.Tags.BotID == c.self.Load().ID {
			return r.ID
		}
	}
	return ""
}

// translate makes no request. Those for names and quotes are left to Complete, where they hold up no other chat.
func (c *channel) translate(m *message) sdk.Incoming {
	self := c.self.Load()
	content := m.Content
	for _, address := range []string{"<@" + self.ID + ">", "<@!" + self.ID + ">", "<@&" + cmp.Or(m.ownRole, self.ID) + ">"} {
		content = strings.NewReplacer(address+" ", "", address, "").Replace(content)
	}
	addressed := content != m.Content
	content = strings.TrimSpace(content)
	if content == "" && len(m.Attachments) == 0 && !m.isForward() && m.commentOn == nil {
		content = "@" + self.Username
	}
	in := sdk.Incoming{
		Source: m.at.source(m.Author.ID), SenderName: c.directory.nameOf(m.at.guild, m.Author, m.Member),
		ID: m.ID, ThreadID: wire.ThreadID(m.at.thread), Content: content, Timestamp: m.Timestamp, Files: c.files(m),
		// A reply to the bot lists it among the mentions, and stays where it is.
		Mentioned: addressed || slices.ContainsFunc(m.Mentions, func(u user) bool { return u.ID == self.ID }),
		Metadata:  map[string]string{"channelMessageId": m.ID, "guildId": m.at.guild},
		Earlier:   func(ctx context.Context, limit int) ([]sdk.Incoming, error) { return c.earlier(ctx, m, limit) },
	}
	if m.Type == discordgo.MessageTypeReply {
		in.ReplyToID = m.Reference.MessageID
	}
	in.Complete = func(ctx context.Context, in *sdk.Incoming) bool {
		if !c.isForBot(ctx, m, *in) {
			// It is read when the bot is next addressed. Only a link code goes on now, overheard or refused, so that it is cancelled.
			in.Unaddressed = c.admits(in.Source)
			in.Quotes = forwardedLinkCodes(cmp.Or(m.commentOn, m))
			return sdk.ShowsLinkCode(in.Content) || len(in.Quotes) > 0
		}
		c.complete(ctx, m, in)
		content = in.Content
		return true
	}
	if addressed && m.at.allowsThreads {
		in.NewThread = func(ctx context.Context) (wire.ThreadID, error) { return c.startThread(ctx, m, content) }
	}
	return in
}

func (c *channel) translateEdit(m *message) sdk.Incoming {
	in := c.translate(m)
	in.Edited = true
	in.Timestamp = m.EditedAt
	return in
}

// isForBot is true of every message, unless the binding has a history. The bot then listens until it is addressed, except in its own threads.
func (c *channel) isForBot(ctx context.Context, m *message, in sdk.Incoming) bool {
	self := c.self.Load().ID
	_, listens := c.host.Policy().HistoryBinding(in.Source)
	repliesToBot := m.Referenced != nil && m.Referenced.Author.ID == self
	if !listens || in.Mentioned || repliesToBot || sdk.IsCommand(in.Content) {
		return true
	}
	// The edit may have removed the mention. The gateway ignores it unless its message has an open turn.
	if in.Edited && c.admits(in.Source) {
		return true
	}
	if m.at.thread == "" {
		return false
	}
	// If Discord will not say whose thread it is, an answer too many is better than none.
	thread, err := sdk.Patiently(ctx, func(ctx context.Context) (chat, error) { return c.lookUpChat(ctx, m.at.thread) })
	return err != nil || thread.OwnerID == self
}

// complete adds the names and the quotes.
func (c *channel) complete(ctx context.Context, m *message, in *sdk.Incoming) {
	names := c.namerFor(in.Source)
	in.ChatName = c.chatName(ctx, names, m.at)
	in.PrivateThread = m.at.privateThread
	in.SenderName = names.person(ctx, m.Author, m.Member)
	in.Content = names.readable(ctx, in.Content, m)
	if in.Edited {
		return
	}
	if in.ReplyToID != "" {
		in.Quotes = append(in.Quotes, c.quoteReplied(ctx, names, m))
	}
	in.Quotes = append(in.Quotes, c.quoteForwarded(ctx, names, cmp.Or(m.commentOn, m))...)
}

// namerFor makes no request for a sender who is not let in.
func (c *channel) namerFor(src wire.Source) *namer {
	names := &namer{channel: c, guild: src.WorkspaceID}
	if c.admits(src) {
		names.lookUps = maxLookUps
	}
	return names
}

func (c *channel) chatName(ctx context.Context, names *namer, at location) string {
	if at.guild == "" {
		return ""
	}
	return names.title(ctx, names.chat(ctx, at.innermost()))
}

func (c *channel) files(m *message) (files []sdk.File) {
	for _, a := range m.Attachments {
		files = append(files, sdk.File{
			Name: a.Filename, MimeType: a.ContentType, SizeBytes: a.Size,
			Open: func(ctx context.Context) (io.ReadCloser, error) { return sdk.Download(ctx, c.media, a.URL, nil) },
		})
	}
	return files
}

// startThread outlasts an outage, in which the sender could not even be told that it failed.
// A thread that starts from a message has that message's ID.
func (c *channel) startThread(ctx context.Context, m *message, content string) (wire.ThreadID, error) {
	if m.Thread.ID != "" {
		return wire.ThreadID(m.Thread.ID), nil
	}
	name := fmt.Sprintf("%.*s", threadNameLength, cmp.Or(strings.Join(strings.Fields(content), " "), "Conversation"))
	return sdk.Patiently(ctx, func(ctx context.Context) (wire.ThreadID, error) {
		_, err := request[struct{}](ctx, c, http.MethodPost, discordgo.EndpointChannelMessageThread(m.ChannelID, m.ID),
			discordgo.EndpointChannelThreads(m.ChannelID), map[string]any{"name": name})
		if _, code := refusal(err); code == discordgo.ErrCodeThreadAlreadyCreatedForThisMessage {
			err = nil
		}
		return wire.ThreadID(m.ID), classify(err)
	})
}
