package a2a

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/outside"
)

func attachment(name, data string) outside.File {
	return outside.File{
		Name: name, MimeType: "application/pdf", URL: "https://gateway.test/" + name, Size: int64(len(data)),
		Open: func(context.Context) (io.Reader, error) { return strings.NewReader(data), nil },
		Text: func(context.Context, int) (string, error) { return "the text of " + name, nil },
	}
}

func TestSmallFilesGoAsBytesAndOthersAsLinks(t *testing.T) {
	a := startAgent(t, streaming, done)
	link := outside.File{Name: "theirs", URL: "https://elsewhere.test/theirs"}
	got, err := newSession(t, a.URL).say("", attachment("small", "abc"), attachment("large", strings.Repeat("x", inlineBytes)), link)
	wantShown(t, got, err, "text Done.")
	parts := a.messages()[0].Parts
	if len(parts) != 3 || string(parts[0].Raw()) != "abc" || parts[0].Filename != "small" || parts[0].MediaType != "application/pdf" {
		t.Fatalf("got %d parts, first %+v", len(parts), parts[0])
	}
	if parts[1].URL() != "https://gateway.test/large" || string(parts[2].URL()) != link.URL {
		t.Errorf("got %q and %q", parts[1].URL(), parts[2].URL())
	}
}

func TestAMessageThatIsTooLargeIsSentWithLinks(t *testing.T) {
	a := startAgent(t, streaming, done)
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		tooLarge := req.ContentLength > 100<<10
		if tooLarge {
			_, _ = io.Copy(io.Discard, req.Body)
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		}
		return tooLarge
	})
	s := newSession(t, a.URL)
	got, err := s.say("Read it", attachment("a", strings.Repeat("x", 200<<10)))
	wantShown(t, got, err, "text Done.")
	if link := a.messages()[0].Parts[1].URL(); link != "https://gateway.test/a" {
		t.Errorf("got %q", link)
	}
	_, err = s.say(strings.Repeat("x", 200<<10))
	wantFault(t, err, outside.Refused, "413")
	a.wantCounts(t, 1, 0)
}

func TestAnAgentThatTakesOnlyTextGetsADocumentsText(t *testing.T) {
	a := startAgent(t, streaming, done)
	a.serveCard("/"+cardPath, `{"supportedInterfaces":[`+offer("/", "JSONRPC", "1.0")+`],"capabilities":{"streaming":true},"defaultInputModes":["text"]}`)
	got, err := newSession(t, a.URL).say("Read it", attachment("a", "abc"))
	wantShown(t, got, err, "text Done.")
	if text := a.messages()[0].Parts[1].Text(); text != "the text of a" {
		t.Errorf("got %q", text)
	}
}

func TestAFileIsFetchedOnlyFromTheAgent(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another origin was called") }))
	defer other.Close()
	a := startAgent(t, streaming, func(j *job) {
		j.begin()
		j.put("file", sdk.NewFileURLPart(sdk.URL(j.asked()), ""))
		j.complete()
	})
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		switch req.URL.Path {
		case "/small.csv":
			w.Header().Set("Content-Type", "text/csv")
			_, _ = io.WriteString(w, "a,b")
		case "/large":
			_, _ = w.Write(make([]byte, testFileBytes+1))
		case "/moved":
			http.Redirect(w, req, other.URL, http.StatusFound)
		default:
			return false
		}
		return true
	})
	s := newSession(t, a.URL)
	s.want(a.URL+"/small.csv", "file small.csv text/csv a,b")
	for _, link := range []string{a.URL + "/large", a.URL + "/moved", other.URL + "/small.csv", "s3://bucket/key"} {
		s.want(link, "text "+link)
	}
}

func TestAnEventBeyondTheSDKsLimitIsReadFromTheTask(t *testing.T) {
	a := streamOf(t, begun, put("a", "Here."), update("", "b", `{"raw":"YQ==","filename":"f"}`+strings.Repeat(" ", 10<<20)))
	stream := a.intercept
	a.interceptWith(func(w http.ResponseWriter, req *http.Request) bool {
		if !calls(req, "GetTask") {
			return stream(w, req)
		}
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":"1","result":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"artifacts":[
			{"artifactId":"a","parts":[{"text":"Here."}]},{"artifactId":"b","parts":[{"raw":"YQ==","filename":"f"}]}]}}`)
		return true
	})
	s := newSession(t, a.URL)
	s.client.options.FileBytes = 8 << 20
	s.want("go", "text Here.", "file f  a")
}
