package discord_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakediscord"
	"github.com/parley/parley/internal/testing/fakeplatform"
)

func TestAChatWhoseDownloadHangsHoldsUpNoOther(t *testing.T) {
	w := prepare(t).bind("", "")
	hanging := fakeplatform.Serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer hanging.Close()
	w.config.Settings.(map[string]any)["media_urls"] = []string{hanging.URL}
	w.connect().say(chat, "caught up")
	w.fake.Post(fakediscord.Message{ChannelID: chat, AuthorID: ada, Files: []fakediscord.File{{Name: "a.txt", URL: hanging.URL + "/a.txt"}}})
	for n := range 1150 {
		w.fake.Say(chat, ada, fmt.Sprint(n))
	}
	w.say(w.fake.DirectChat(ada), "in another chat")
	w.awaitShown(chat, "at the limit of 1000 messages")
	expect.Equal(t, "notices", len(w.fake.Shown(chat)), 1)
}
