package anthropic

import (
	"cmp"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/sse"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/internal/eventjson"
	"github.com/parley/parley/agent/provider/internal/exchange"
)

// answer follows the events of one message.
type answer struct {
	sink   *exchange.Sink
	author exchange.Author
	// hasTools is false when no tool is on offer; then no thinking has to be kept for a next step.
	hasTools bool

	parts      []*part
	stopReason string
	stopped    bool
	usage      *provider.Usage
}

// Handle handles one event. The last is message_stop, or an error.
func (a *answer) Handle(raw sse.Event) (last bool, err error) {
	if string(raw.Name) == "error" {
		return true, exchange.StreamError(raw.Data)
	}
	object, valid := eventjson.Parse(raw.Data)
	if !valid {
		return true, exchange.ErrBrokenEvent
	}
	e := parseEvent(object)
	if e.failure.Type != gjson.Null {
		return true, exchange.StreamError([]byte(e.failure.Raw))
	}
	switch cmp.Or(e.kind.Str, string(raw.Name)) {
	case "content_block_delta":
		return false, a.extendPart(e.index.Raw, e.delta)
	case "content_block_start":
		return false, a.startPart(e.index.Raw, e.contentBlock)
	case "content_block_stop":
		a.sink.SetSilentThinking(false)
		if p := a.findPart(e.index.Raw); p != nil {
			p.closed = true
		}
	case "message_start":
		a.updateUsage(e.message.Get("usage"))
	case "message_delta":
		a.updateUsage(e.usage)
		a.stopReason = cmp.Or(e.delta.stopReason.Str, a.stopReason)
	case "message_stop":
		a.stopped = true
	}
	return a.stopped, nil
}

// Whole handles a message that was not streamed.
func (a *answer) Whole(body gjson.Result) error {
	content := body.Get("content")
	if !content.IsArray() {
		return nil
	}
	a.updateUsage(body.Get("usage"))
	for i, block := range content.Array() {
		if err := a.startPart(strconv.Itoa(i), block); err != nil {
			return err
		}
		a.parts[i].closed = true
	}
	a.stopReason = cmp.Or(body.Get("stop_reason").Str, "end_turn")
	a.stopped = true
	return nil
}

// updateUsage overwrites the counts that are present, since they are cumulative.
func (a *answer) updateUsage(usage gjson.Result) {
	var u provider.Usage
	if a.usage != nil {
		u = *a.usage
	}
	for name, count := range map[string]*int64{
		"input_tokens": &u.Input, "output_tokens": &u.Output,
		"cache_read_input_tokens": &u.CacheRead, "cache_creation_input_tokens": &u.CacheWrite,
	} {
		if value := usage.Get(name); value.Type == gjson.Number {
			*count = max(value.Int(), 0)
		}
	}
	// No prompt is free: zeros are a server's way of not counting.
	if u != (provider.Usage{}) {
		a.usage = &u
	}
}

// Usage returns the latest counts, or nil if the server gave none.
func (a *answer) Usage() *provider.Usage { return a.usage }

// Complete reports whether message_stop has come.
func (a *answer) Complete() bool { return a.stopped }

// Result says why the answer ended. It holds tool calls only if none can have been cut.
func (a *answer) Result() (provider.Result, error) {
	switch a.stopReason {
	case "model_context_window_exceeded":
		return provider.Result{}, &provider.Error{Kind: provider.ContextOverflow, Detail: "the answer filled the context window"}
	case "max_tokens", "pause_turn":
		// Any call may be the one that was cut, so none is returned.
		return provider.Result{Stop: provider.StopLength}, nil
	case "refusal":
		return provider.Result{Stop: provider.StopRefusal}, nil
	}
	calls, err := a.toolCalls()
	if err != nil || len(calls) == 0 {
		return provider.Result{Stop: provider.StopEnd}, err
	}
	result := provider.Result{Stop: provider.StopToolCalls, ToolCalls: calls}
	if l, hasThinking := a.layout(); hasThinking {
		result.Replay, err = a.author.EncodeReplay(l)
	}
	return result, err
}
