package openai_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/samples"
	"github.com/parley/parley/internal/testing/servertest"
)

func TestFilesInARequest(t *testing.T) {
	g := servertest.Start(t)
	encode := base64.StdEncoding.EncodeToString
	file := func(data string) string { return `{"type":"file","file":{"filename":"a","file_data":"` + data + `"}}` }
	scenario := func(name, part string, status int, words ...string) servertest.Scenario {
		body := `{"model":"assistant","messages":[{"role":"user","content":[{"type":"text","text":"see"},` + part + `]}]}`
		return servertest.Scenario{Name: name, Request: completions, As: "ada", Body: body, Status: status, Contains: words}
	}
	earlier := func(name, parts string) servertest.Scenario {
		body := `{"model":"assistant","messages":[{"role":"user","content":[` + parts + `]},{"role":"assistant","content":"seen"},{"role":"user","content":"and?"}]}`
		return servertest.Scenario{Name: name, Request: completions, As: "ada", Body: body, Status: 200, Contains: []string{"You said: and?"}}
	}
	// The test gateway's payload_bytes is 64 KiB.
	photo := fmt.Sprintf(`{"type":"image_url","image_url":{"url":"data:image/png;base64,%s"}}`, encode(samples.Noise(100<<10)))
	const drawing = `{"type":"image_url","image_url":{"url":"data:image/svg+xml;utf8,<svg/>"}}`
	unreadable := scenario("a notice comes before the answer", file(encode([]byte("\x00\x01"))), 200, `"content":"[\"a\": It is of a kind that cannot be read.`)
	streamed := unreadable
	streamed.Name, streamed.Body = "and before a streamed one", `{"stream":true,`+unreadable.Body[1:]
	g.Run(t,
		scenario("a photo larger than a payload", photo, 200, "an image, shown with this message"),
		scenario("text larger than a payload", `{"type":"text","text":"`+strings.Repeat("x", 70_000)+`"}`, 413, "limits.payload_bytes"),
		scenario("plain base64", file(encode(samples.DOCX(samples.Paragraph("The rent is 950."), nil))), 200, "The rent is 950."),
		scenario("escapes and line breaks", file(`Pz8\/\nYQ==\n`), 200, "???a"),
		scenario("the alphabet for URLs, unpadded", file(`Pz8_YQ`), 200, "???a"),
		scenario("no base64", file("not base64!"), 400, "must be in base64"),
		scenario("no data", `{"type":"file","file":{"file_id":"file-1"}}`, 400, "must be in base64"),
		unreadable, streamed,
		earlier("more earlier files than are kept", strings.Repeat(`{"type":"image_url","image_url":{"url":"https://example.com/a.png"}},`, 160)+file("YQ==")),
		scenario("a data URL without base64", drawing, 400, "must be in base64"),
		earlier("an earlier data URL without base64", drawing),
		scenario("a part of an unknown type", `{"type":"video_url"}`, 400, "is not supported"),
		earlier("an earlier part of an unknown type", `{"type":"video_url"}`),
		earlier("an earlier file that is empty", file("")),
		earlier("an earlier file that has only an ID", `{"type":"file","file":{"file_id":"file-1"}}`),
		earlier("an earlier file with a bad name", `{"type":"file","file":{"filename":"a\u0000b","file_data":"YQ=="}}`),
	)
}
