package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/fakeslack"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/fakewhatsapp"
	"github.com/parley/parley/internal/testing/harness"
)

// With the race detector, storing this many messages can take longer than a test waits.
func TestTelegramIsolatesChats(t *testing.T) {
	harness.UsePlainBinary(t)
	isolatesChats(t, onTelegram(faketelegram.New()), 1000)
}

func TestDiscordIsolatesChats(t *testing.T)  { isolatesChats(t, onDiscord, 20) }
func TestSlackIsolatesChats(t *testing.T)    { isolatesChats(t, onSlack(fakeslack.New()), 20) }
func TestWhatsAppIsolatesChats(t *testing.T) { isolatesChats(t, onWhatsApp(fakewhatsapp.New()), 20) }
func TestWebhookIsolatesChats(t *testing.T)  { isolatesChats(t, onWebhook, 20) }

// isolatesChats has one person go 15% over the limit of unanswered messages, and then has a send to them hang.
// The platform's stranger is admitted here, as the bystander.
func isolatesChats(t *testing.T, open func(*testing.T) platform, limit int) {
	w := newStoppedWorld(t)
	b := &bot{world: w, platform: open(t)}
	entry := b.entry()
	entry["bindings"] = []object{{"direct": true, "agent": "assistant", "principals": []object{
		{"id": b.person, "role": "operator"}, {"id": b.stranger, "role": "operator"},
	}}}
	entry["messages_per_minute"] = 0
	config, err := toml.Marshal(object{"channels": []object{entry}})
	must(t, err)
	w.Configure(harness.Agent(w.model.URL), string(config), fmt.Sprint("limits.turns_per_conversation = ", limit))
	b.channel = w.Channel(b.plugin)
	w.Start()
	b.channel.Await("connected")
	b.converse("hello")
	answersBystander := func(text string) {
		b.say(w, b.stranger, text)
		harness.Eventually(t, "the other chat's answer to "+text, func() bool { return slices.Contains(b.texts(b.stranger), "re: "+text) })
	}
	saidOf := func(part string) (count int) {
		for _, text := range b.texts(b.person) {
			if strings.Contains(text, part) {
				count++
			}
		}
		return count
	}

	for range limit + limit*15/100 {
		b.tell("hold on")
	}
	answersBystander("during a flood")
	const notice = "I did not take your message"
	harness.Eventually(t, "the notice", func() bool { return saidOf(notice) > 0 })
	// A command is still read, after all that came before it.
	b.tell("/help")
	harness.Eventually(t, "the command's answer", func() bool { return saidOf("/stop") > 0 })
	equal(t, "notices, and those that name the limit", []int{saidOf(notice), saidOf(fmt.Sprint("limit of ", limit, " unanswered"))}, []int{1, 1})

	if b.failSend == nil {
		return
	}
	b.channel.AwaitDelivered()
	before := saidOf("/stop")
	b.failSend(1, fakeplatform.Fault{AfterEffect: true, Hold: t.Context().Done()})
	b.tell("/help")
	harness.Eventually(t, "the send that hangs", func() bool { return saidOf("/stop") > before })
	answersBystander("beside a send that hangs")
	if b.channel.Status().PendingDeliveries == 0 {
		t.Error("the other chat was answered only after the send had ended")
	}
}
