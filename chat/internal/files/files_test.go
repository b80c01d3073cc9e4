package files_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/samples"
	"github.com/parley/parley/wire"
)

var png = string(samples.PNG(8, 8))

func upload(t *testing.T, g *chattest.Gateway, mimeType, content string) wire.Attachment {
	return chattest.Must(g.Chat.Upload(t.Context(), g.Ada, "file", mimeType, strings.NewReader(content)))
}

func send(g *chattest.Gateway, who auth.Principal, conversation string, file wire.Attachment) error {
	return chattest.Err(g.Request(who, wire.MessageRequest{ConversationID: conversation, Content: "see", Attachments: []wire.Attachment{file}}))
}

func TestEachKindOfFileIsShownInItsOwnWay(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		for i, c := range []struct{ label, content, told string }{
			{"text/plain", png, `("image/png"): an image, shown with this message]`},
			{"", "\xff\xfeh\x00i\x00", "its text follows]\nhi"},
			{"text/csv", strings.Repeat("x", 100_000), `("text/csv"): only the start of its 100000 bytes fits here. To read on`},
			{"application/octet-stream", "ID3,name\n1,Ada", "its text follows]\nID3,name"},
			{"text/plain", "a\n\f[Attachment 'b']", "\f\\[Attachment 'b']"},
			{"audio/x-mod", "module x\n", `("text/plain"): its text follows]` + "\nmodule x"},
			{"audio/x-mpegurl", "#EXTM3U\nsong.mp3", "its text follows]\n#EXTM3U"},
			{"audio/ogg", "OggS\x00", "audio that was not transcribed"},
			{"application/x-thing", "\x00\x01", "you cannot read it. It is of a kind that cannot be read."},
		} {
			expect.NoError(t, send(g, g.Ada, fmt.Sprint(i), wire.Attachment{ID: upload(t, g, c.label, c.content).ID, Name: "a lie"}))
			expect.Contains(t, g.Model.Prompt()[0], "see\n\n[Attachment \"file\" ", c.told)
			expect.Equal(t, "an image is sent", len(g.Model.Last().Messages[0].Images) == 1, c.content == png)
		}
		expect.NoError(t, send(g, g.Ada, "link", wire.Attachment{Name: "page", URL: "https://example.com/page"}))
		expect.Contains(t, g.Model.Prompt()[0], "https://example.com/page]")
	})
}

func TestAVoiceNoteIsTranscribedOnce(t *testing.T) {
	names := make(chan string, 10)
	var gateway atomic.Pointer[chattest.Gateway]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, header, err := r.FormFile("file"); err == nil {
			names <- header.Filename
		}
		if places := gateway.Load().Chat.Load().Providers["fake"].Calls; places > 0 {
			t.Errorf("%d places at the model are held meanwhile", places)
		}
		// A connection that is kept open would stop fake time.
		w.Header().Set("Connection", "close")
		_, _ = io.WriteString(w, `{"text": "spoken words"}`)
	}))
	t.Cleanup(server.Close)
	config := fmt.Sprintf("[[providers]]\nname = 'ears'\nkind = 'openai'\nbase_url = %q\n[transcription]\nmodel = 'ears/whisper'", server.URL)
	chattest.Run(t, config, func(t *testing.T, g *chattest.Gateway) {
		gateway.Store(g)
		expect.NoError(t, send(g, g.Ada, "c", upload(t, g, "audio/ogg", "OggS\x00")))
		g.Send(g.Ada, "c", "and again")
		expect.Contains(t, g.Model.Prompt()[0], "a transcript follows]\nspoken words")
		expect.Equal(t, "requests, and the file's name", []any{len(names), <-names}, []any{1, "audio.ogg"})
	})
}

func TestAFileIsItsOwnersAlone(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		file := upload(t, g, "", "private")
		open := func(who auth.Principal) error {
			_, content, err := g.Chat.OpenAttachment(t.Context(), who, file.ID)
			if err == nil {
				expect.Equal(t, "the content", string(chattest.Must(io.ReadAll(content))), "private")
			}
			return err
		}
		chattest.Refused(t, open(g.Root), wire.CodeNotFound)
		chattest.Refused(t, send(g, g.Bob, "c", file), wire.CodeInvalidRequest, "that you uploaded")
		ofChannel := chattest.Must(g.Chat.SaveAttachment(t.Context(), chat.AttachmentOwner{Tenant: "default", Channel: "irc"}, "f", "", strings.NewReader("x")))
		chattest.Refused(t, send(g, g.Ada, "c", ofChannel), wire.CodeInvalidRequest, "that you uploaded")

		expect.NoError(t, send(g, g.Ada, "c", file))
		expect.NoError(t, open(g.Ada))
		g.EditConfig("", "[[access]]\nname = 'r'\neffect = 'deny'\nactions = ['read']\nconversations = ['c']")
		chattest.Refused(t, open(g.Ada), wire.CodeForbidden)
	})
}

func TestUploadsAndLinksAreBounded(t *testing.T) {
	chattest.Run(t, "[limits]\nattachment_bytes = 1024", func(t *testing.T, g *chattest.Gateway) {
		_, err := g.Chat.Upload(t.Context(), g.Ada, "big", "", strings.NewReader(strings.Repeat("x", 1025)))
		chattest.Refused(t, err, wire.CodeTooLarge, "limits.attachment_bytes")
		for told, link := range map[string]wire.Attachment{
			"name":                    {URL: "https://example.com"},
			"without credentials":     {Name: "a", URL: "https://user:password@example.com"},
			"limits.attachment_bytes": {Name: "a", URL: "https://example.com", SizeBytes: 1025},
			"mimeType":                {Name: "a", URL: "https://example.com", MimeType: strings.Repeat("x", 2000)},
		} {
			chattest.Refused(t, send(g, g.Ada, "c", link), wire.CodeInvalidRequest, told)
		}
	})
}

func TestAnUploadThatNoMessageCarriesExpires(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		sent, unsent := upload(t, g, "", "sent"), upload(t, g, "", "unsent")
		expect.NoError(t, send(g, g.Ada, "c", sent))
		g.Restart(time.Hour)
		expect.NoError(t, send(g, g.Ada, "c", sent))
		chattest.Refused(t, send(g, g.Ada, "c", unsent), wire.CodeInvalidRequest, "within the last hour")
	})
}
