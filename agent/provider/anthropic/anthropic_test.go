package anthropic

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/testing/fakemodel"
	pt "github.com/parley/parley/internal/testing/providertest"
	"github.com/parley/parley/wire"
)

const messageStop = `{"type":"message_stop"}`

func stopEvent(reason string) string {
	return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"input_tokens":null,"output_tokens":9}}`
}

func blockEvents(index int, opening string, deltas ...string) []string {
	events := []string{fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, opening)}
	for _, d := range deltas {
		events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, d))
	}
	return append(events, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index))
}

func run(t *testing.T, events ...string) pt.Outcome {
	return pt.Run(t, New(provider.Options{BaseURL: pt.Serve(t, events...).URL}), pt.Ask("hi"))
}

// sent returns the body of req, which the strict server has accepted.
func sent(t *testing.T, req provider.Request) []byte {
	model := fakemodel.New(t, fakemodel.Reply("ok"))
	pt.Equal(t, pt.Run(t, New(provider.Options{BaseURL: strings.TrimSuffix(model.URL, "/v1")}), req).Err, nil)
	return model.Await(1).Body
}

func TestUsageIsCumulative(t *testing.T) {
	const start = `{"type":"message_start","message":{"usage":
		{"input_tokens":3,"output_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":5}}}`
	events := []string{strings.ReplaceAll(start, "\n", ""), `{"type":"something_new"}`, stopEvent("end_turn"), messageStop}
	want := &provider.Usage{Input: 3, Output: 9, CacheRead: 20, CacheWrite: 5}
	pt.Equal(t, run(t, events...).Result, provider.Result{Stop: provider.StopEnd, Usage: want})

	cut := run(t, events[:3]...)
	cut.Fails(t, provider.Network, true)
	pt.Equal(t, cut.Usage, want)
}

func TestEndings(t *testing.T) {
	run(t, stopEvent("model_context_window_exceeded"), messageStop).Fails(t, provider.ContextOverflow, false)
	call := blockEvents(0, `{"type":"tool_use","id":"a","name":"f"}`, `{"partial_json":"{"}`)
	run(t, call[0], call[1], stopEvent("tool_use"), messageStop).Fails(t, provider.Network, true)
	run(t, call[0], call[1], call[2], messageStop).Fails(t, provider.Network, true)
	run(t, call[1], stopEvent("tool_use"), messageStop).Fails(t, provider.APIError, true)
}

func TestThinkingReturnsInItsPlace(t *testing.T) {
	first := run(t, slices.Concat(
		blockEvents(0, `{"type":"thinking","thinking":""}`, `{"thinking":"hm"}`, `{"signature":"s"}`, `{"signature":"ig"}`),
		blockEvents(1, `{"type":"text","text":"é"}`, `{"text":"1"}`),
		blockEvents(2, `{"type":"tool_use","id":"a","name":"f","input":{"x":1}}`),
		blockEvents(3, `{"type":"redacted_thinking","data":"secret"}`),
		blockEvents(4, `{"type":"thinking","thinking":"","signature":"only"}`),
		blockEvents(5, `{"type":"text"}`, `{"text":"2"}`),
		blockEvents(6, `{"type":"tool_use","id":"b","name":"f","input":{}}`, `{"partial_json":""}`),
		[]string{stopEvent("tool_use"), messageStop},
	)...)
	describe := func() (blocks []string) {
		for _, b := range messages(first.Continue(pt.Ask("hi")), nil)[1].Content.([]block) {
			if b.Type == thinkingBlock {
				b.Text = *b.Thinking + "/" + *b.Signature
			}
			blocks = append(blocks, b.Text+b.Data+b.ID+string(b.Input))
		}
		return blocks
	}
	pt.Equal(t, describe(), []string{"hm/sig", "é1", `a{"x":1}`, "secret", "/only", "2", "b{}"})
	first.Text = "changed"
	pt.Equal(t, describe(), []string{"hm/sig", "changed", `a{"x":1}`, "secret", "/only", "b{}"})
}

func TestHistoryIsShapedAndCached(t *testing.T) {
	req := pt.Ask("one")
	req.System = "Be brief."
	foreign := provider.Message{Role: provider.RoleAssistant, Text: "\n", ToolCalls: []provider.ToolCall{{ID: "f_0", Name: "f", Arguments: "[]"}}}
	req.Messages = append(req.Messages,
		provider.Message{Role: provider.RoleAssistant, Text: " "},
		provider.Message{Role: provider.RoleUser, Text: "two"},
		foreign, provider.Message{Role: provider.RoleTool, ToolCallID: "f_0", IsError: true},
		foreign, provider.Message{Role: provider.RoleTool, ToolCallID: "f_0", Images: []provider.Image{{MimeType: "image/png", Data: []byte("png")}}},
		provider.Message{Role: provider.RoleUser, Text: "three"},
		provider.Message{Role: provider.RoleAssistant, Text: "ok"},
		provider.Message{Role: provider.RoleUser},
	)
	pt.EqualJSON(t, sent(t, req), "@this", strings.ReplaceAll(`{"model":"test-model","max_tokens":8192,"stream":true,
		"system":[{"type":"text","text":"Be brief.",CACHED}],
		"tools":[{"name":"weather","input_schema":{"type":"object","properties":{}},CACHED}],
		"messages":[
			{"role":"user","content":"one\n\ntwo"},
			{"role":"assistant","content":[{"type":"tool_use","id":"f_0","name":"f","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"f_0","is_error":true,"content":"(empty)"}]},
			{"role":"assistant","content":[{"type":"tool_use","id":"NI2RF7WV4","name":"f","input":{}}]},
			{"role":"user","content":[
				{"type":"tool_result","tool_use_id":"NI2RF7WV4","content":[
					{"type":"image","source":{"type":"base64","media_type":"image/png","data":"cG5n"}}]},
				{"type":"text","text":"three",CACHED}]},
			{"role":"assistant","content":[{"type":"text","text":"ok",CACHED}]},
			{"role":"user","content":"(empty)"}]}`, "CACHED", `"cache_control":{"type":"ephemeral"}`))
}

func TestThinkingLevels(t *testing.T) {
	for _, c := range []struct {
		model     string
		level     wire.ThinkingLevel
		maxTokens int
		want      string
	}{
		{"claude-opus-4-7", wire.ThinkingOff, 0, `[8192]`},
		{"claude-haiku-4-5", "", 100, `[100]`},
		{"claude-sonnet-4-20250514", wire.ThinkingHigh, 0, `[24576,{"type":"enabled","budget_tokens":16384}]`},
		{"claude-3-7-sonnet-20250219", wire.ThinkingHigh, 4000, `[4000,{"type":"enabled","budget_tokens":2000}]`},
		{"other", wire.ThinkingMinimal, 1024, `[1024]`},
		{"claude-sonnet-4-6", wire.ThinkingMinimal, 500, `[500,{"type":"adaptive"},{"effort":"low"}]`},
		{"anthropic/claude-opus-5", wire.ThinkingMedium, 0, `[16384,{"type":"adaptive","display":"summarized"},{"effort":"medium"}]`},
		{"claude-opus-4-7", wire.ThinkingLow, 500, `[500,{"type":"adaptive","display":"summarized"},{"effort":"low"}]`},
		{"claude-sonnet-5", wire.ThinkingOff, 0, `[8192,{"type":"adaptive","display":"summarized"}]`},
	} {
		req := pt.Ask("hi")
		req.Model, req.Thinking, req.MaxTokens = c.model, c.level, c.maxTokens
		pt.EqualJSON(t, sent(t, req), "[max_tokens,thinking,output_config]", c.want)
	}
}

func TestBudgetFollowsTheFirstStepOfAToolLoop(t *testing.T) {
	req := pt.Ask("hi")
	req.Thinking = wire.ThinkingLow
	model := fakemodel.New(t, func(_ *fakemodel.Request, s *fakemodel.Stream) {
		s.Thinking("hm")
		s.ToolCall("a", "weather", "{}")
	})
	thought := pt.Run(t, New(provider.Options{BaseURL: model.URL}), req)
	plain := thought
	plain.Replay = nil
	pt.EqualJSON(t, sent(t, plain.Continue(thought.Continue(req))), "thinking.type", `"enabled"`)
	pt.EqualJSON(t, sent(t, plain.Continue(req)), "thinking", "")
}
