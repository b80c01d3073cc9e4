package oncehttp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/large"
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
	places    *large.Places
}

// NewEndpoint opens no connection.
func NewEndpoint(url string, header http.Header) *Endpoint {
	return &Endpoint{url: url, transport: NewTransport(header), places: large.NewPlaces()}
}

// Close closes the kept connections.
func (e *Endpoint) Close() { e.transport.Close() }

// Answer is a response of any status. It must be closed.
type Answer struct {
	*http.Response
	// MediaType is in lower case, and Charset is as it was declared. Either may be empty.
	MediaType, Charset string

	cancel context.CancelFunc
	claim  *large.Claim
	// claimed is the body, read under the claim.
	claimed io.Reader
}

// Probe makes a connection, and sends no request: a simple agent may take any request for a turn, or crash on one that has no body.
func (e *Endpoint) Probe(ctx context.Context) (string, error) {
	address, err := url.Parse(e.url)
	if err != nil {
		return "", outside.Errorf(outside.Refused, "its url is not valid")
	}
	port := cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme])
	conn, err := e.transport.pool.NewClientConn(ctx, address.Scheme, net.JoinHostPort(address.Hostname(), port))
	if err != nil {
		return "", notConnected(err)
	}
	defer conn.Close()
	// Without TLS there is no tunnel, and a proxy goes no further until it gets a request.
	if proxy, _ := e.transport.pool.Proxy(&http.Request{URL: address}); proxy != nil && address.Scheme == "http" && strings.HasPrefix(proxy.Scheme, "http") {
		return "its proxy took a connection; the agent itself was not tried", nil
	}
	return "a server is there: it took a connection", nil
}

// Post sends a JSON body once.
func (e *Endpoint) Post(ctx context.Context, header http.Header, body []byte) (*Answer, error) {
	header.Set("Content-Type", "application/json")
	ctx, cancel := context.WithCancel(ctx)
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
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
	claim := e.places.Claim(aliveOf(ctx))
	return &Answer{Response: resp, MediaType: mediaType, Charset: params["charset"], cancel: cancel, claim: claim, claimed: claim.Reader(ctx, resp.Body)}, nil
}

// Whole is the body, for a caller that keeps all of it until Close. A large one waits for its place in memory.
func (a *Answer) Whole() io.Reader { return a.claimed }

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
	a.claim.Release()
	a.cancel()
}

// Events calls handle with each server-sent event until it reports the last. A stream that ends before that is Lost,
// and its cause names the missing end.
func (a *Answer) Events(limit int, end string, handle func(sse.Event) (last bool, err error)) error {
	events := sse.NewReader(a.claimed, limit)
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
		a.claim.Release()
	}
}

// IsError reports whether an event is named as a failure, which frameworks do whatever the protocol inside is.
func IsError(event sse.Event) bool { return string(event.Name) == "error" }

// ErrorOf returns the failure that such an event reports. Its data is a text, or JSON that has one.
func ErrorOf(event sse.Event) error {
	failure := outside.Errorf(outside.Failed, "it reported an error")
	data := bytes.TrimSpace(event.Data)
	if !gjson.ValidBytes(data) {
		failure.Said = string(data)
		return failure
	}
	for _, text := range gjson.GetManyBytes(data, "error", "error.message", "message", "text", "@this") {
		failure.Said = cmp.Or(failure.Said, text.Str)
	}
	return failure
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
