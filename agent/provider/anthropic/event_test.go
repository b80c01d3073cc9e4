package anthropic

import (
	"testing"
	"time"

	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/exchange"
)

// BenchmarkTextChunk measures the decoding of one token.
func BenchmarkTextChunk(b *testing.B) {
	b.ReportAllocs()
	token := sse.Event{Data: []byte(`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":" word"}}`)}
	emitted := 0
	sink := exchange.NewSink(func(provider.Delta) error { emitted++; return nil }, time.Hour, func() {})
	defer sink.Close()
	a := &answer{sink: sink, hasTools: true, parts: []*part{{index: "0", kind: textBlock}}}
	for b.Loop() {
		if _, err := a.Handle(token); err != nil {
			b.Fatal(err)
		}
	}
	if emitted != b.N {
		b.Fatalf("%d deltas from %d chunks", emitted, b.N)
	}
}
