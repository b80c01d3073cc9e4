//go:build peers

package chaos

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/crashcheck"
	"github.com/parley/parley/internal/testing/fakediscord"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/wire"
)

// owner reads every conversation, as its user or as the channels' service user.
const owner = "ada@example.com"

type platform struct {
	*run
	name, config string
	surface      crashcheck.Surface
	hasKeys      bool
	// post attaches file unless that is nil.
	post    func(chat int64, text string, file []byte)
	shown   func(chat int64) []botMessage
	setDown func(bool)
	chats   []*chat
	// remindedChat is bound to the reminding agent, and is none of the chats.
	remindedChat int64
}

// botMessage is a text with the data of its first button, or else a file.
type botMessage struct {
	text, button string
	file         []byte
}

// bind takes the binding of one chat, with a verb for its ID.
func (p *platform) bind(token, url, binding string, id func(number int64) int64) *platform {
	p.config = fmt.Sprintf("[[channels]]\nname = %q\nplugin = %[1]q\nservice_user = %q\nsettings = { token = %q, api_url = %q }\n", p.name, owner, token, url)
	for number := range int64(chatsOnPlatform) {
		agentID := usualAgent
		if number < outsideChats {
			agentID = outsideAgentID
		}
		p.config += fmt.Sprintf("[[channels.bindings]]\nagent = %q\ndefault_role = 'operator'\n"+binding+"\n", agentID, id(number))
		p.chats = append(p.chats, &chat{platform: p, partner: partner{agentID == outsideAgentID}, id: id(number), decided: map[string]bool{}, seen: &crashcheck.Conversation{
			Name: fmt.Sprintf("%s:%s:%d", agentID, p.name, id(number)), Surface: p.surface, Platform: &crashcheck.Platform{HasKeys: p.hasKeys},
		}})
	}
	p.remindedChat = id(chatsOnPlatform)
	p.config += fmt.Sprintf("[[channels.bindings]]\nagent = %q\ndefault_role = 'operator'\n"+binding+"\n", remindingAgent, p.remindedChat)
	return p
}

func (r *run) newDiscord() *platform {
	fake := fakediscord.New()
	// The run floods each chat.
	fake.Behave(fakediscord.Conduct{NoRateLimits: true})
	r.t.Cleanup(fake.Close)
	p := &platform{
		run: r, name: "discord", surface: crashcheck.Discord, hasKeys: true, setDown: fake.SetDown,
		shown: func(chat int64) []botMessage { return shownOnDiscord(fake, chat) },
		post: func(chat int64, text string, file []byte) {
			m := fakediscord.Message{ChannelID: fmt.Sprint(chat), AuthorID: "3001", Content: text}
			if file != nil {
				m.Files = []fakediscord.File{{Name: scriptOf(text).fileName, MimeType: "text/plain", Data: file}}
			}
			fake.Post(m)
		},
	}
	return p.bind(fakediscord.Token, fake.URL, "workspace = "+fakediscord.Guild+"\nchannel = %d", func(number int64) int64 {
		fake.SetChannel(fakediscord.Channel{ID: fmt.Sprint(2100 + number)})
		return 2100 + number
	})
}

func shownOnDiscord(fake *fakediscord.Server, chat int64) (shown []botMessage) {
	for _, posted := range fake.Posted(fmt.Sprint(chat)) {
		m := botMessage{text: posted.Content}
		if len(posted.Buttons) > 0 {
			m.button = posted.Buttons[0].CustomID
		}
		if len(posted.Files) > 0 {
			m.file = posted.Files[0].Data
		}
		shown = append(shown, m)
	}
	return shown
}

func (r *run) newTelegram() *platform {
	fake := faketelegram.New()
	// Its people talk faster than a group on Telegram may.
	fake.LiftRateLimits()
	r.t.Cleanup(fake.Close)
	p := &platform{
		run: r, name: "telegram", surface: crashcheck.Telegram, setDown: fake.SetDown,
		shown: func(chat int64) []botMessage { return shownOnTelegram(fake, chat) },
		post: func(chat int64, text string, file []byte) {
			m := faketelegram.Message{Chat: chat, From: 7, Text: "@" + faketelegram.BotName + " " + text}
			if file != nil {
				m.File = &faketelegram.File{Kind: "document", Name: scriptOf(text).fileName, MimeType: "text/plain", Data: file}
			}
			fake.Say(m)
		},
	}
	return p.bind(faketelegram.Token, fake.URL, "channel = %d", func(number int64) int64 { return -100 - number })
}

// shownOnTelegram merges the texts and the files by their IDs, which rise. A group has no drafts.
func shownOnTelegram(fake *faketelegram.Server, chat int64) (shown []botMessage) {
	byID := map[int64]botMessage{}
	for _, sent := range fake.Shown(chat) {
		m := botMessage{text: sent.Text}
		if len(sent.Buttons) > 0 {
			m.button = sent.Buttons[0].Data
		}
		byID[sent.ID] = m
	}
	for _, upload := range fake.Uploads(chat) {
		byID[upload.ID] = botMessage{file: upload.Data}
	}
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		shown = append(shown, byID[id])
	}
	return shown
}

// chat is a person on a platform. What they post counts as acknowledged: the platform has it.
type chat struct {
	*platform
	partner
	id   int64
	seen *crashcheck.Conversation
	// decided holds the IDs of the approval requests that they have answered.
	decided map[string]bool
}

func (c *chat) conversation() *crashcheck.Conversation { return c.seen }

func (c *chat) say(_ context.Context, message string) {
	c.seen.Acknowledged = append(c.seen.Acknowledged, message)
	var file []byte
	if scriptOf(message).fileName != "" {
		file = []byte(crashcheck.FileFor(message))
	}
	c.post(c.id, message, file)
}

// await looks at the chat now and then, as a person does. A failure notice that is shown twice makes that count too many
// answers, so the last wait also asks the gateway.
func (c *chat) await(ctx context.Context, atMost int) {
	for backoff.Sleep(ctx, retryPause) == nil {
		if c.look() <= atMost && (atMost > 0 || len(c.history(ctx, c.seen.Name)) >= 2*len(c.seen.Acknowledged)) {
			return
		}
	}
}

// look answers the new approval requests, and returns how many messages are unanswered.
// The decision is typed, since a platform keeps a message through an outage, and a press only briefly.
func (c *chat) look() (unanswered int) {
	replies, failures := map[string]bool{}, 0
	for _, m := range c.shown(c.id) {
		if message, ends := crashcheck.Ends(m.text); ends {
			replies[message] = true
		} else if strings.HasPrefix(m.text, crashcheck.FailureNotice) {
			failures++
		} else if _, id, isRequest := strings.Cut(m.button, string(wire.ActionApprove)+":"); isRequest && !c.decided[id] {
			c.decided[id] = true
			c.post(c.id, "/"+c.decision(approvalRequest{Arguments: m.text})+" "+id, nil)
		}
	}
	return len(c.seen.Acknowledged) - len(replies) - failures
}

// record notes what the chat shows in the end.
func (c *chat) record() {
	seen := c.seen.Platform
	for _, m := range c.shown(c.id) {
		if m.file == nil {
			seen.Shown = append(seen.Shown, m.text)
		} else {
			seen.Files = append(seen.Files, crashcheck.ShownFile{Content: string(m.file), After: len(seen.Shown)})
		}
	}
}
