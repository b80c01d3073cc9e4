package acp

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/outside"
)

const (
	// maxRPCBytes bounds a request or a response. The SDK ends the connection at a line of 10 MiB.
	maxRPCBytes = 8 << 20
	// maxOpenRequests bounds the agent's requests that have no answer yet, each of which costs a goroutine.
	maxOpenRequests = 64
	// lineOverheadBytes is added to each line, so that a flood of short ones also reaches the limit soon.
	lineOverheadBytes = 256
	// keptOfLargeLine is enough to tell what kind of message it was.
	keptOfLargeLine = 4 << 10
	// maxFalseStarts bounds the passes over a line that is not JSON.
	maxFalseStarts = 16
)

// message has the types of the SDK's own, so that the SDK can read whatever it is given.
type message struct {
	JSONRPC string            `json:"jsonrpc"`
	ID      json.RawMessage   `json:"id"`
	Method  string            `json:"method"`
	Params  json.RawMessage   `json:"params"`
	Error   *sdk.RequestError `json:"error"`
}

// read passes requests and responses to the SDK, and updates straight to the listener. The SDK would queue those, and end
// the connection when 1,024 wait, as they do when a long session is loaded. Here a fast agent waits for the pipe instead.
// It returns nil at the end of the output.
func (c *connection) read(ctx context.Context, toSDK io.Writer) error {
	defer c.claim.Release()
	output := bufio.NewReaderSize(c.process.Stdout, 64<<10)
	for {
		c.claim.Release()
		line, cut, readErr := c.nextLine(ctx, output)
		if c.received.Add(lineOverheadBytes) > outside.MaxStreamBytes {
			return outside.Errorf(outside.Failed, "it sent more than %s", bytesize.Limit(outside.MaxStreamBytes))
		}
		var err error
		if cut {
			err = c.skipLargeLine(line)
		} else {
			err = c.routeLine(line, toSDK)
		}
		if err != nil || readErr != nil {
			return err
		}
	}
}

// nextLine returns only the start of a line that is too long.
func (c *connection) nextLine(ctx context.Context, output *bufio.Reader) (line []byte, cut bool, err error) {
	for {
		piece, err := output.ReadSlice('\n')
		switch {
		case cut:
		case len(line)+len(piece) > c.lineBytes:
			cut = true
			line = bytes.Clone(line[:min(len(line), keptOfLargeLine)])
			c.claim.Release()
		default:
			if err := c.claim.Grow(ctx, len(piece)); err != nil {
				return nil, false, err
			}
			line = append(line, piece...)
		}
		if c.received.Add(int64(len(piece))) > outside.MaxStreamBytes || !errors.Is(err, bufio.ErrBufferFull) {
			return line, cut, err
		}
	}
}

// skipLargeLine lets the turn go on without an update, which most likely has a large file. Anything else may be awaited.
func (c *connection) skipLargeLine(start []byte) error {
	if gjson.GetBytes(start, "method").Str != sdk.ClientMethodSessionUpdate {
		return tooLarge(c.lineBytes)
	}
	c.listener.skipped(noticeTooLarge)
	return nil
}

func tooLarge(limit int) error {
	return outside.Errorf(outside.Failed, "it sent a message of more than %s", bytesize.Limit(limit))
}

// routeLine also finds the messages in a line that has more, such as a byte order mark, or a print that lacked its newline.
func (c *connection) routeLine(line []byte, toSDK io.Writer) error {
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return nil
	}
	if json.Valid(line) {
		return c.route(line, toSDK)
	}
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		start := bytes.IndexByte(line, '{')
		if start < 0 {
			break
		}
		var found json.RawMessage
		if json.NewDecoder(bytes.NewReader(line[start:])).Decode(&found) != nil || !gjson.GetBytes(found, "jsonrpc").Exists() {
			falseStarts++
			c.skip(line[:start+1])
			line = line[start+1:]
			continue
		}
		c.skip(line[:start])
		if err := c.route(found, toSDK); err != nil {
			return err
		}
		line = line[start+len(found):]
	}
	c.skip(line)
	return nil
}

// skip tells the sender if the output was meant as a message.
func (c *connection) skip(output []byte) {
	if len(output) > 0 && c.rates.Allow("stdout", 1) {
		c.logger.Warn("an agent wrote something other than a message to stdout", "event", "agent.stdout", "bytes", len(output))
	}
	if bytes.Contains(output, []byte(`"jsonrpc"`)) {
		c.listener.skipped(noticeGarbled)
	}
}

func (c *connection) route(line []byte, toSDK io.Writer) error {
	var m message
	err := json.Unmarshal(line, &m)
	hasID := len(m.ID) > 0 && string(m.ID) != "null"
	switch {
	case m.Method == "" && (hasID || m.Error != nil && m.JSONRPC != ""):
		return c.routeResponse(line, m, err, toSDK)
	case err != nil || m.Method == "":
		c.skip(line)
	case hasID:
		if c.openRequests.Add(1) > maxOpenRequests {
			return outside.Errorf(outside.Failed, "it had more than %d requests open at once", maxOpenRequests)
		}
		return forward(line, toSDK)
	case m.Method == sdk.ClientMethodSessionUpdate && m.Params != nil:
		c.listener.update(m.Params)
	case m.Method == sdk.ProtocolMethodCancelRequest:
		return forward(line, toSDK)
	}
	return nil
}

// routeResponse returns once the caller has taken the response in. So what follows it cannot overtake it, nor can the end of the output.
func (c *connection) routeResponse(line []byte, m message, malformed error, toSDK io.Writer) error {
	c.mu.Lock()
	call := c.call
	open := call != nil && call.id != "" && !call.answered.Load()
	matches := open && gjson.Parse(call.id).String() == gjson.ParseBytes(m.ID).String()
	c.mu.Unlock()
	switch {
	case open && m.Error != nil && string(m.ID) == "null":
		return outside.Errorf(outside.Failed, "it could not read the gateway's request (JSON-RPC error %d)", m.Error.Code)
	case !matches || m.JSONRPC == "" && !gjson.GetBytes(line, "result").Exists() && m.Error == nil:
		return nil
	case malformed != nil:
		return outside.Errorf(outside.Failed, "its answer was not valid JSON-RPC")
	case len(line) > maxRPCBytes:
		return tooLarge(maxRPCBytes)
	}
	if call.id != string(m.ID) {
		// The SDK takes "3" for another ID than 3.
		result := cmp.Or(gjson.GetBytes(line, "result").Raw, "null")
		line = fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s,"error":%s}`, call.id, result, cmp.Or(gjson.GetBytes(line, "error").Raw, "null"))
	}
	call.answered.Store(true)
	if err := forward(line, toSDK); err != nil {
		return err
	}
	<-call.done
	return nil
}

func forward(line []byte, toSDK io.Writer) error {
	if len(line) > maxRPCBytes {
		return tooLarge(maxRPCBytes)
	}
	_, err := toSDK.Write(append(line, '\n'))
	return err
}

// decode fills in what it can, and leaves a field of another type as it is. Agents differ in many that do not matter.
func decode[T any](data json.RawMessage) (value T) {
	_ = json.Unmarshal(data, &value)
	return value
}
