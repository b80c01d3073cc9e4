package files_test

import (
	"io"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

func TestAnOutsideAgentGetsALinkThatOpensOneFileForAWhile(t *testing.T) {
	chattest.RunOutside(t, "http", `timeout = "5m"`, func(t *testing.T, g *chattest.Gateway) {
		upload := chattest.Must(g.Chat.Upload(t.Context(), g.Ada, "a.zip", "application/zip", strings.NewReader("PK\x03\x04")))
		theirs := wire.Attachment{Name: "b.pdf", MimeType: "application/pdf", URL: "https://example.com/b.pdf"}
		chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", Content: "look", Attachments: []wire.Attachment{upload, theirs}}))
		files := g.Outside.Turns()[0].Message.Files
		expect.Equal(t, "the sender's link", []any{files[1].URL, files[1].Open == nil}, []any{theirs.URL, true})
		expect.Equal(t, "the bytes", string(chattest.Must(io.ReadAll(chattest.Must(files[0].Open(t.Context()))))), "PK\x03\x04")

		expect.Contains(t, files[0].URL, "http://127.0.0.1:14242/api/files/")
		open := func(token string) error {
			file, _, err := g.Chat.OpenFileLink(t.Context(), token)
			expect.Equal(t, "the file is the one", file.ID == upload.ID, err == nil)
			return err
		}
		token := path.Base(files[0].URL)
		chattest.Pass(14 * time.Minute)
		expect.NoError(t, open(token))
		chattest.Refused(t, open(token[:strings.LastIndex(token, ".")+1]), wire.CodeNotFound)
		chattest.Refused(t, open(upload.ID), wire.CodeNotFound)
		chattest.Pass(2 * time.Minute)
		chattest.Refused(t, open(token), wire.CodeNotFound, "expired")
	})
}

func TestAnOutsideAgentCanBeGivenADocumentsText(t *testing.T) {
	chattest.RunOutside(t, "acp", "", func(t *testing.T, g *chattest.Gateway) {
		upload := chattest.Must(g.Chat.Upload(t.Context(), g.Ada, "a.txt", "text/plain", strings.NewReader("first line\nsecond line\n")))
		chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", Content: "look", Attachments: []wire.Attachment{upload}}))
		file := g.Outside.Turns()[0].Message.Files[0]
		expect.Equal(t, "whole", chattest.Must(file.Text(t.Context(), 100)), "[Attachment \"a.txt\" (\"text/plain\"): its text follows]\nfirst line\nsecond line\n")
		expect.Equal(t, "cut", chattest.Must(file.Text(t.Context(), 15)),
			"[Attachment \"a.txt\" (\"text/plain\"): only the start of its 23 bytes of text follows]\nfirst line\n")
	})
}
