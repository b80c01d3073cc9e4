package tool

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// maxMessageBytes has room for maxBinaryBytes in base64 twice, since servers repeat their content in structuredContent.
	maxMessageBytes = 72 << 20
	// edgeBytes is how much is kept of each end of a line that is too long.
	edgeBytes = 256
)

var errTooLarge = errors.New("the server sent too large a message")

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
	var line []byte
	var tooLarge error
	for {
		piece, err := r.source.ReadSlice('\n')
		line = append(line, piece...)
		if len(line) > r.limit || tooLarge != nil {
			tooLarge = errTooLarge
			line = append(line[:edgeBytes:edgeBytes], line[len(line)-edgeBytes:]...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case err == nil, errors.Is(err, io.EOF) && len(line) > 0:
			return bytes.TrimRight(line, "\r\n"), tooLarge
		default:
			return nil, err
		}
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
