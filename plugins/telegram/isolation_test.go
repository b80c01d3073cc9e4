package telegram_test

import (
	"fmt"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/plugin/sdk/sdktest"
)

func TestAChatWhoseDownloadHangsHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	const sent, kept = 1150, 1000
	b := start(t)
	mend := b.tg.Faults.Add(func(c faketelegram.Call) *fakeplatform.Fault {
		if c.Method != "file" {
			return nil
		}
		return &fakeplatform.Fault{Hold: t.Context().Done()}
	})
	b.tg.Say(message{Chat: ada, From: ada, Text: "0", File: &faketelegram.File{Kind: "document", Name: "a.txt", Data: []byte("at last")}})
	for n := 1; n < sent; n++ {
		b.tg.Say(message{Chat: ada, From: ada, Text: fmt.Sprint(n)})
	}
	b.tg.Say(message{Chat: bob, From: bob, Text: "from bob"})
	expect.Equal(t, "the first to arrive", b.Next().Message.Content, "from bob")
	sdktest.Eventually(t, "the notice", func() bool { return len(b.tg.Texts(ada)) > 0 })
	expect.Contains(t, b.tg.Texts(ada)[0], "at the limit of 1000 messages")
	expect.Equal(t, "notices", len(b.tg.Texts(ada)), 1)

	// Telegram has forgotten the messages that wait, so only the channel's state has them.
	firstKey := fmt.Sprintf("parked/%d/%019d", faketelegram.BotID, 500_000)
	expect.Contains(t, b.State(firstKey), "a.txt")
	b.Stop()
	mend()
	b.Restart()
	expect.Equal(t, "the file", string(b.File(b.Next().Message.Attachments[0])), "at last")
	for n := 1; n < kept; n++ {
		expect.Equal(t, "the next that waited", b.Next().Message.Content, fmt.Sprint(n))
	}
	sdktest.Eventually(t, "the state to be cleared", func() bool { return b.State(firstKey) == "" })
}
