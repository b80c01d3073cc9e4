package responses

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/eventjson"
	"github.com/parley/parley/agent/provider/internal/exchange"
)

// answer follows the events of one response.
type answer struct {
	sink   *exchange.Sink
	author exchange.Author

	text, thinking eventjson.Joiner
	// streamsText and streamsThinking say that deltas have come, which the finished items only repeat.
	streamsText, streamsThinking bool
	// items are those that are done.
	items []gjson.Result
	// afterMessage says that a message is done, so that more text begins a paragraph.
	afterMessage   bool
	refused        bool
	status, reason string
	usage          gjson.Result
}

// Handle handles one event. The last is the one that holds the finished response, or an error.
func (a *answer) Handle(raw sse.Event) (last bool, err error) {
	if string(raw.Data) == "[DONE]" {
		return true, nil
	}
	event, valid := eventjson.Parse(raw.Data)
	if !valid {
		return true, exchange.ErrBrokenEvent
	}
	switch kind := cmp.Or(event.Get("type").Str, string(raw.Name)); kind {
	case "response.output_text.delta", "response.refusal.delta":
		a.refused = a.refused || kind == "response.refusal.delta"
		a.streamsText = true
		return false, a.emitText(event.Get("delta"))
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		a.streamsThinking = true
		return false, a.emitThinking(event.Get("delta"))
	case "response.reasoning_summary_part.added":
		if event.Get("summary_index").Int() > 0 {
			return false, a.sink.Emit(provider.Delta{Thinking: true, Text: []byte("\n\n")})
		}
	case "response.function_call_arguments.delta":
		return false, a.sink.CountBuffered(len(event.Get("delta").Str))
	case "response.output_item.added":
		a.sink.SetSilentThinking(event.Get("item.type").Str == reasoningItem)
	case "response.output_item.done":
		a.sink.SetSilentThinking(false)
		return false, a.takeItem(event.Get("item"))
	case "response.completed", "response.incomplete", "response.failed":
		return true, a.finish(event.Get("response"), strings.TrimPrefix(kind, "response."))
	case "error":
		return true, exchange.StreamError(raw.Data)
	default:
		if event.Get("error").IsObject() {
			return true, exchange.StreamError(raw.Data)
		}
	}
	return false, nil
}

// Whole handles a response that was not streamed.
func (a *answer) Whole(response gjson.Result) error {
	if !response.Get("output").IsArray() {
		return nil
	}
	return a.finish(response, cmp.Or(response.Get("status").Str, "completed"))
}

func (a *answer) emitText(piece gjson.Result) error {
	text := a.text.Next(piece)
	if a.afterMessage && len(text) > 0 {
		a.afterMessage = false
		text = append([]byte("\n\n"), text...)
	}
	return a.sink.Emit(provider.Delta{Text: text})
}

func (a *answer) emitThinking(piece gjson.Result) error {
	return a.sink.Emit(provider.Delta{Thinking: true, Text: a.thinking.Next(piece)})
}

// takeItem keeps a finished item, and emits its text unless that came in deltas.
func (a *answer) takeItem(it gjson.Result) error {
	if len(a.items) == exchange.MaxParts {
		return exchange.TooLarge("the number of items")
	}
	if err := a.sink.CountBuffered(len(it.Raw)); err != nil {
		return err
	}
	a.items = append(a.items, it)
	isMessage := it.Get("type").Str == messageItem
	emit, streamed := a.emitThinking, a.streamsThinking
	if isMessage {
		emit, streamed = a.emitText, a.streamsText
	}
	for _, p := range append(it.Get("summary").Array(), it.Get("content").Array()...) {
		text := p.Get("text")
		if p.Get("type").Str == "refusal" {
			a.refused = true
			text = p.Get("refusal")
		}
		if streamed {
			continue
		}
		if err := emit(text); err != nil {
			return err
		}
	}
	a.afterMessage = a.afterMessage || isMessage
	return nil
}

func (a *answer) finish(response gjson.Result, status string) error {
	a.usage = response.Get("usage")
	if failure := response.Get("error"); failure.IsObject() {
		return exchange.StreamError([]byte(failure.Raw))
	}
	for position, it := range response.Get("output").Array() {
		if position < len(a.items) {
			continue
		}
		if err := a.takeItem(it); err != nil {
			return err
		}
	}
	a.status = status
	a.reason = response.Get("incomplete_details.reason").Str
	return nil
}

// Complete reports whether the finished response has come.
func (a *answer) Complete() bool { return a.status != "" }

// Result says why the answer ended. It holds tool calls only if none can have been cut.
func (a *answer) Result() (result provider.Result, err error) {
	switch {
	case a.refused || a.reason == "content_filter":
		return provider.Result{Stop: provider.StopRefusal}, nil
	case a.status == "incomplete":
		return provider.Result{Stop: provider.StopLength}, nil
	case a.status != "completed":
		return result, &provider.Error{Kind: provider.APIError, Transient: true, Detail: "the server gave up with the status " + a.status}
	}
	for _, it := range a.items {
		if it.Get("type").Str != callItem {
			continue
		}
		arguments := []byte(it.Get("arguments").String())
		result.ToolCalls, err = exchange.AppendCall(result.ToolCalls, it.Get("call_id").Str, it.Get("name").Str, arguments)
		if err != nil {
			return provider.Result{}, err
		}
	}
	if len(result.ToolCalls) == 0 {
		return provider.Result{Stop: provider.StopEnd}, nil
	}
	result.Stop = provider.StopToolCalls
	result.Replay, err = a.author.EncodeReplay(layoutOf(a.items))
	return result, err
}

// Usage returns the counts, or nil if the server gave none.
func (a *answer) Usage() *provider.Usage {
	count := func(path string) int64 { return max(a.usage.Get(path).Int(), 0) }
	return exchange.UsageOf(count("input_tokens"), count("output_tokens"),
		count("input_tokens_details.cached_tokens"), count("input_tokens_details.cache_write_tokens"))
}
