package e2e_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/harness"
)

const telegramAda = 11

func onTelegram(tg *faketelegram.Server) func(*testing.T) platform {
	number := func(id string) int64 {
		n, _ := strconv.ParseInt(id, 10, 64)
		return n
	}
	return func(t *testing.T) platform {
		t.Cleanup(tg.Close)
		return platform{
			plugin: "telegram", settings: tg.Settings(), secrets: []string{faketelegram.Token}, person: strconv.Itoa(telegramAda), stranger: "13",
			say: func(_ *world, from, text string) func() {
				id := tg.Say(faketelegram.Message{Chat: number(from), From: number(from), Text: text})
				return func() { tg.Redeliver(number(from), id) }
			},
			texts: func(to string) (texts []string) {
				for _, m := range tg.Shown(number(to)) {
					if !m.Draft {
						texts = append(texts, m.Text)
					}
				}
				return texts
			},
			setDown:  tg.SetDown,
			failSend: func(n int, fault fakeplatform.Fault) { tg.Faults.Nth(n, faketelegram.Is("sendMessage"), fault) },
		}
	}
}

func TestTelegramSurvives(t *testing.T) { survives(t, onTelegram(faketelegram.New())) }

func TestTelegramGroup(t *testing.T) {
	const group, supergroup = -4001, -1002003004005
	tg := faketelegram.New()
	b := newBot(t, onTelegram(tg), object{"channel": group, "agent": "assistant", "default_role": "operator"})
	say := func(chat int64, text string) {
		tg.Say(faketelegram.Message{Chat: chat, From: telegramAda, Text: text})
	}
	await := func(chat int64, text string) {
		t.Helper()
		harness.Eventually(t, text, func() bool { return slices.Contains(tg.Texts(chat), text) })
	}

	// The reply would edit the preview, but Telegram asks for a pause.
	const pause = 6
	say(group, "@"+faketelegram.BotName+" hold on")
	await(group, "first")
	tg.Faults.Nth(1, faketelegram.Is("editMessageText"), faketelegram.RateLimit(pause))
	b.release()
	b.converse("another chat")
	await(group, "first second")
	equal(t, "the group's messages", tg.Texts(group), []string{"first second"})
	calls := tg.Calls.Where(func(c faketelegram.Call) bool { return c.Chat() == group })
	limited := slices.IndexFunc(calls, faketelegram.Is("editMessageText"))
	if quiet := calls[limited+1].At.Sub(calls[limited].At); quiet < pause*time.Second {
		t.Errorf("the group was left alone for %v", quiet)
	}
	b.channel.AwaitDelivered()

	tg.Migrate(group, supergroup, true)
	say(supergroup, "@"+faketelegram.BotName+" moved")
	await(supergroup, "re: moved")
	b.Restart()
	say(supergroup, "among ourselves")
	tg.Say(faketelegram.Message{
		Chat: supergroup, From: telegramAda, Text: "@" + faketelegram.BotName + " look",
		File: &faketelegram.File{Kind: "photo", Data: []byte(png)},
	})
	req := b.model.Await(4)
	equal(t, "messages in the prompt, and the last one's images", []any{len(req.Messages), req.Last().Images}, []any{5, []string{"image/png"}})

	say(supergroup, "/help@"+faketelegram.BotName)
	harness.Eventually(t, "the list of commands", func() bool { return len(tg.Texts(supergroup)) == 3 })
	contains(t, tg.Texts(supergroup)[1]+tg.Texts(supergroup)[2], "/new")
	equal(t, "model calls", len(b.model.Requests()), 4)

	tg.Faults.Nth(1, faketelegram.Is("sendMessage"), faketelegram.Refuse(403, "bot was blocked by the user"))
	b.tell("blocked")
	b.converse("unblocked")
	contains(t, b.channel.Failed()[0].Error, "blocked by the user")
	b.keptSecrets()
}
