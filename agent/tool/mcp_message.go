package tool

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"
)

// maxMessageBytes has room for maxBinaryBytes in base64 twice, since servers repeat their content in structuredContent.
const maxMessageBytes = 72 << 20

var (
	errTooLarge   = errors.New("the server sent too large a message")
	errUnreadable = errors.New("the server sent an answer that cannot be read")
)

// strayError is a server's error that is malformed or names no request. Its text is for the model, and not for the log.
type strayError struct{ text string }

func (strayError) Error() string {
	return "the server sent an error that is malformed or names no request"
}

// lineReader reads lines of up to limit bytes.
type lineReader struct {
	source *bufio.Reader
	limit  int
}

func newLineReader(source io.Reader, limit int) lineReader {
	return lineReader{source: bufio.NewReaderSize(source, 32<<10), limit: limit}
}

// next returns the next line, without its ending. Of one that is too long it returns only the two ends, with errTooLarge.
func (r lineReader) next() ([]byte, error) {
	// Pieces are joined once, since growing one slice would take several times a long line's size.
	var pieces [][]byte
	size := 0
	for {
		piece, err := r.source.ReadSlice('\n')
		pieces = append(pieces, bytes.Clone(piece))
		size += len(piece)
		if size > r.limit && len(pieces) > 3 {
			// The last piece may be too short to hold the end by itself.
			pieces = slices.Delete(pieces, 1, len(pieces)-2)
		}
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if err != nil && (size == 0 || !errors.Is(err, io.EOF)) {
			return nil, err
		}
		line := bytes.TrimRight(bytes.Join(pieces, nil), "\r\n")
		if size > r.limit {
			return line, errTooLarge
		}
		return line, nil
	}
}

// messageReader gives a connection its Read method. Only one goroutine reads from it.
type messageReader struct {
	// nextText returns a line or an event. With errTooLarge, it returns the text's two ends.
	nextText func() ([]byte, error)
	decode   func([]byte) []jsonrpc.Message
	// unread is the rest of a batch.
	unread []jsonrpc.Message
}

// Read skips the texts that hold no message.
func (r *messageReader) Read(context.Context) (jsonrpc.Message, error) {
	for len(r.unread) == 0 {
		text, err := r.nextText()
		if errors.Is(err, errTooLarge) {
			return failTooLarge(text)
		}
		if err != nil {
			return nil, err
		}
		r.unread = r.decode(text)
	}
	next := r.unread[0]
	r.unread[0] = nil
	r.unread = r.unread[1:]
	return next, nil
}

// decodeMessages reads a JSON-RPC message, or a batch as MCP 2025-03-26 allows. It returns nothing for any other text.
func decodeMessages(text []byte) (messages []jsonrpc.Message) {
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF")))
	batch := []json.RawMessage{text}
	if bytes.HasPrefix(text, []byte("[")) {
		batch = nil
		_ = json.Unmarshal(text, &batch) // It stays empty for a line such as "[INFO] ready".
	}
	for _, raw := range batch {
		if message, err := jsonrpc.DecodeMessage(raw); err == nil {
			messages = append(messages, message)
		}
	}
	return messages
}

// decodeOrFail is decodeMessages, except that a response which cannot be decoded fails its request.
func decodeOrFail(text []byte) []jsonrpc.Message {
	if messages := decodeMessages(text); len(messages) > 0 {
		return messages
	}
	if failed := failedResponse(text); failed != nil {
		return []jsonrpc.Message{failed}
	}
	return nil
}

// failedResponse stands in for a response that cannot be decoded, such as one with NaN or with a null ID.
// Its ID is not valid if the text has none. It is nil if the text is no response.
func failedResponse(text []byte) *jsonrpc.Response {
	// gjson reads what it can of JSON that is not valid.
	message := gjson.ParseBytes(text)
	failure := message.Get("error")
	answers := message.Get("jsonrpc").Exists() && (message.Get("result").Exists() || failure.Exists())
	// A line of a server's log may hold a result too, but has no ID.
	number := message.Get("id")
	hasResult := number.Exists() && message.Get("result.content").Exists()
	if !answers && !hasResult {
		return nil
	}
	if number.Type == gjson.Number {
		id, _ := jsonrpc.MakeID(number.Num) // It takes any number.
		if words := failure.String(); words != "" {
			return &jsonrpc.Response{ID: id, Error: strayError{words}}
		}
		return &jsonrpc.Response{ID: id, Error: errUnreadable}
	}
	if !failure.Exists() {
		return &jsonrpc.Response{Error: errUnreadable}
	}
	// Servers that were written by hand answer notifications in these ways.
	if failure.Get("code").Int() == jsonrpc.CodeMethodNotFound || strings.Contains(failure.Raw, "notifications/") {
		return nil
	}
	return &jsonrpc.Response{Error: strayError{failure.String()}}
}

// responseID finds the ID of a response where the SDKs put it: before the result, or after it.
var responseID = regexp.MustCompile(`^[^{]*\{(?:\s*"jsonrpc"\s*:\s*"2.0"\s*,)?\s*"id"\s*:\s*(\d+)|"id"\s*:\s*(\d+)\s*(?:,\s*"jsonrpc"\s*:\s*"2.0"\s*)?\}\s*$`)

// failTooLarge turns the two ends of too long a response into a failure of its request, so that other requests go on.
func failTooLarge(ends []byte) (jsonrpc.Message, error) {
	found := responseID.FindSubmatch(ends)
	if found == nil {
		return nil, errTooLarge
	}
	number, err := strconv.ParseFloat(string(found[1])+string(found[2]), 64)
	if err != nil {
		return nil, errTooLarge
	}
	id, err := jsonrpc.MakeID(number)
	return &jsonrpc.Response{ID: id, Error: errTooLarge}, err
}
