package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func readAll(source io.Reader) (events []string, err error) {
	r := NewReader(source, 10000)
	for {
		event, err := r.Next()
		if err != nil {
			return events, err
		}
		events = append(events, string(event.Name)+"="+string(event.Data))
	}
}

func TestFraming(t *testing.T) {
	long := strings.Repeat("x", 9000)
	for name, c := range map[string]struct {
		stream string
		want   []string
		err    error
	}{
		"line endings":       {"data: a\n\ndata: b\r\n\r\ndata: c\r\rdata: d\r\ndata: e\r\n\n", []string{"=a", "=b", "=c", "=d\ne"}, io.EOF},
		"names":              {"event: x\ndata:a\n\nevent: lost\n\ndata:  b\n\n", []string{"x=a", "= b"}, io.EOF},
		"comments and other": {"\uFEFFdata: a\n: hi\nid: 1\nretry: 2\n\n:\n\ndata:\n\n", []string{"=a"}, io.EOF},
		"no last blank line": {"data: a\n\ndata: b", []string{"=a", "=b"}, io.EOF},
		"long line":          {"data: a\n\ndata: " + long + "\n\ndata: b\n\n", []string{"=a", "=" + long, "=b"}, io.EOF},
		"line too long":      {": " + long + long, nil, ErrTooLarge},
		"event too long":     {strings.Repeat("data: 123456789\n", 1001), nil, ErrTooLarge},
	} {
		for _, deliver := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader, iotest.HalfReader} {
			got, err := readAll(deliver(strings.NewReader(c.stream)))
			if !slices.Equal(got, c.want) || !errors.Is(err, c.err) {
				t.Errorf("%s: got %.40q and %v, want %.40q and %v", name, got, err, c.want, c.err)
			}
		}
	}
}

func TestBrokenConnectionDropsTheUnfinishedEvent(t *testing.T) {
	got, err := readAll(io.MultiReader(strings.NewReader("data: a\n\ndata: b\n"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !slices.Equal(got, []string{"=a"}) || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatalf("got %q and %v", got, err)
	}
}
