package sse

import (
	"strings"
	"testing"
)

func TestALargeEventsBuffersAreLetGo(t *testing.T) {
	r := NewReader(strings.NewReader("data: "+strings.Repeat("x", 3*keptBytes)+"\r\n\r\ndata: next\n\n"), 8*keptBytes)
	_, _ = r.Next()
	event, err := r.Next()
	if err != nil || string(event.Data) != "next" || cap(r.buf)+cap(r.data) > keptBytes {
		t.Errorf("got %.20q and %v, with buffers of %d and %d bytes", event.Data, err, cap(r.buf), cap(r.data))
	}
}
