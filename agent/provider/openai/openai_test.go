package openai

import (
	"strings"
	"testing"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/testing/fakemodel"
	pt "github.com/parley/parley/internal/testing/providertest"
	"github.com/parley/parley/wire"
)

func deltaEvent(members string) string { return `{"choices":[{"delta":{` + members + `}}]}` }

func finishEvent(reason string) string { return `{"choices":[{"finish_reason":"` + reason + `"}]}` }

func run(t *testing.T, events ...string) pt.Outcome {
	return pt.Run(t, New(provider.Options{BaseURL: pt.Serve(t, events...).URL}), pt.Ask("hi"))
}

func TestToolCallDialects(t *testing.T) {
	for name, c := range map[string]struct {
		fragments []string
		want      string
	}{
		"interleaved by index": {[]string{
			`{"index":0,"id":"a","function":{"name":"f"}},{"index":1,"id":"b","function":{"name":"g","arguments":"{"}}`,
			`{"index":0,"function":{"arguments":"{\"x\":\"\ud83d"}}`, `{"index":1,"id":null,"function":{"name":null,"arguments":"}"}}`,
			`{"index":0,"function":{"arguments":"\ude00\"}"}}`,
		}, `a f {"x":"😀"}; b g {}`},
		"whole calls at one index": {[]string{
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"index":0,"id":"b","function":{"name":"f","arguments":"{}"}}`,
		}, `a f {}; b f {}`},
		"no index": {[]string{
			`{"id":"a","function":{"name":"f","arguments":"{"}}`, `{"id":"b","function":{"name":"f","arguments":"["}}`,
			`{"function":{"arguments":"]"}}`, `{"id":"a","function":{"arguments":"}"}}`,
		}, `a f {}; b f []`},
		"no index and no ID": {[]string{
			`{"function":{"name":"f","arguments":"{\"x\":1}"}}`, `{"id":"","function":{"name":"f","arguments":"{\"x\":2}"}}`,
		}, `new f {"x":1}; new f {"x":2}`},
		"one ID for two calls": {[]string{
			`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":1,"id":"a","function":{"name":"f"}}`,
		}, `a f {}; new f {}`},
		"repeated name": {[]string{
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\":"}}`,
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{}}"}}`, `{"index":0,"function":{"name":"f","arguments":""}}`,
		}, `a f {"x":{}}`},
		"repeated call": {[]string{
			`{"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}}`, `{"id":"a","function":{"name":"f","arguments":"{\"x\":1}"}}`,
		}, `a f {"x":1}`},
		"arguments as an object": {[]string{`{"id":"a","function":{"name":"f","arguments":{"x":"\n"}}}`, `{"index":7}`}, `a f {"x":"\n"}`},
	} {
		t.Run(name, func(t *testing.T) {
			var events, got []string
			for _, f := range c.fragments {
				events = append(events, deltaEvent(`"tool_calls":[`+f+`]`))
			}
			outcome := run(t, append(events, finishEvent("stop"))...)
			for _, call := range outcome.ToolCalls {
				if strings.HasPrefix(call.ID, "call_") {
					call.ID = "new"
				}
				got = append(got, call.ID+" "+call.Name+" "+call.Arguments)
			}
			pt.Equal(t, []any{strings.Join(got, "; "), outcome.Stop, outcome.Err}, []any{c.want, provider.StopToolCalls, nil})
		})
	}
	run(t, deltaEvent(`"tool_calls":[{"id":"a"}]`), finishEvent("tool_calls")).Fails(t, provider.APIError, true)
}

func TestTextDialects(t *testing.T) {
	got := run(t,
		`{"choices":[],"error":null}`, deltaEvent(`"reasoning":"a"`), deltaEvent(`"reasoning":"b","reasoning_content":"b"`),
		deltaEvent(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"c"}]},{"type":"text","text":"1"}]`),
		deltaEvent(`"content":"\ud83d"`), deltaEvent(`"content":"\ude00`+"\xff"+`"`),
		`{"choices":[{"delta":{"content":"2"},"finish_reason":"eos"}]}`,
	)
	pt.Equal(t, got, pt.Outcome{Thinking: "abc", Text: "1😀\uFFFD2", Result: provider.Result{Stop: provider.StopEnd}})
	pt.Equal(t, run(t, deltaEvent(`"refusal":"No."`), finishEvent("stop")), pt.Outcome{Text: "No.", Result: provider.Result{Stop: provider.StopRefusal}})
}

func TestAnImageThatTheModelMadeIsNamed(t *testing.T) {
	got := run(t, deltaEvent(`"content":"Here.","images":[]`), deltaEvent(`"images":[{"image_url":{"url":"data:,"}}]`), finishEvent("stop"))
	pt.Equal(t, got.Text, "Here."+imagesNote)
}

func TestEndings(t *testing.T) {
	run(t, finishEvent(""), "[DONE]").Fails(t, provider.Network, true)
	run(t, finishEvent("error"), "[DONE]").Fails(t, provider.APIError, true)
	run(t, finishEvent("function_call_filter: MALFORMED_FUNCTION_CALL"), "[DONE]").Fails(t, provider.APIError, true)
	run(t, `{"error":{"code":429},"choices":[{"finish_reason":"error"}]}`).Fails(t, provider.RateLimited, true)
	run(t, `{"choices":[{"error":{"code":402},"finish_reason":"stop"}]}`).Fails(t, provider.APIError, false)
	pt.Equal(t, run(t, finishEvent("length"), finishEvent("stop")).Stop, provider.StopLength)
	pt.Equal(t, run(t, finishEvent("tool_calls")).Stop, provider.StopEnd)
	pt.Equal(t, run(t, finishEvent("stop"), `{"usage":{"prompt_to`), pt.Outcome{Result: provider.Result{Stop: provider.StopEnd}})
}

func TestUsage(t *testing.T) {
	for usage, want := range map[string]*provider.Usage{
		`{"prompt_tokens":10,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":6,"cache_write_tokens":1}}`: {Input: 3, Output: 2, CacheRead: 6, CacheWrite: 1},
		`{"prompt_tokens":10,"completion_tokens":2,"prompt_cache_hit_tokens":6}`:                                        {Input: 4, Output: 2, CacheRead: 6},
		`{"prompt_tokens":0,"completion_tokens":0}`:                                                                     nil,
	} {
		pt.Equal(t, run(t, finishEvent("stop"), `{"choices":[],"usage":`+usage+`}`, `{"usage":null}`).Usage, want)
	}
	pt.Equal(t, run(t, `{"usage":{"prompt_tokens":5}}`).Usage, &provider.Usage{Input: 5})
}

func TestReplayReturnsWhatTheServerSent(t *testing.T) {
	const calls = `"tool_calls":[{"id":"a","function":{"name":"f"}}]`
	for name, c := range map[string]struct {
		deltas     []string
		path, want string
	}{
		"DeepSeek":       {[]string{`"reasoning_content":"a"`, `"reasoning_content":"b"`, calls}, "reasoning_content", `"ab"`},
		"DeepSeek, none": {[]string{`"reasoning_content":""`, calls}, "reasoning_content", `""`},
		"Ollama":         {[]string{`"reasoning":"a"`, calls}, "@keys", `["role","content","tool_calls"]`},
		"Gemini": {[]string{calls, `"tool_calls":[{"extra_content":{"google":{"thought_signature":"s"}}}]`},
			"tool_calls.0.extra_content", `{"google":{"thought_signature":"s"}}`},
		"OpenRouter": {[]string{
			`"reasoning_details":[{"type":"reasoning.text","text":"a","signature":"","format":"x","index":0}]`,
			`"reasoning_details":[{"type":"reasoning.text","text":"b","index":0},{"type":"reasoning.text","signature":"s","index":0}]`,
			`"reasoning_details":[{"type":"reasoning.encrypted","data":"1","index":0},{"type":"reasoning.encrypted","data":"2","index":0}]`,
			calls,
		}, "reasoning_details", `[{"type":"reasoning.text","text":"ab","signature":"s","format":"x","index":0},
			{"type":"reasoning.encrypted","data":"1","index":0},{"type":"reasoning.encrypted","data":"2","index":0}]`},
	} {
		t.Run(name, func(t *testing.T) {
			var events []string
			for _, d := range c.deltas {
				events = append(events, deltaEvent(d))
			}
			model := pt.Serve(t, append(events, finishEvent("tool_calls"))...)
			p, req := New(provider.Options{BaseURL: model.URL}), pt.Ask("hi")
			pt.Run(t, p, pt.Run(t, p, req).Continue(req))
			pt.EqualJSON(t, model.Await(2).Body, "messages.1."+c.path, c.want)
		})
	}
}

func TestRequest(t *testing.T) {
	model := fakemodel.New(t, fakemodel.Reply("ok"))
	image := []provider.Image{{MimeType: "image/png", Data: []byte("png")}}
	pt.Run(t, New(provider.Options{BaseURL: model.URL, MaxTokensField: "max_completion_tokens"}), provider.Request{
		Model: "m", MaxTokens: 5, Thinking: wire.ThinkingHigh, Messages: []provider.Message{
			{Role: provider.RoleAssistant, ToolCalls: []provider.ToolCall{{ID: "a", Name: "f"}, {ID: "b", Name: "f"}},
				Replay: []byte(`{"protocol":"anthropic","model":"m","content":{"reasoningContent":"x"}}`)},
			{Role: provider.RoleTool, ToolCallID: "a", Images: image},
			{Role: provider.RoleTool, ToolCallID: "b", Text: "done"},
		},
	})
	pt.EqualJSON(t, model.Await(1).Body, "@this", `{
		"model":"m","stream":true,"stream_options":{"include_usage":true},"max_completion_tokens":5,"reasoning_effort":"high",
		"messages":[
			{"role":"user","content":"(empty)"},
			{"role":"assistant","content":null,"tool_calls":[
				{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}},
				{"id":"b","type":"function","function":{"name":"f","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"a","content":"(empty)"},
			{"role":"tool","tool_call_id":"b","content":"done"},
			{"role":"user","content":[{"type":"text","text":"Images from the tool results above:"},
				{"type":"image_url","image_url":{"url":"data:image/png;base64,cG5n"}}]}]}`)

	req := pt.Ask("hi")
	req.Thinking = wire.ThinkingOff
	pt.Run(t, New(provider.Options{BaseURL: model.URL}), req)
	pt.EqualJSON(t, model.Await(2).Body, "@keys", `["model","messages","tools","stream","stream_options"]`)
	pt.Equal(t, model.Await(2).Header.Values("Authorization"), nil)
}
