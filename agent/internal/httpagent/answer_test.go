package httpagent

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/internal/testing/expect"
)

const (
	asJSON   = "application/json"
	asEvents = "text/event-stream"
)

func faultOf(t *testing.T, err error) *outside.Error {
	t.Helper()
	failure, ok := errors.AsType[*outside.Error](err)
	if !ok {
		t.Fatalf("not a fault of the agent: %v", err)
	}
	return failure
}

func stream(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func TestAnswersThatAreUnderstood(t *testing.T) {
	for name, tc := range map[string]struct {
		contentType, body, want string
		usage                   provider.Usage
	}{
		"JSON":                  {contentType: "Application/JSON; charset=utf-8", body: `{"text": "hi", "other": 1}`, want: "text hi"},
		"JSON with a BOM":       {contentType: asJSON, body: "\uFEFF" + `{"text": "hi"}`, want: "text hi"},
		"an empty text":         {contentType: asJSON, body: `{"text": ""}`},
		"n8n's list of items":   {contentType: asJSON, body: `[{"text": "hi"}]`, want: "text hi"},
		"FastAPI's nulls":       {contentType: asJSON, body: `{"text": "hi", "thinking": null, "attachments": null, "usage": null, "approval": null, "error": null}`, want: "text hi"},
		"no error":              {contentType: asJSON, body: `{"text": "hi", "error": false}`, want: "text hi"},
		"other names of usage":  {contentType: asJSON, body: `{"text": "hi", "usage": {"prompt_tokens": 3}}`, want: "text hi"},
		"no type":               {body: `{"text": "hi"}`, want: "text hi"},
		"a fraction of a token": {contentType: asJSON, body: `{"text": "hi", "usage": {"inputTokens": 12.5, "outputTokens": 2}}`, want: "text hi"},
		"usage in words":        {contentType: asEvents, body: stream(`{"text": "hi", "usage": "many"}`, "[DONE]"), want: "text hi"},
		"only a file":           {contentType: asJSON, body: `{"attachments": [{"data": "aGk="}]}`, want: "file   hi"},
		"text":                  {contentType: "text/plain", body: "\uFEFFgrüß \xff", want: "text grüß \uFFFD"},
		"Latin-1":               {contentType: "text/plain; charset=ISO-8859-1", body: "gr\xfc\xdf", want: "text grüß"},
		"UTF-16":                {contentType: "text/plain; charset=utf-16", body: "\xfe\xff\x00h\x00i", want: "text hi"},
		"everything": {
			contentType: asJSON,
			body: `{"text": "hi", "thinking": "hm", "usage": {"inputTokens": 5, "outputTokens": 2},
				"attachments": [{"name": "a.txt", "mimeType": "text/plain", "data": "aGk="}, {"name": "b.pdf", "url": "https://files.test/b"}]}`,
			want:  "thought hm|text hi|file a.txt text/plain hi|text b.pdf: https://files.test/b",
			usage: provider.Usage{Input: 5, Output: 2},
		},
		"events": {
			contentType: asEvents,
			body: ": hello\n\nevent: ping\ndata: 12:00\n\n" + stream(`{"thinking": "hm"}`, `{"text": "h", "usage": {"outputTokens": 1}}`, `{}`, `{"text": "i"}`,
				`{"attachments": [{"url": "https://files.test/b"}]}`, `{"text": "bye", "usage": {"inputTokens": 5, "outputTokens": 2}}`, "[DONE]", `{"text": "late"}`),
			want:  "thought hm|text hi|paragraph|text https://files.test/b|paragraph|text bye",
			usage: provider.Usage{Input: 5, Output: 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := start(t, answers(200, tc.contentType, tc.body))
			host := &outsidetest.Host{}
			_, err := client.Answer(t.Context(), hello, host)
			expect.NoError(t, err)
			expect.Equal(t, "events", strings.Join(host.Events()[1:], "|"), tc.want)
			_, _, usage := host.Stored()
			expect.Equal(t, "usage", usage, tc.usage)
		})
	}
}

func TestAnswersThatFail(t *testing.T) {
	huge := `{"text": "` + strings.Repeat("private", 1<<20) + `"}`
	const ask = `{"approval": {"id": "1", "name": "x"}}`
	for name, tc := range map[string]struct {
		handler     http.HandlerFunc
		fault       outside.Fault
		cause, said string
	}{
		"HTML":                {answers(200, "text/html", "private"), outside.Failed, "Flask and Express", ""},
		"no type":             {answers(200, "", "private"), outside.Failed, "one JSON object", ""},
		"another type":        {answers(200, "image/private", "private"), outside.Failed, expected, ""},
		"204":                 {answers(204, "", ""), outside.Failed, "empty: " + expected, ""},
		"empty JSON":          {answers(200, asJSON, "\n"), outside.Failed, "empty", ""},
		"empty text":          {answers(200, "text/plain", ""), outside.Failed, "empty", ""},
		"unknown charset":     {answers(200, "text/plain; charset=private", "private"), outside.Failed, "charset", ""},
		"no text":             {answers(200, asJSON, `{"output": "private"}`), outside.Failed, `no "text": ` + expected, ""},
		"n8n's default":       {answers(200, asJSON, `{"message": "Workflow was started"}`), outside.Failed, "When Last Node Finishes", ""},
		"n8n's stream":        {answers(200, asJSON, `{"type": "begin"}`+"\n"+`{"type": "item"}`), outside.Failed, "one JSON object", ""},
		"FastAPI's string":    {answers(200, asJSON, `"private"`), outside.Failed, "one JSON object", ""},
		"a text that is none": {answers(200, asJSON, `{"text": {"private": 1}}`), outside.Failed, `"text"`, ""},
		"not base64":          {answers(200, asJSON, `{"attachments": [{"data": "private!"}]}`), outside.Failed, "base64", ""},
		"not a link":          {answers(200, asJSON, `{"attachments": [{"url": "file:///private"}]}`), outside.Failed, "begins with http", ""},
		"too large":           {answers(200, asJSON, huge), outside.Failed, "larger than", ""},
		"JSON cut short":      {answers(200, asJSON, `{"text": "private`), outside.Lost, "broke off", ""},
		"an error":            {answers(200, asJSON, `{"error": "private"}`), outside.Failed, "reported an error", "private"},
		"500 with an error":   {answers(500, asJSON, `{"error": {"message": "private"}}`), outside.Failed, "HTTP 500", "private"},
		"400 with an error":   {answers(400, asJSON, `{"error": "private"}`), outside.Refused, "HTTP 400", "private"},
		"500 with a trace":    {answers(500, "text/plain", "private"), outside.Failed, "HTTP 500", ""},
		"no [DONE]":           {answers(200, asEvents, stream(`{"text": "private"}`, ask)), outside.Lost, "[DONE]", ""},
		"an event cut short":  {answers(200, asEvents, `data: {"text": "private`), outside.Lost, "broke off", ""},
		"bare text in events": {answers(200, asEvents, stream("private", "[DONE]")), outside.Failed, "one JSON object", ""},
		"a model's events":    {answers(200, asEvents, stream(`{"choices": []}`, "[DONE]")), outside.Failed, `"text"`, ""},
		"an error event":      {answers(200, asEvents, stream(`{"text": "a"}`, `{"error": "private"}`, "[DONE]")), outside.Failed, "reported an error", "private"},
		"a named error event": {answers(200, asEvents, "event: error\n"+stream("private", "[DONE]")), outside.Failed, "reported an error", "private"},
		"one with a text":     {answers(200, asEvents, "event: error\n"+stream(`{"text": "private"}`, "[DONE]")), outside.Failed, "reported an error", "private"},
		"one with a message":  {answers(200, asEvents, "event: error\n"+stream(`{"message": "private"}`, "[DONE]")), outside.Failed, "reported an error", "private"},
		"one with an error":   {answers(200, asEvents, "event: error\n"+stream(`{"error": {"message": "private"}}`, "[DONE]")), outside.Failed, "reported an error", "private"},
		"too large an event":  {answers(200, asEvents, stream(huge)), outside.Failed, "more than", ""},
		"a nameless approval": {answers(200, asJSON, `{"approval": {"id": "1"}}`), outside.Failed, `"name"`, ""},
		"two approvals":       {answers(200, asEvents, stream(ask, ask, "[DONE]")), outside.Failed, "two approvals", ""},
	} {
		t.Run(name, func(t *testing.T) {
			client, _ := start(t, tc.handler)
			result, err := client.Answer(t.Context(), hello, &outsidetest.Host{})
			failure := faultOf(t, err)
			expect.Equal(t, "fault", failure.Fault, tc.fault, err)
			expect.Equal(t, "said", failure.Said, tc.said)
			expect.Equal(t, "requests", result.Requests, nil)
			expect.Contains(t, failure.Cause, tc.cause)
			expect.Equal(t, "the error quotes the agent", strings.Contains(err.Error(), "private"), false, err)
		})
	}
}

func TestTextIsPassedOnInWholeCharacters(t *testing.T) {
	text := strings.Repeat("a€😀", 3000)
	for _, source := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
		r := &reply{host: &outsidetest.Host{OnEvent: func(entry string) error {
			expect.Equal(t, "valid", utf8.ValidString(entry), true)
			return nil
		}}}
		expect.NoError(t, r.readText(&oncehttp.Answer{Response: &http.Response{Body: io.NopCloser(source)}}))
		expect.Equal(t, "events", r.host.(*outsidetest.Host).Events(), []string{"text " + text})
	}
}

func TestAStreamThatStaysOpenAfterDoneIsWhole(t *testing.T) {
	client, _ := start(t, func(w http.ResponseWriter, r *http.Request) {
		answers(200, asEvents, stream(`{"text": "hi"}`, "[DONE]"))(w, r)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	host := &outsidetest.Host{}
	_, err := client.Answer(t.Context(), hello, host)
	expect.NoError(t, err)
	expect.Equal(t, "events", host.Events(), []string{"dispatch", "text hi"})
}
