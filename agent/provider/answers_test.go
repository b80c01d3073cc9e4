package provider_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/anthropic"
	"github.com/parley/parley/agent/provider/openai"
	"github.com/parley/parley/internal/testing/fakemodel"
	pt "github.com/parley/parley/internal/testing/providertest"
)

func answering(t *testing.T, kind constructor, status int, mediaType, body string) pt.Outcome {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}))
	defer server.Close()
	return pt.Run(t, kind(provider.Options{BaseURL: server.URL}), pt.Ask("hi"))
}

func TestAnAnswerThatIsNotStreamed(t *testing.T) {
	t.Parallel()
	for body, kind := range map[string]constructor{
		`{"choices":[{"finish_reason":"tool_calls","message":{"content":"Looking.","reasoning_content":"hm",
			"tool_calls":[{"id":"a","function":{"name":"weather","arguments":"{}"}},{"id":"b","function":{"name":"weather","arguments":"{}"}}]}}],
			"usage":{"prompt_tokens":7,"completion_tokens":3}}`: openai.New,
		`{"status":"completed","error":null,"output":[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"hm"}]},
			{"type":"message","content":[{"type":"output_text","text":"Looking."}]},
			{"type":"function_call","call_id":"a","name":"weather","arguments":"{}"},{"type":"function_call","call_id":"b","name":"weather","arguments":""}],
			"usage":{"input_tokens":7,"output_tokens":3}}`: openai.NewResponses,
		`{"stop_reason":"tool_use","content":[{"type":"thinking","thinking":"hm","signature":"s"},{"type":"text","text":"Looking."},
			{"type":"tool_use","id":"a","name":"weather","input":{}},{"type":"tool_use","id":"b","name":"weather","input":{}}],
			"usage":{"input_tokens":7,"output_tokens":3}}`: anthropic.New,
	} {
		for _, mediaType := range []string{"application/json", "text/plain"} {
			got := answering(t, kind, http.StatusOK, mediaType, "\n\n"+body)
			got.Replay = nil
			pt.Equal(t, got, pt.Outcome{Text: "Looking.", Thinking: "hm", Result: provider.Result{
				Stop: provider.StopToolCalls, Usage: &provider.Usage{Input: 7, Output: 3},
				ToolCalls: []provider.ToolCall{{ID: "a", Name: "weather", Arguments: "{}"}, {ID: "b", Name: "weather", Arguments: "{}"}},
			}})
		}
		answering(t, kind, http.StatusOK, "application/json", body[:len(body)/2]).Fails(t, provider.Network, true)
		answering(t, kind, http.StatusOK, "application/json", `{"hello":"world"}`).Fails(t, provider.APIError, false)
	}
}

func TestAnOverflowHoweverItIsWorded(t *testing.T) {
	t.Parallel()
	for _, message := range []string{
		"Context size has been exceeded.", "Input is too long for requested model.", "invalid params, context window exceeds limit",
		"This model's maximum prompt length is 131072 but the request contains 537812 tokens",
		"The number of tokens to keep from the initial prompt is greater than the context length",
		"Your request exceeded model token limit: 262144", "prompt token count of 9000 exceeds the limit of 8000",
	} {
		for _, status := range []int{http.StatusBadRequest, http.StatusInternalServerError} {
			answering(t, openai.New, status, "application/json", `{"error":{"message":"`+message+`"}}`).Fails(t, provider.ContextOverflow, false)
		}
	}
}

func TestReasoningInTagsIsThinking(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		got := kind.run(t, func(s *fakemodel.Stream) { s.Text("<th", "ink>hm</", "think>", "\n\nYes", ".") })
		pt.Equal(t, got, pt.Outcome{Text: "Yes.", Thinking: "hm", Result: provider.Result{Stop: provider.StopEnd}})
	})
}

func TestThinkingThatIsNotShownOutlastsTheIdleTimeout(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]constructor{"anthropic": anthropic.New, "responses": openai.NewResponses} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const idle = 4 * shortIdle
			p, _ := kind.start(t, idle, func(s *fakemodel.Stream) {
				s.Thinking("")
				s.Pause(2 * idle)
				s.Text("done")
			})
			pt.Equal(t, pt.Run(t, p, pt.Ask("hi")), pt.Outcome{Text: "done", Result: provider.Result{Stop: provider.StopEnd}})
		})
	}
}

func TestHeadersAndParametersAreSent(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		model := fakemodel.New(t, fakemodel.Reply("ok"))
		p := kind(provider.Options{BaseURL: model.URL, APIKey: apiKey, Header: &http.Header{"X-Title": {"Parley"}, "Authorization": {"Key 1"}}})
		req := pt.Ask("<hi>")
		req.Messages[0].Images = []provider.Image{{MimeType: "image/png", Data: []byte("png")}}
		req.Temperature = new(0.0)
		req.ExtraBody = []byte(`{"top_k":40,"metadata":{"a.b":[1]},"stream_options":{"more":true},"include":null}`)
		pt.Equal(t, pt.Run(t, p, req).Err, nil)
		got := model.Await(1)
		pt.EqualJSON(t, got.Body, "[temperature,top_k,metadata,stream_options.more,include]", `[0,40,{"a.b":[1]},true]`)
		pt.Equal(t, []any{got.Header.Get("X-Title"), got.Header.Values("Authorization"), got.Last().Images}, []any{"Parley", []string{"Key 1"}, []string{"image/png"}})
		if got.Protocol == "openai" {
			pt.EqualJSON(t, got.Body, "stream_options.include_usage", "true")
		}
	})
}
