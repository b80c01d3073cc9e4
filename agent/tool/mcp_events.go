package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/internal/backoff"
)

// steadyStream is how long a stream must last for the failures before it to be forgotten.
const steadyStream = 10 * time.Second

var errNoStream = errors.New("the server offers no event stream")

// eventStream is a body in which a server sends messages.
type eventStream struct {
	body  io.Closer
	lines lineReader
}

type event struct {
	name, id, retry string
	data            []byte
}

func newEventStream(body io.ReadCloser, limit int) *eventStream {
	return &eventStream{body: body, lines: newLineReader(body, limit)}
}

// openEventStream opens the stream at the server's url. sessionID may be empty.
func (t *httpTransport) openEventStream(ctx context.Context, sessionID string) (*eventStream, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.server.cfg.URL, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "text/event-stream")
	if sessionID != "" {
		req.Header.Set(sessionHeader, sessionID)
	}
	response, err := t.client().Do(req)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK || !isEventStream(response) {
		_ = response.Body.Close() // It is not read.
		return nil, fmt.Errorf("%w: HTTP %d", errNoStream, response.StatusCode)
	}
	return newEventStream(response.Body, t.server.messageBytes), nil
}

// nextEvent returns the next event, which may be empty. With errTooLarge, its data is the two ends of a line.
func (s *eventStream) nextEvent() (e event, err error) {
	for {
		line, err := s.lines.next()
		if err != nil && (!errors.Is(err, io.EOF) || len(e.data) == 0) {
			return event{data: line}, err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch {
		case len(line) == 0:
			e.data = bytes.TrimSpace(e.data)
			return e, nil
		case string(field) == "event":
			e.name = string(bytes.TrimSpace(value))
		case string(field) == "id":
			e.id = string(bytes.TrimSpace(value))
		case string(field) == "retry":
			e.retry = string(bytes.TrimSpace(value))
		case string(field) == "data" && len(e.data)+len(value) > s.lines.limit:
			return event{}, errTooLarge
		case string(field) == "data":
			e.data = append(append(e.data, value...), '\n')
		}
	}
}

func (s *eventStream) messages() messageReader {
	nextData := func() ([]byte, error) {
		e, err := s.nextEvent()
		return e.data, err
	}
	return messageReader{nextText: nextData, decode: decodeOrFail}
}

func (s *eventStream) Close() error { return s.body.Close() }

// listen passes on what a server of streamable HTTP sends between requests, until ctx ends or the server has no such stream.
// It calls tried after each try to open one. The SDK's own listener would end the session when the stream fails.
func (t *httpTransport) listen(ctx context.Context, session *tap, tried func()) {
	ctx = context.WithValue(ctx, optionalKey{}, true)
	everOpened := false
	for failures := 0; ; failures++ {
		stream, err := t.openEventStream(ctx, session.SessionID())
		tried()
		// Some servers take the credential only on a POST.
		refused := errors.Is(err, ErrRefused) && !errors.Is(err, errNoToken)
		if errors.Is(err, errNoStream) || (refused && !everOpened) {
			return
		}
		if err == nil {
			everOpened = true
			openedAt := time.Now()
			messages := stream.messages()
			for message, err := messages.Read(ctx); err == nil; message, err = messages.Read(ctx) {
				session.deliver(message, nil)
			}
			_ = stream.Close() // It has failed already.
			if time.Since(openedAt) >= steadyStream {
				failures = 0
			}
		}
		if backoff.Sleep(ctx, backoff.Delay(failures, time.Second, 30*time.Second)) != nil {
			return
		}
	}
}

// eventStreamTransport is HTTP+SSE: answers come on one stream, whose first event says where to post requests.
// The SDK's own ends the session at the first event that is no message, and at the first request that fails.
type eventStreamTransport struct{ web *httpTransport }

func (t eventStreamTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	stream, err := t.web.openEventStream(ctx, "")
	if err != nil {
		return nil, err
	}
	endpoint, err := t.awaitEndpoint(stream)
	if err != nil {
		_ = stream.Close() // The first error says more.
		return nil, fmt.Errorf("the server's event stream names no endpoint: %w", err)
	}
	return &eventStreamConn{eventStream: stream, messageReader: stream.messages(), endpoint: endpoint, client: t.web.client()}, nil
}

func (t eventStreamTransport) awaitEndpoint(stream *eventStream) (string, error) {
	for {
		e, err := stream.nextEvent()
		if err != nil {
			return "", err
		}
		if e.name == "endpoint" && len(e.data) > 0 {
			return resolve(t.web.server.cfg.URL, string(e.data))
		}
	}
}

type eventStreamConn struct {
	*eventStream
	messageReader
	endpoint string
	client   *http.Client
}

func (*eventStreamConn) SessionID() string { return "" }

func (c *eventStreamConn) Write(ctx context.Context, message jsonrpc.Message) error {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(data))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if err := c.post(req); err != nil {
		// With this code, the SDK keeps the session.
		return fmt.Errorf("%w: %w", &jsonrpc.Error{Code: transportCode, Message: "not accepted"}, err)
	}
	return nil
}

func (c *eventStreamConn) post(req *http.Request) error {
	response, err := c.client.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return failureOf(response, nil)
	}
	return nil
}
