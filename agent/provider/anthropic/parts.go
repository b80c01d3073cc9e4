package anthropic

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/eventjson"
	"github.com/parley/parley/agent/provider/internal/exchange"
)

// part is a content block being received.
type part struct {
	index, kind string
	// opening is the block as content_block_start gave it.
	opening gjson.Result
	joiner  eventjson.Joiner
	// content is the thinking, or a call's arguments. Of text, only the length is kept.
	content, signature []byte
	textBytes          int
	closed             bool
}

func (a *answer) findPart(index string) *part {
	for _, p := range slices.Backward(a.parts) {
		if p.index == index {
			return p
		}
	}
	return nil
}

func (a *answer) startPart(index string, opening gjson.Result) error {
	if len(a.parts) == exchange.MaxParts {
		return exchange.TooLarge("the number of content blocks")
	}
	if err := a.sink.CountBuffered(len(index) + len(opening.Raw)); err != nil {
		return err
	}
	// A clone does not hold the rest of its event in memory.
	opening = gjson.Parse(strings.Clone(opening.Raw))
	a.parts = append(a.parts, &part{index: strings.Clone(index), kind: opening.Get("type").Str, opening: opening})
	a.sink.SetSilentThinking(opening.Get("type").Str == thinkingBlock)
	return a.extendPart(index, delta{text: opening.Get("text"), thinking: opening.Get("thinking"), signature: opening.Get("signature")})
}

func (a *answer) extendPart(index string, d delta) error {
	p := a.findPart(index)
	if p == nil {
		return &provider.Error{Kind: provider.APIError, Transient: true, Unanswered: true, Detail: "a delta belongs to no content block"}
	}
	switch {
	case d.text.Str != "":
		text := p.joiner.Next(d.text)
		p.textBytes += len(text)
		return a.sink.Emit(provider.Delta{Text: text})
	case d.partialJSON.Str != "":
		return a.keep(&p.content, p.joiner.Next(d.partialJSON))
	}
	thinking := p.joiner.Next(d.thinking)
	if len(thinking) > 0 {
		a.sink.SetSilentThinking(false)
	}
	if a.hasTools {
		if err := a.keep(&p.content, thinking); err != nil {
			return err
		}
	}
	if err := a.keep(&p.signature, []byte(eventjson.Text(d.signature))); err != nil {
		return err
	}
	return a.sink.Emit(provider.Delta{Thinking: true, Text: thinking})
}

func (a *answer) keep(held *[]byte, more []byte) error {
	*held = append(*held, more...)
	return a.sink.CountBuffered(len(more))
}

func (a *answer) toolCalls() (calls []provider.ToolCall, err error) {
	for _, p := range a.parts {
		if p.kind != toolUseBlock {
			continue
		}
		if !p.closed || a.stopReason == "" {
			return nil, &provider.Error{Kind: provider.Network, Transient: true, Unanswered: true, Detail: "the stream ended inside a tool call"}
		}
		arguments := p.content
		if input := p.opening.Get("input"); len(arguments) == 0 && input.IsObject() {
			arguments = []byte(input.Raw)
		}
		calls, err = exchange.AppendCall(calls, p.opening.Get("id").Str, p.opening.Get("name").Str, arguments)
		if err != nil {
			return nil, err
		}
	}
	return calls, nil
}

func (a *answer) layout() (l layout, hasThinking bool) {
	for _, p := range a.parts {
		switch p.kind {
		case thinkingBlock:
			l = append(l, slot{Thinking: &block{Type: p.kind, Thinking: new(string(p.content)), Signature: new(string(p.signature))}})
		case redactedBlock:
			l = append(l, slot{Thinking: &block{Type: p.kind, Data: p.opening.Get("data").Str}})
		case toolUseBlock:
			l = append(l, slot{Call: true})
		default:
			l = append(l, slot{TextBytes: p.textBytes})
		}
	}
	return l, a.hasTools && slices.ContainsFunc(l, func(s slot) bool { return s.Thinking != nil })
}
