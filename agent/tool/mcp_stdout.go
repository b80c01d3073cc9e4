package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"regexp"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/parley/parley/agent/internal/child"
)

const (
	// maxStrayBraces bounds the search for a response beside other text on its line.
	maxStrayBraces = 8
	// endBytes is how much is kept of each end of too large a message.
	endBytes = 1 << 10
)

var (
	objectStart = regexp.MustCompile(`^\s*\{\s*("|$)`)
	// messageStart matches an unindented line on which a message begins.
	messageStart = regexp.MustCompile(`^(\S.*)?\{.*"jsonrpc"`)
	// partOfMessage matches what may hold someone's arguments or results.
	partOfMessage = regexp.MustCompile(`jsonrpc|"(result|params)"\s*:|^"`)
)

// stdoutReader finds the messages in what a child prints.
type stdoutReader struct {
	lines  lineReader
	logger *slog.Logger
}

// next returns a line, or all the lines of a JSON object that is spread over several. With errTooLarge, it returns the two ends.
func (r stdoutReader) next() ([]byte, error) {
	var text []byte
	var tooLarge error
	for depth := 0; ; {
		line, err := r.lines.next()
		if err != nil && !errors.Is(err, errTooLarge) {
			return nil, err
		}
		if depth > 0 && interrupts(text, line) {
			r.logStray(text)
			depth = 0
		}
		if depth == 0 {
			if err != nil || !objectStart.Match(line) {
				return line, err
			}
			text = line
			tooLarge = nil
		} else {
			text = append(text, '\n')
			text = append(text, line...)
		}
		if err == nil {
			depth += bracesOpened(line)
		}
		if err != nil || len(text) > r.lines.limit {
			tooLarge = errTooLarge
		}
		if tooLarge != nil && len(text) > 2*endBytes {
			text = append(text[:endBytes], text[len(text)-endBytes:]...)
		}
		if depth <= 0 {
			return text, tooLarge
		}
	}
}

// interrupts reports whether a line shows that the unfinished object before it was only stray text.
func interrupts(unfinished, line []byte) bool {
	unfinished = bytes.TrimSpace(unfinished)
	expectsValue := bytes.ContainsAny(unfinished[len(unfinished)-1:], ":,[")
	return (objectStart.Match(line) && !expectsValue) || (bytes.Contains(line, []byte(`"jsonrpc"`)) && messageStart.Match(line))
}

// bracesOpened counts the braces that a line of JSON opens, less those that it closes.
func bracesOpened(line []byte) (count int) {
	inString := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && c == '{':
			count++
		case !inString && c == '}':
			count--
		}
	}
	return count
}

// messagesIn logs the part of a text that is no message.
func (r stdoutReader) messagesIn(text []byte) []jsonrpc.Message {
	if messages := decodeMessages(text); len(messages) > 0 {
		return messages
	}
	stray, messages := splitOffResponse(text)
	r.logStray(stray)
	if len(messages) > 0 {
		return messages
	}
	return decodeOrFail(text)
}

func (r stdoutReader) logStray(text []byte) {
	text = bytes.TrimSpace(text)
	switch {
	case partOfMessage.Match(text):
		r.logger.Warn("a tool server wrote a message that cannot be read to stdout", "event", "tool.stdout", "bytes", len(text))
	case len(text) > 0:
		r.logger.Warn("a tool server wrote something other than a message to stdout", "event", "tool.stdout", "line", string(text[:min(len(text), child.MaxLogLine)]))
	}
}

// splitOffResponse finds a response beside text which was printed with no line ending, such as a progress bar.
// A request there is left alone, since it is more likely to be the server's log of one that it got.
func splitOffResponse(text []byte) (stray []byte, messages []jsonrpc.Message) {
	for start, tries := 0, 0; tries < maxStrayBraces; start, tries = start+1, tries+1 {
		next := bytes.IndexByte(text[start:], '{')
		if next < 0 {
			break
		}
		start += next
		var raw json.RawMessage
		_ = json.NewDecoder(bytes.NewReader(text[start:])).Decode(&raw) // It stays empty after an error.
		message, _ := jsonrpc.DecodeMessage(raw)                        // It is nil after an error.
		if _, isResponse := message.(*jsonrpc.Response); isResponse {
			return append(text[:start:start], text[start+len(raw):]...), []jsonrpc.Message{message}
		}
	}
	return text, nil
}
