package a2a

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/agent/internal/sse"
)

const (
	eventStream   = "text/event-stream"
	maxErrorBytes = 64 << 10
)

// responseFilter stands between the SDK and the network. The SDK reads a body of any size, ends a stream at an event
// that it does not know, and keeps an HTTP status only as text. The filter passes on no redirect.
type responseFilter struct {
	next http.RoundTripper
	// limit bounds an event, and a body that is not a stream.
	limit int
}

func (f *responseFilter) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := f.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if statusErr := checkStatus(resp); statusErr != nil {
		return protocolError(resp, statusErr)
	}
	resp.StatusCode = http.StatusOK
	wantsStream := strings.Contains(req.Header.Get("Accept"), eventStream)
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	in := incomingOf(req.Context())
	claimed := in.Reader(req.Context(), resp.Body)
	if wantsStream && mediaType == eventStream {
		resp.Body = &knownEvents{Closer: resp.Body, incoming: in, source: sse.NewReader(claimed, f.limit), limit: f.limit}
		return resp, nil
	}
	defer resp.Body.Close()
	body, err := readAtMost(claimed, f.limit)
	if err != nil {
		return nil, err
	}
	if wantsStream {
		// Some servers answer in one piece, though a stream was asked for.
		body = asEvent(in.setAside(body))
		resp.Header.Set("Content-Type", eventStream)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

// protocolError lets the SDK read a failed response that holds an error of A2A's own. Any other becomes statusErr.
func protocolError(resp *http.Response, statusErr error) (*http.Response, error) {
	defer resp.Body.Close()
	statuses := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusConflict, http.StatusUnsupportedMediaType,
		http.StatusInternalServerError, http.StatusNotImplemented}
	if !slices.Contains(statuses, resp.StatusCode) {
		return nil, statusErr
	}
	body, err := readAtMost(resp.Body, maxErrorBytes)
	if err != nil || !gjson.ValidBytes(body) || gjson.GetBytes(body, "error.code").Type != gjson.Number {
		return nil, statusErr
	}
	if gjson.GetBytes(body, "jsonrpc").Exists() {
		resp.StatusCode = http.StatusOK
	} else if !gjson.GetBytes(body, `error.details.#(domain=="a2a-protocol.org")`).Exists() {
		return nil, statusErr
	}
	resp.Header.Set("Content-Type", "application/json")
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func readAtMost(source io.Reader, limit int) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(source, int64(limit)+1))
	if len(body) > limit {
		return nil, tooLarge(limit)
	}
	return body, err
}

// knownEvents is a stream without the events that the SDK does not know.
type knownEvents struct {
	io.Closer
	incoming *incoming
	source   *sse.Reader
	limit    int
	unread   []byte
}

func (k *knownEvents) Read(p []byte) (int, error) {
	for len(k.unread) == 0 {
		k.incoming.Release()
		event, err := k.source.Next()
		if errors.Is(err, sse.ErrTooLarge) {
			return 0, tooLarge(k.limit)
		}
		if err != nil {
			return 0, err
		}
		if oncehttp.IsError(event) && gjson.GetBytes(event.Data, "error.code").Type != gjson.Number {
			return 0, oncehttp.ErrorOf(event)
		}
		if !isIgnored(event) {
			k.unread = asEvent(k.incoming.setAside(event.Data))
		}
	}
	n := copy(p, k.unread)
	k.unread = k.unread[n:]
	return n, nil
}

var knownKeys = []string{"task", "message", "statusUpdate", "artifactUpdate", "error"}

// isIgnored is true of a keep-alive and of an unknown kind of event, but not of broken JSON, which may have been part of the reply.
func isIgnored(event sse.Event) bool {
	data := bytes.TrimSpace(event.Data)
	if !bytes.HasPrefix(data, []byte("{")) {
		return true
	}
	payload := gjson.ParseBytes(data)
	if result := payload.Get("result"); result.Exists() {
		payload = result
	}
	isKnown := slices.ContainsFunc(knownKeys, func(key string) bool { return payload.Get(key).IsObject() })
	return !isKnown && gjson.ValidBytes(data)
}

// asEvent puts JSON on the one line of an event. A line break in JSON is only white space.
func asEvent(data []byte) []byte {
	event := slices.Concat([]byte("data: "), data, []byte("\n\n"))
	for i, b := range event[:len(event)-2] {
		if b == '\n' || b == '\r' {
			event[i] = ' '
		}
	}
	return event
}
