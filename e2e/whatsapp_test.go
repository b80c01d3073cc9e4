package e2e_test

import (
	"net/http"
	"testing"

	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/fakewhatsapp"
	"github.com/parley/parley/internal/testing/harness"
)

func onWhatsApp(wa *fakewhatsapp.Server) func(*testing.T) platform {
	return func(t *testing.T) platform {
		t.Cleanup(wa.Close)
		return platform{
			plugin: "whatsapp", settings: wa.Settings(), secrets: []string{fakewhatsapp.Token, fakewhatsapp.AppSecret, fakewhatsapp.VerifyToken},
			person: "15550001111", stranger: "15550003333",
			say: func(w *world, from, text string) func() {
				wa.SetHook(w.URL + "/hooks/whatsapp")
				id := wa.Say(fakewhatsapp.Message{From: from, Text: text})
				return func() { wa.Redeliver(id) }
			},
			texts: wa.Texts, setDown: wa.SetDown,
			failSend: func(n int, fault fakeplatform.Fault) { wa.Faults.Nth(n, fakewhatsapp.Is("send"), fault) },
		}
	}
}

func TestWhatsAppSurvives(t *testing.T) { survives(t, onWhatsApp(fakewhatsapp.New())) }

func TestWhatsAppHandshakeMediaAndWindow(t *testing.T) {
	wa := fakewhatsapp.New()
	b := newBot(t, onWhatsApp(wa))
	answer, err := fakeplatform.Request(t.Context(), http.MethodGet,
		b.URL+"/hooks/whatsapp?hub.mode=subscribe&hub.challenge=77&hub.verify_token="+fakewhatsapp.VerifyToken, nil, nil)
	must(t, err)
	equal(t, "handshake", answer, fakeplatform.Answer{Status: http.StatusOK, Body: "77"})

	b.tell("hold on")
	b.model.Await(1)
	wa.CloseWindow(b.person)
	b.release()
	b.channel.Until("a failed delivery", func(s harness.ChannelStatus) bool { return s.FailedDeliveries == 1 })
	contains(t, b.channel.Failed()[0].Error, "24-hour window")

	wa.Say(fakewhatsapp.Message{From: b.person, Text: "look", File: &fakewhatsapp.File{Kind: "image", MimeType: "image/png", Data: []byte(png)}})
	equal(t, "images", b.model.Await(2).Last().Images, []string{"image/png"})
	b.converse("the window is open again")
	equal(t, "failed deliveries", len(b.channel.Failed()), 1)
	b.keptSecrets()
}
