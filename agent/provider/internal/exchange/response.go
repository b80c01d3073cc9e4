package exchange

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/eventjson"
)

const (
	maxEventBytes = 4 << 20
	maxErrorBytes = 64 << 10
	// drainTime is how long the end of a finished response is awaited, so that its connection can be reused.
	drainTime = 100 * time.Millisecond
	// errorBodyTime is how long the explanation of an HTTP error is awaited.
	errorBodyTime = 5 * time.Second
)

func readResponse(resp *http.Response, sink *Sink, answer Answer) error {
	if resp.StatusCode != http.StatusOK {
		sink.watchdog.shorten(errorBodyTime)
		// The status says enough where the body breaks off.
		text, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes))
		return responseError(resp, text)
	}
	mediaType, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	if mediaType == "text/event-stream" {
		return readStream(resp.Body, sink, answer)
	}
	// Servers mislabel both kinds of answer, so the first character decides.
	body := bufio.NewReader(resp.Body)
	first, err := skipSpace(body)
	switch {
	case errors.Is(err, io.EOF):
		return errCut
	case err != nil:
		return err
	case first == '{' || first == '[' || first == '<' || mediaType == "text/html":
		return readWhole(resp, body, answer)
	}
	return readStream(body, sink, answer)
}

// skipSpace returns the first byte that is not white space, and leaves it unread.
func skipSpace(body *bufio.Reader) (byte, error) {
	for {
		b, err := body.ReadByte()
		if err != nil {
			return 0, err
		}
		if !strings.ContainsRune(spaces, rune(b)) {
			return b, body.UnreadByte()
		}
	}
}

func readWhole(resp *http.Response, body io.Reader, answer Answer) error {
	text, err := io.ReadAll(io.LimitReader(body, maxBufferedBytes+1))
	if err != nil {
		return err
	}
	if len(text) > maxBufferedBytes {
		return TooLarge("an answer that is not streamed")
	}
	whole, valid := eventjson.Parse(text)
	if !valid && text[0] == '{' {
		return errCut
	}
	if err := answer.Whole(whole); err != nil || answer.Complete() {
		return err
	}
	return responseError(resp, text[:min(len(text), maxErrorBytes)])
}

func readStream(body io.Reader, sink *Sink, answer Answer) error {
	err := readEvents(body, answer)
	_, classified := errors.AsType[*provider.Error](err)
	switch {
	case sink.emitErr != nil, classified:
		return err
	case !answer.Complete():
		return cmp.Or(err, errCut)
	}
	// Once the answer is complete, a broken connection costs at most the usage.
	sink.watchdog.shorten(drainTime)
	_, _ = io.CopyN(io.Discard, body, maxErrorBytes)
	return nil
}

var errCut = errors.New("the stream ended before the answer did")

func readEvents(body io.Reader, answer Answer) error {
	events := sse.NewReader(body, maxEventBytes)
	for {
		event, err := events.Next()
		switch {
		case err == nil:
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, sse.ErrTooLarge):
			return TooLarge("an event")
		default:
			return err
		}
		if last, err := answer.Handle(event); last || err != nil {
			return err
		}
	}
}
