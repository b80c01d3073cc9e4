// Package sse reads server-sent events with bounded memory.
package sse

import (
	"bytes"
	"errors"
	"io"
)

// initialBuffer holds several ordinary chunks. It grows for a longer line.
const initialBuffer = 1024

// keptBytes bounds a buffer that outlasts its event.
const keptBytes = 1 << 20

// ErrTooLarge means that a line or an event passed the reader's limit.
var ErrTooLarge = errors.New("sse: event too large")

// Event is valid until the next call of Next.
type Event struct {
	Name, Data []byte
}

// Reader splits a stream into events.
type Reader struct {
	source io.Reader
	limit  int
	err    error

	buf        []byte
	start, end int  // the unread part of buf
	searched   int  // how much of that part is known to hold no line ending
	afterCR    bool // the last line ended in CR, so a leading LF belongs to it
	begun      bool

	name, data []byte
}

// NewReader reads events of up to limit bytes from source.
func NewReader(source io.Reader, limit int) *Reader {
	return &Reader{source: source, limit: limit, buf: make([]byte, min(initialBuffer, limit))}
}

// Next returns the next event that has data; comments are skipped. At a clean end it returns io.EOF.
// Unlike a browser it also returns a last event that lacks its blank line, as some servers leave that out.
func (r *Reader) Next() (Event, error) {
	r.shrink()
	r.name = r.name[:0]
	r.data = r.data[:0]
	for {
		line, err := r.line()
		if err != nil && (len(r.data) == 0 || !errors.Is(err, io.EOF)) {
			return Event{}, err
		}
		if len(line) == 0 {
			if len(r.data) > 0 {
				return Event{Name: r.name, Data: r.data}, nil
			}
			r.name = r.name[:0]
			continue
		}
		if !r.begun {
			r.begun = true
			line = bytes.TrimPrefix(line, []byte("\uFEFF"))
		}
		if value, ok := field(line, "data:"); ok {
			if len(r.data)+len(value) >= r.limit {
				return Event{}, ErrTooLarge
			}
			if len(r.data) > 0 {
				r.data = append(r.data, '\n')
			}
			r.data = append(r.data, value...)
		} else if value, ok := field(line, "event:"); ok {
			r.name = append(r.name[:0], value...)
		}
	}
}

// shrink lets go of what a large event needed, since the stream may go on for long.
func (r *Reader) shrink() {
	if cap(r.name) > keptBytes || cap(r.data) > keptBytes {
		r.name, r.data = nil, nil
	}
	if unread := r.buf[r.start:r.end]; len(r.buf) > keptBytes && len(unread) < keptBytes/2 {
		r.buf = make([]byte, len(unread)+initialBuffer)
		r.start = 0
		r.end = copy(r.buf, unread)
	}
}

// field returns the value of a line that starts with prefix, less one leading space.
func field(line []byte, prefix string) (value []byte, ok bool) {
	value, ok = bytes.CutPrefix(line, []byte(prefix))
	return bytes.TrimPrefix(value, []byte(" ")), ok
}

// line returns the next line without its LF, CRLF or CR.
func (r *Reader) line() ([]byte, error) {
	for {
		if r.afterCR && r.start < r.end {
			r.afterCR = false
			if r.buf[r.start] == '\n' {
				r.start++
			}
		}
		unread := r.buf[r.start:r.end]
		if i := indexLineEnd(unread[r.searched:]); i >= 0 {
			i += r.searched
			r.start += i + 1
			r.searched = 0
			r.afterCR = unread[i] == '\r'
			return unread[:i], nil
		}
		r.searched = len(unread)
		switch {
		case r.err == nil:
			r.fill()
		case len(unread) > 0 && errors.Is(r.err, io.EOF):
			r.start = r.end
			r.searched = 0
			return unread, nil
		default:
			return nil, r.err
		}
	}
}

func indexLineEnd(b []byte) int {
	lf := bytes.IndexByte(b, '\n')
	if lf >= 0 {
		b = b[:lf]
	}
	if cr := bytes.IndexByte(b, '\r'); cr >= 0 {
		return cr
	}
	return lf
}

func (r *Reader) fill() {
	if r.start > 0 {
		r.end = copy(r.buf, r.buf[r.start:r.end])
		r.start = 0
	}
	if r.end == len(r.buf) {
		if r.end >= r.limit {
			r.err = ErrTooLarge
			return
		}
		grown := make([]byte, min(2*r.end, r.limit))
		copy(grown, r.buf)
		r.buf = grown
	}
	var n int
	n, r.err = r.source.Read(r.buf[r.end:])
	r.end += n
}
