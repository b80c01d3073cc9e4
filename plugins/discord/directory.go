package discord

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/parley/parley/wire"
)

// remembered bounds each cache.
const remembered = 4096

// chat is a channel, a thread or a direct chat.
type chat struct {
	ID            string                `json:"id"`
	Type          discordgo.ChannelType `json:"type"`
	GuildID       string                `json:"guild_id"`
	ParentID      string                `json:"parent_id"`
	OwnerID       string                `json:"owner_id"`
	Name          string                `json:"name"`
	LastMessageID string                `json:"last_message_id"`
	Metadata      struct {
		ArchivedAt time.Time `json:"archive_timestamp"`
	} `json:"thread_metadata"`
}

func (ch chat) isThread() bool { return (&discordgo.Channel{Type: ch.Type}).IsThread() }

// isForum reports whether a channel has only threads, and no messages of its own.
func (ch chat) isForum() bool {
	return ch.Type == discordgo.ChannelTypeGuildForum || ch.Type == discordgo.ChannelTypeGuildMedia
}

// location is where a message stands.
type location struct {
	// guild is empty for a direct chat, and thread outside a thread. Chat is the channel that authorizes.
	guild, chat, thread          string
	allowsThreads, privateThread bool
}

// location follows only a thread to its parent: a channel's parent is its category.
func (ch chat) location() location {
	if ch.isThread() {
		return location{guild: ch.GuildID, chat: ch.ParentID, thread: ch.ID, privateThread: ch.Type == discordgo.ChannelTypeGuildPrivateThread}
	}
	return location{guild: ch.GuildID, chat: ch.ID, allowsThreads: ch.Type == discordgo.ChannelTypeGuildText || ch.Type == discordgo.ChannelTypeGuildNews}
}

func (p location) source(sender string) wire.Source {
	return wire.Source{WorkspaceID: p.guild, ChannelID: wire.ChannelID(p.chat), Direct: p.guild == "", SenderID: wire.UserID(sender)}
}

// innermost is the chat that holds the message.
func (p location) innermost() string { return cmp.Or(p.thread, p.chat) }

type role struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Tags struct {
		BotID string `json:"bot_id"`
	} `json:"tags"`
}

// directory remembers what Discord has said of chats, roles and people.
type directory struct {
	chats *lru.Cache[string, chat]
	// hidden has the chats that Discord would not describe. It bans an address that is refused too often.
	hidden *lru.Cache[string, bool]
	roles  *lru.Cache[string, []role]
	// nicknames come with events, but not with a quote or the history.
	nicknames *lru.Cache[memberKey, string]
}

type memberKey struct{ guild, user string }

func newDirectory() directory {
	return directory{
		chats: newCache[string, chat](), hidden: newCache[string, bool](),
		roles: newCache[string, []role](), nicknames: newCache[memberKey, string](),
	}
}

func newCache[K comparable, V any]() *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](remembered) // fails only for a size below 1
	return cache
}

func (d directory) clear() {
	d.chats.Purge()
	d.hidden.Purge()
	d.roles.Purge()
}

func (d directory) forgetChat(id string) {
	d.chats.Remove(id)
	d.hidden.Remove(id)
}

// nameOf is what Discord shows for someone in a server, or in a direct chat. Membership may be nil.
func (d directory) nameOf(guild string, u user, membership *member) string {
	key := memberKey{guild, u.ID}
	if membership != nil {
		d.nicknames.Add(key, membership.Nick)
	}
	nickname, _ := d.nicknames.Get(key)
	return cmp.Or(nickname, u.GlobalName, u.Username)
}

func (c *channel) lookUpChat(ctx context.Context, id string) (chat, error) {
	if ch, known := c.directory.chats.Get(id); known {
		return ch, nil
	}
	ch, err := requestOnce[chat](ctx, c, http.MethodGet, discordgo.EndpointChannel(id), nil)
	if err == nil {
		c.directory.chats.Add(id, ch)
	}
	return ch, classify(err)
}

func (c *channel) lookUpRoles(ctx context.Context, guild string) ([]role, error) {
	if roles, known := c.directory.roles.Get(guild); known {
		return roles, nil
	}
	address := discordgo.EndpointGuildRoles(guild)
	roles, err := request[[]role](ctx, c, http.MethodGet, address, address, nil)
	if err == nil {
		c.directory.roles.Add(guild, roles)
	}
	return roles, classify(err)
}
