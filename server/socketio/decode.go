package socketio

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/parley/parley/server/internal/payload"
	"github.com/parley/parley/server/socketio/internal/engineio"
)

// Packet types, as they appear on the wire.
const (
	typeConnect     byte = '0'
	typeDisconnect  byte = '1'
	typeEvent       byte = '2'
	typeAck         byte = '3'
	typeBinaryEvent byte = '5'
	typeBinaryAck   byte = '6'
)

const (
	rootNamespace   = "/"
	maxNamespaceLen = 256
	maxArgs         = 64 // or a payload of commas would cost twelve times its size
	maxAttachments  = 16
)

// packet is a well-formed packet from a client, of one of the four plain types.
type packet struct {
	kind      byte
	namespace string
	id        *uint64           // always set on an ack; on an event, if it wants one
	auth      json.RawMessage   // of a connect: always an object
	event     string            // of an event: never a reserved name
	args      []json.RawMessage // of an event or an ack
}

// decoder turns one connection's messages into packets. It passes on nothing
// that is not well formed, because the library panics on what it does not expect.
type decoder struct {
	maxPayload, maxDepth int
	partial              *binaryPacket
}

// decode returns neither a packet nor a violation while attachments are outstanding.
// The packet shares memory with data.
func (d *decoder) decode(data []byte, binary bool) (*packet, *engineio.Violation) {
	switch {
	case binary != (d.partial != nil):
		return nil, engineio.Malformed("binary attachments do not match their announcement")
	case binary:
		return d.attach(data)
	case len(data) == 0 || !utf8.Valid(data):
		return nil, engineio.Malformed("empty, or not UTF-8")
	}

	p, attachments, body, violation := parseHeader(data)
	if violation != nil {
		return nil, violation
	}
	if violation := d.parseBody(p, body); violation != nil {
		return nil, violation
	}
	if attachments > 0 {
		d.partial = &binaryPacket{packet: p, expected: attachments, size: len(data)}
		return nil, nil
	}
	return p, nil
}

// parseHeader reads <type>[<attachments>-][<namespace>,][<id>].
func parseHeader(data []byte) (p *packet, attachments int, body []byte, violation *engineio.Violation) {
	p = &packet{kind: data[0], namespace: rootNamespace}
	body = data[1:]
	if p.kind == typeBinaryEvent || p.kind == typeBinaryAck {
		digits, rest := cutDigits(body)
		count, err := strconv.Atoi(string(digits))
		if err != nil || count == 0 || !bytes.HasPrefix(rest, []byte("-")) {
			return nil, 0, nil, engineio.Malformed("invalid attachment count")
		}
		if count > maxAttachments {
			return nil, 0, nil, tooMany(maxAttachments, "attachments")
		}
		p.kind -= typeBinaryEvent - typeEvent
		attachments = count
		body = rest[1:]
	}
	if bytes.HasPrefix(body, []byte(rootNamespace)) {
		var name []byte
		name, body, _ = bytes.Cut(body, []byte(","))
		if len(name) > maxNamespaceLen {
			return nil, 0, nil, tooMany(maxNamespaceLen, "bytes in a namespace")
		}
		p.namespace = string(name)
	}
	if digits, rest := cutDigits(body); len(digits) > 0 {
		id, err := strconv.ParseUint(string(digits), 10, 64)
		if err != nil {
			return nil, 0, nil, engineio.Malformed("invalid acknowledgement ID")
		}
		p.id = &id
		body = rest
	}
	return p, attachments, body, nil
}

func cutDigits(data []byte) (digits, rest []byte) {
	rest = bytes.TrimLeft(data, "0123456789")
	return data[:len(data)-len(rest)], rest
}

func (d *decoder) parseBody(p *packet, body []byte) (violation *engineio.Violation) {
	switch p.kind {
	case typeConnect:
		if len(body) == 0 {
			body = []byte("{}")
		}
		if p.id != nil || body[0] != '{' {
			return engineio.Malformed("auth must be an object")
		}
		p.auth = body
		_, violation = d.scan(body, false)
	case typeDisconnect:
		if p.id != nil || len(body) > 0 {
			return engineio.Malformed("a disconnect has no payload")
		}
	case typeAck:
		if p.id == nil || !bytes.HasPrefix(body, []byte("[")) {
			return engineio.Malformed("an acknowledgement needs an ID and an array")
		}
		p.args, violation = d.scan(body, true)
	case typeEvent:
		if !bytes.HasPrefix(body, []byte("[")) {
			return engineio.Malformed("an event must be an array")
		}
		p.args, violation = d.scan(body, true)
		if violation != nil {
			return violation
		}
		if len(p.args) == 0 || p.args[0][0] != '"' || json.Unmarshal(p.args[0], &p.event) != nil {
			return engineio.Malformed("an event must start with its name")
		}
		if reserved(p.event) {
			return engineio.Malformed("reserved event name")
		}
		p.args = p.args[1:]
	default:
		return engineio.Malformed("unknown packet type")
	}
	return violation
}

// scan checks that body is JSON within the limits on depth and values. If it is a list of
// arguments, whose own brackets do not count as nesting, scan returns them.
func (d *decoder) scan(body []byte, list bool) ([]json.RawMessage, *engineio.Violation) {
	var items []json.RawMessage
	depth := 0
	values := 0
	start := 1
	if list {
		depth = -1
	}
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '"':
			i = endOfString(body, i)
			continue
		case '[', '{':
			values++
			depth++
			if depth > d.maxDepth {
				return nil, &engineio.Violation{Limit: LimitDepth,
					Message: fmt.Sprintf("JSON is nested deeper than the limit of %d levels", d.maxDepth)}
			}
			continue
		case ']', '}':
			depth--
			if depth != -1 {
				continue
			}
		case ',':
			values++
			if depth != 0 {
				continue
			}
		default:
			continue
		}
		if item := bytes.TrimSpace(body[start:i]); list && len(item) > 0 {
			if len(items) == maxArgs {
				return nil, tooMany(maxArgs, "items in an argument list")
			}
			items = append(items, slices.Clip(item))
		}
		start = i + 1
	}
	if values > payload.MaxValues {
		return nil, tooMany(payload.MaxValues, "JSON values")
	}
	if !json.Valid(body) {
		return nil, engineio.Malformed("invalid JSON")
	}
	return items, nil
}

// endOfString returns the index of the quote that closes the one at open, or at
// least len(text) if there is none.
func endOfString(text []byte, open int) int {
	i := open + 1
	for i < len(text) && text[i] != '"' {
		if text[i] == '\\' {
			i++
		}
		i++
	}
	return i
}

func tooMany(limit int, what string) *engineio.Violation {
	return &engineio.Violation{Limit: LimitSize, Message: fmt.Sprintf("more than the limit of %d %s", limit, what)}
}

// reserved reports whether Socket.IO gives an event name a meaning of its own.
func reserved(event string) bool {
	switch event {
	case "connect", "connect_error", "disconnect", "disconnecting", "newListener", "removeListener":
		return true
	}
	return false
}
