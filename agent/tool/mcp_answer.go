package tool

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

var errOldTransport = errors.New("the server answered with the stream of HTTP+SSE")

// httpFailure is an HTTP answer that holds no result. Its text is for the model, and not for the log.
type httpFailure struct {
	status     int
	text       string
	retryAfter string
}

func (f httpFailure) Error() string { return fmt.Sprintf("the server answered HTTP %d", f.status) }

func failureOf(response *http.Response, body []byte) httpFailure {
	text := strings.TrimSpace(strings.ToValidUTF8(string(body), ""))
	return httpFailure{status: response.StatusCode, text: text, retryAfter: response.Header.Get("Retry-After")}
}

// checkAnswer makes an error of an answer over which the SDK would end the session. An error fails only its own request.
func (t *httpTransport) checkAnswer(req *http.Request, response *http.Response) (*http.Response, error) {
	call := openCallOf(req.Context())
	body := &boundedBody{ReadCloser: response.Body, room: t.server.messageBytes, call: call}
	if req.Header.Get(sessionHeader) != "" {
		// The SDK ends a session whose ID changes.
		response.Header.Del(sessionHeader)
	}
	succeeded := response.StatusCode/100 == 2
	if succeeded && isEventStream(response) {
		// The body's bound is met before that of a line.
		response.Body = &checkedEvents{eventStream: newEventStream(body, 2*t.server.messageBytes), call: call}
		return response, nil
	}
	defer body.Close()
	whole, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	id, wantsResponse := req.Context().Value(requestIDKey{}).(jsonrpc.ID)
	switch {
	case !t.established.Load(), response.StatusCode == http.StatusTemporaryRedirect, response.StatusCode == http.StatusPermanentRedirect:
		// The next handshake depends on how the SDK reads a refusal, and the client follows a redirect.
	case req.Method == http.MethodGet:
		// The SDK has asked for the rest of a stream that broke off.
		call.fail(errUnreadable)
		return nil, errUnreadable
	case !succeeded:
		return nil, failureOf(response, whole)
	case wantsResponse && !t.overEvents:
		if whole, err = responseIn(whole, id, response); err != nil {
			return nil, err
		}
		response.Header.Set("Content-Type", "application/json")
	}
	response.Body = io.NopCloser(bytes.NewReader(whole))
	return response, nil
}

// responseIn returns the response to a request, as the SDK can read it.
func responseIn(body []byte, id jsonrpc.ID, response *http.Response) ([]byte, error) {
	for _, message := range decodeMessages(body) {
		if m, isResponse := message.(*jsonrpc.Response); isResponse && m.ID == id {
			return textOf(m, body)
		}
	}
	if failed := failedResponse(body); failed != nil {
		return nil, failed.Error
	}
	return nil, failureOf(response, body)
}

// textOf returns one message of a text. It makes no copy if the text is just that message.
func textOf(message jsonrpc.Message, text []byte) ([]byte, error) {
	if bytes.HasPrefix(text, []byte("{")) && gjson.ValidBytes(text) {
		return text, nil
	}
	return jsonrpc.EncodeMessage(message)
}

// checkedEvents is the stream that answers one request, less the events that the SDK cannot read.
type checkedEvents struct {
	*eventStream
	call *openCall
	out  bytes.Buffer
	err  error
}

func (c *checkedEvents) Read(p []byte) (int, error) {
	for c.out.Len() == 0 && c.err == nil {
		c.err = c.copyEvent()
	}
	if c.out.Len() == 0 {
		return 0, c.err
	}
	return c.out.Read(p)
}

func (c *checkedEvents) copyEvent() error {
	e, err := c.nextEvent()
	if err != nil {
		return err
	}
	if e.name == "endpoint" {
		return errOldTransport
	}
	var messages []jsonrpc.Message
	if e.name == "" || e.name == "message" {
		messages = decodeMessages(e.data)
	}
	if len(messages) == 0 {
		if failed := failedResponse(e.data); failed != nil {
			c.call.fail(failed.Error)
			return errUnreadable
		}
	}
	for _, message := range messages {
		text, err := textOf(message, e.data)
		if err != nil {
			return err
		}
		for line := range bytes.SplitSeq(text, []byte("\n")) {
			c.out.WriteString("data: ")
			c.out.Write(line)
			c.out.WriteString("\n")
		}
		c.out.WriteString("\n")
	}
	if e.id != "" || e.retry != "" {
		fmt.Fprintf(&c.out, "id: %s\nretry: %s\n\n", e.id, e.retry)
	}
	return nil
}

// boundedBody fails the call, if there is one, whose answer is too large. The SDK would ask for that answer again.
type boundedBody struct {
	io.ReadCloser
	room int
	call *openCall
}

func (b *boundedBody) Read(p []byte) (int, error) {
	if b.room < 0 {
		b.call.fail(errTooLarge)
		return 0, errTooLarge
	}
	n, err := b.ReadCloser.Read(p)
	b.room -= n
	return n, err
}
