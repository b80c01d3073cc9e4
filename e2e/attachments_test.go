package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/samples"
)

var png = string(samples.PNG(8, 8))

type upload struct{ ID, Name, MimeType, URL string }

func postFile(api harness.API, name, mimeType, content string) *harness.Response {
	return api.With("Content-Type", mimeType).Post("/api/attachments?name="+url.QueryEscape(name), content)
}

func uploadFile(api harness.API, name, mimeType, content string) upload {
	return harness.Decode[upload](postFile(api, name, mimeType, content))
}

func withFiles(text string, files ...upload) object {
	var attachments []object
	for _, file := range files {
		attachments = append(attachments, object{"id": file.ID})
	}
	return object{"conversationId": "c", "content": text, "attachments": attachments}
}

func TestAttachmentsReachTheModelByKind(t *testing.T) {
	w := newWorld(t)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(t, form.WriteField("purpose", "test"))
	part, err := form.CreateFormFile("file", "windows.txt")
	must(t, err)
	_, err = io.WriteString(part, "\xff\xfeh\x00\xe9\x00")
	must(t, err)
	must(t, form.Close())

	w.api.Post("/api/chat", withFiles("look",
		uploadFile(w.api, "photo", "application/x-www-form-urlencoded", png),
		uploadFile(w.api, "notes.md", "text/markdown", "\ufeffbuy milk"),
		harness.Decode[upload](w.api.With("Content-Type", form.FormDataContentType()).Post("/api/attachments", body.String())),
		uploadFile(w.api, "data.zip", "application/zip", string(samples.Zip(map[string]string{"a": "b"}))),
	)).OK()
	sent := w.lastRequest().Last()
	equal(t, "images", sent.Images, []string{"image/png"})
	contains(t, sent.Text, "look\n", "]\nbuy milk", "windows.txt", "]\nhé", "data.zip", "cannot read")
	say(w.api, "c", "and now?")
	equal(t, "images of the earlier message", w.lastRequest().Messages[0].Images, []string{"image/png"})
}

func TestAttachmentsAreBoundedPrivateAndInert(t *testing.T) {
	w := newWorld(t, `limits.attachment_bytes = 600000`)
	page := "<script>alert(1)</script>" + strings.Repeat("0123456789", 59_000)
	file := uploadFile(w.api, `päge".html`, "text/html", page)
	got := w.api.Get(file.URL).OK()
	equal(t, "the bytes", string(got.Body), page)
	contains(t, fmt.Sprint(got.Header), "[application/octet-stream]", "[attachment; filename*=utf-8''p%C3%A4ge%22.html]", "sandbox", "nosniff")

	stranger := w.API(w.AddUser(bob, "--role", "admin"))
	stranger.Get(file.URL).Refused(404, "not_found")
	stranger.Post("/api/chat", withFiles("mine now", file)).Refused(400, "invalid_request")
	w.API("").Get(file.URL).Refused(401, "unauthorized")
	postFile(w.API(w.Token(ada, "--scope", "read")), "a", "text/plain", "a").Refused(403, "forbidden")
	contains(t, postFile(w.api, "a", "text/plain", strings.Repeat("x", 600_001)).Refused(413, "payload_too_large"), "attachment_bytes")
	postFile(w.api, "", "text/plain", "a").Refused(400, "invalid_request")
	postFile(w.api, "a", "multipart/form-data; boundary=x", "no form").Refused(400, "invalid_request")

	w.api.Post("/api/chat", withFiles("read", file)).OK()
	contains(t, w.lastRequest().Last().Text, "only the start")
	w.api.Do("DELETE", "/api/conversations/c", nil).OK()
	w.api.Get(file.URL).Refused(404, "not_found")
}

func TestAVoiceNoteIsTranscribedOnce(t *testing.T) {
	var calls atomic.Int32
	speech := httptest.NewServer(http.HandlerFunc(func(res http.ResponseWriter, req *http.Request) {
		calls.Add(1)
		file, header, err := req.FormFile("file")
		if err != nil || req.URL.Path != "/v1/audio/transcriptions" || req.FormValue("model") != "whisper" || header.Filename != "audio.ogg" {
			http.Error(res, "refused", http.StatusBadRequest)
			return
		}
		audio, _ := io.ReadAll(file)
		fmt.Fprintf(res, `{"text":"I heard %d bytes"}`, len(audio))
	}))
	t.Cleanup(speech.Close)
	w := newWorld(t, `providers = [{ name = "speech", kind = "openai", base_url = "`+speech.URL+`/v1" }]
transcription.model = "speech/whisper"`)
	w.api.Post("/api/chat", withFiles("", uploadFile(w.api, "voice", "audio/ogg; codecs=opus", "OggS\x00\x02"))).OK()
	contains(t, w.lastRequest().Last().Text, "I heard 6 bytes")
	say(w.api, "c", "again")
	contains(t, w.lastRequest().Messages[0].Text, "I heard 6 bytes")
	equal(t, "transcriptions", calls.Load(), 1)

	w.api.Post("/api/chat", withFiles("", uploadFile(w.api, "refused.mp3", "audio/mpeg", "ID3\x00"))).OK()
	contains(t, w.lastRequest().Last().Text, "not transcribed")
}
