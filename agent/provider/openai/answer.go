package openai

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/eventjson"
	"github.com/parley/parley/agent/provider/internal/exchange"
)

const imagesNote = "\n\n(The model made an image here, which the gateway cannot pass on.)\n\n"

// answer follows the chunks of one completion.
type answer struct {
	sink   *exchange.Sink
	author exchange.Author
	// hasTools is false when no tool is on offer; then no reasoning has to be kept for a next step.
	hasTools bool

	text, thinking eventjson.Joiner
	reasoning      reasoning
	calls          calls
	refused        bool
	finishReason   string
	// usage is the latest, since some servers repeat it in every chunk.
	usage gjson.Result
}

// Handle handles one chunk. Only [DONE] or an error is the last, since the usage follows the finish reason.
func (a *answer) Handle(event sse.Event) (last bool, err error) {
	if string(event.Name) == "error" {
		return true, exchange.StreamError(event.Data)
	}
	if string(bytes.TrimSpace(event.Data)) == "[DONE]" {
		return true, nil
	}
	object, valid := eventjson.Parse(event.Data)
	if !valid {
		return true, exchange.ErrBrokenEvent
	}
	err = a.takeChunk(parseChunk(object, "delta"))
	return err != nil, err
}

// Whole handles a completion that was not streamed. Valid JSON is not cut, so it needs no finish reason.
func (a *answer) Whole(body gjson.Result) error {
	if !body.Get("choices.0.message").IsObject() {
		return nil
	}
	err := a.takeChunk(parseChunk(body, "message"))
	a.finish("stop")
	return err
}

func (a *answer) takeChunk(c chunk) error {
	if c.usage.Type != gjson.Null {
		a.usage = c.usage
	}
	if isFailure(c.failure) {
		return exchange.StreamError([]byte(c.failure.Raw))
	}
	if isFailure(c.choice.failure) {
		return exchange.StreamError([]byte(c.choice.failure.Raw))
	}
	if err := a.takeDelta(&c.choice.delta); err != nil {
		return err
	}
	if reason := c.choice.finishReason.Str; reason != "" {
		a.finish(strings.ToLower(reason))
	}
	return nil
}

func isFailure(v gjson.Result) bool { return v.Str != "" || v.IsObject() && v.Raw != "{}" }

func (a *answer) finish(reason string) {
	if a.finishReason == "" {
		a.sink.AwaitUsage()
	}
	// A proxy's closing "stop" must not hide an earlier "length".
	if a.finishReason == "" || reason != "stop" {
		a.finishReason = reason
	}
}

func (a *answer) takeDelta(d *delta) error {
	if err := a.takeReasoning(d); err != nil {
		return err
	}
	if d.content.IsArray() {
		if err := a.takeParts(d.content); err != nil {
			return err
		}
	} else if err := a.sink.Emit(provider.Delta{Text: a.text.Next(d.content)}); err != nil {
		return err
	}
	if d.refusal.Str != "" {
		a.refused = true
		if err := a.sink.Emit(provider.Delta{Text: a.text.Next(d.refusal)}); err != nil {
			return err
		}
	}
	if d.hasImages {
		if err := a.sink.Emit(provider.Delta{Text: []byte(imagesNote)}); err != nil {
			return err
		}
	}
	if d.toolCalls.Type == gjson.JSON {
		return a.calls.take(d.toolCalls, a.sink)
	}
	return nil
}

func (a *answer) takeReasoning(d *delta) error {
	// Some servers send the same text under both names.
	piece := d.reasoningContent
	if piece.Str == "" {
		piece = d.reasoning
	}
	text := a.thinking.Next(piece)
	if a.hasTools {
		if err := a.reasoning.keep(d, text, a.sink); err != nil {
			return err
		}
	}
	return a.sink.Emit(provider.Delta{Thinking: true, Text: text})
}

// takeParts reads content that comes as a list of text and thinking parts.
func (a *answer) takeParts(list gjson.Result) error {
	for _, p := range list.Array() {
		for _, thought := range p.Get("thinking.#.text").Array() {
			if err := a.sink.Emit(provider.Delta{Thinking: true, Text: a.thinking.Next(thought)}); err != nil {
				return err
			}
		}
		if err := a.sink.Emit(provider.Delta{Text: a.text.Next(p.Get("text"))}); err != nil {
			return err
		}
	}
	return nil
}

// Complete reports whether a finish reason has come.
func (a *answer) Complete() bool { return a.finishReason != "" }

// Result says why the answer ended. It holds tool calls only if none can have been cut.
func (a *answer) Result() (provider.Result, error) {
	switch a.finishReason {
	case "error", "network_error", "abort", "insufficient_system_resource",
		"malformed_function_call", "function_call_filter: malformed_function_call":
		return provider.Result{}, &provider.Error{Kind: provider.APIError, Transient: true,
			Detail: "the server gave up with the finish reason " + a.finishReason}
	case "model_context_window_exceeded":
		return provider.Result{}, &provider.Error{Kind: provider.ContextOverflow, Detail: "the answer filled the context window"}
	case "length", "max_tokens", "model_length":
		// Any call may be the one that was cut, so none is returned.
		return provider.Result{Stop: provider.StopLength}, nil
	}
	if a.refused || strings.HasPrefix(a.finishReason, "content_filter") {
		return provider.Result{Stop: provider.StopRefusal}, nil
	}
	if len(a.calls) == 0 {
		return provider.Result{Stop: provider.StopEnd}, nil
	}
	toolCalls, err := a.calls.toolCalls()
	if err != nil {
		return provider.Result{}, err
	}
	result := provider.Result{Stop: provider.StopToolCalls, ToolCalls: toolCalls}
	if kept := newReplay(&a.reasoning, a.calls); !kept.empty() {
		result.Replay, err = a.author.EncodeReplay(kept)
	}
	return result, err
}

// Usage returns the latest counts, or nil if the server gave none.
func (a *answer) Usage() *provider.Usage {
	count := func(path string) int64 { return max(a.usage.Get(path).Int(), 0) }
	read := max(count("prompt_tokens_details.cached_tokens"), count("prompt_cache_hit_tokens"))
	return exchange.UsageOf(count("prompt_tokens"), count("completion_tokens"), read, count("prompt_tokens_details.cache_write_tokens"))
}
