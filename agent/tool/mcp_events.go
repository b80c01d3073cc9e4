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

var errNoStream = errors.New("the server offers no event stream")

// eventStream is a GET on which a server sends messages.
type eventStream struct {
	messageReader
	body  io.Closer
	lines lineReader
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
	stream := &eventStream{body: response.Body, lines: newLineReader(response.Body, t.server.messageBytes)}
	stream.messageReader = messageReader{nextText: stream.nextData, decode: decodeMessages}
	return stream, nil
}

// nextEvent returns the next event that has data. With errTooLarge, data is the two ends of a line.
func (s *eventStream) nextEvent() (name string, data []byte, err error) {
	for {
		line, err := s.lines.next()
		if err != nil {
			return name, line, err
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch {
		case len(line) == 0 && len(data) > 0:
			return name, bytes.TrimSpace(data), nil
		case len(line) == 0:
			name = ""
		case string(field) == "event":
			name = string(bytes.TrimSpace(value))
		case string(field) == "data" && len(data)+len(value) > s.lines.limit:
			return name, nil, errTooLarge
		case string(field) == "data":
			data = append(append(data, value...), '\n')
		}
	}
}

func (s *eventStream) nextData() ([]byte, error) {
	_, data, err := s.nextEvent()
	return data, err
}

func (s *eventStream) Close() error { return s.body.Close() }

// listen passes on what a server of streamable HTTP sends between requests, until ctx ends or the server has no such stream.
// It calls tried after each try to open one. The SDK's own listener would end the session when the stream fails.
func (t *httpTransport) listen(ctx context.Context, session *tap, tried func()) {
	for failures := 0; ; failures++ {
		stream, err := t.openEventStream(ctx, session.SessionID())
		tried()
		if errors.Is(err, errNoStream) {
			return
		}
		if err == nil {
			for message, err := stream.Read(ctx); err == nil; message, err = stream.Read(ctx) {
				session.deliver(message, nil)
			}
			_ = stream.Close() // It has failed already.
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
	return &eventStreamConn{eventStream: stream, endpoint: endpoint, client: t.web.client()}, nil
}

func (t eventStreamTransport) awaitEndpoint(stream *eventStream) (string, error) {
	for {
		name, data, err := stream.nextEvent()
		if err != nil {
			return "", err
		}
		if name == "endpoint" {
			return resolve(t.web.server.cfg.URL, string(data))
		}
	}
}

type eventStreamConn struct {
	*eventStream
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
	response, err := c.client.Do(req)
	if err != nil {
		// With this code, the SDK keeps the session.
		return fmt.Errorf("%w: %w", &jsonrpc.Error{Code: transportCode, Message: "not sent"}, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the server answered HTTP %d", response.StatusCode)
	}
	return nil
}
