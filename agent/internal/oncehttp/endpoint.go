package oncehttp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/outside"
)

// drainTimeout is how long Answer.Drain waits for an agent that has said its last word.
const drainTimeout = 100 * time.Millisecond

// Endpoint is the one URL of an agent that takes each turn as a POST. Its errors leave the URL out, since a path is often a password.
type Endpoint struct {
	url       string
	transport *Transport
}

// NewEndpoint opens no connection.
func NewEndpoint(url string, header http.Header) *Endpoint {
	return &Endpoint{url: url, transport: NewTransport(header)}
}

// Close closes the kept connections.
func (e *Endpoint) Close() { e.transport.Close() }

// Answer is a response of any status. It must be closed.
type Answer struct {
	*http.Response
	// MediaType is in lower case, and Charset is as it was declared. Either may be empty.
	MediaType, Charset string

	cancel context.CancelFunc
}

// Post sends a JSON body once.
func (e *Endpoint) Post(ctx context.Context, header http.Header, body []byte) (*Answer, error) {
	header.Set("Content-Type", "application/json")
	return e.send(ctx, http.MethodPost, header, body)
}

// Probe sends an OPTIONS request, which gives an agent no work. Servers that know only POST answer it with almost any status,
// so it fails only for a redirect, or for a proxy that finds nothing behind it.
func (e *Endpoint) Probe(ctx context.Context) (string, error) {
	answer, err := e.send(ctx, http.MethodOptions, http.Header{}, nil)
	if err != nil {
		return "", err
	}
	defer answer.Close()
	status := answer.StatusCode
	if status/100 == 3 || status >= http.StatusBadGateway {
		return "", CheckStatus(answer.Response)
	}
	return fmt.Sprintf("a server is there: it answered OPTIONS with HTTP %d", status), nil
}

func (e *Endpoint) send(ctx context.Context, method string, header http.Header, body []byte) (*Answer, error) {
	ctx, cancel := context.WithCancel(ctx)
	req, err := http.NewRequestWithContext(ctx, method, e.url, bytes.NewReader(body))
	if err != nil {
		cancel()
		return nil, outside.Errorf(outside.Refused, "its url is not valid")
	}
	req.Header = header
	resp, err := e.transport.Client().Do(req) //nolint:bodyclose // Answer.Close does.
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if err != nil {
		cancel()
		return nil, err
	}
	// A faulty parameter still leaves the type.
	mediaType, params, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	return &Answer{Response: resp, MediaType: mediaType, Charset: params["charset"], cancel: cancel}, nil
}

// Check is CheckStatus, and also refuses a body that is compressed.
func (a *Answer) Check() error {
	if err := CheckStatus(a.Response); err != nil {
		return err
	}
	if coding := a.Header.Get("Content-Encoding"); coding != "" && !strings.EqualFold(coding, "identity") {
		return outside.Errorf(outside.Failed, "its answer is compressed, which the gateway did not ask for")
	}
	return nil
}

// Drain gives the agent a moment to end its response. That keeps the connection, and spares the agent what would look like a stop.
func (a *Answer) Drain() {
	timer := time.AfterFunc(drainTimeout, a.cancel)
	defer timer.Stop()
	_, _ = io.Copy(io.Discard, a.Body)
}

// Close ends the request, whether or not the agent has.
func (a *Answer) Close() {
	a.Body.Close()
	a.cancel()
}

// Events calls handle with each server-sent event until it reports the last. A stream that ends before that is Lost,
// and its cause names the missing end.
func (a *Answer) Events(limit int, end string, handle func(sse.Event) (last bool, err error)) error {
	events := sse.NewReader(a.Body, limit)
	for {
		event, err := events.Next()
		switch {
		case errors.Is(err, io.EOF):
			return outside.Errorf(outside.Lost, "its stream ended without %s", end)
		case errors.Is(err, sse.ErrTooLarge):
			return outside.Errorf(outside.Failed, "it sent an event of more than %s", bytesize.Limit(limit))
		case err != nil:
			return err
		}
		if last, err := handle(event); last || err != nil {
			return err
		}
	}
}

// CutShort returns a Lost if data is the start of a JSON value, and otherwise nil. Some servers end a response by closing
// its connection, so that this is the only sign of their crash.
func CutShort(data []byte) error {
	err := json.NewDecoder(bytes.NewReader(data)).Decode(new(json.RawMessage))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return outside.Errorf(outside.Lost, "its answer broke off in the middle of its JSON")
	}
	return nil
}
