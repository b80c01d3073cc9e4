package openai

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
	token := sse.Event{Data: []byte(`{"id":"chatcmpl-B9MBs8CjcvOU2jLn4n570S5qMJKcT","object":"chat.completion.chunk","created":1741569952,` +
		`"model":"gpt-4o-2024-08-06","service_tier":"default","system_fingerprint":"fp_fc9f1d7035",` +
		`"choices":[{"index":0,"delta":{"content":" word"},"logprobs":null,"finish_reason":null}],"usage":null}`)}
	emitted := 0
	sink := exchange.NewSink(func(provider.Delta) error { emitted++; return nil }, time.Hour, func() {})
	defer sink.Close()
	a := &answer{sink: sink, hasTools: true}
	for b.Loop() {
		if _, err := a.Handle(token); err != nil {
			b.Fatal(err)
		}
	}
	if emitted != b.N {
		b.Fatalf("%d deltas from %d chunks", emitted, b.N)
	}
}
