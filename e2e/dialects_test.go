package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/harness"
)

func TestAFilteredAnswerAndARefusalOnTheOpenAIRoute(t *testing.T) {
	t.Parallel()
	model := fakemodel.NewDialect(t, fakemodel.Responses, func(_ *fakemodel.Request, s *fakemodel.Stream) { s.Finish(fakemodel.Refusal) })
	g := harness.Start(t, fmt.Sprintf(`
providers = [{ name = "p", kind = "openai-responses", base_url = %q, headers = { X-Title = "Parley" } }]
agents = [{ id = "a", model = "p/m", temperature = 0.2, extra_body = { service_tier = "flex" } }]`, model.URL))
	answer := g.API(g.AddUser(ada)).Post("/v1/chat/completions", map[string]any{"model": "a", "messages": []map[string]any{
		{"role": "user", "content": "one"},
		{"role": "assistant", "content": []map[string]any{{"type": "refusal", "refusal": "I cannot."}}},
		{"role": "user", "content": "two"},
		{"role": "assistant", "content": nil, "refusal": "Nor that."},
		{"role": "user", "content": "three"},
	}}).OK()
	equal(t, "the finish reason", gjson.GetBytes(answer.Body, "choices.0.finish_reason").Str, "content_filter")
	sent := model.Await(1)
	equal(t, "the request", []string{sent.Messages[1].Text, sent.Messages[3].Text, sent.Header.Get("X-Title"), gjson.GetBytes(sent.Body, "service_tier").Str},
		[]string{"I cannot.", "Nor that.", "Parley", "flex"})
	contains(t, g.Run("doctor").Succeed(), "its server needs no temperature")
}

func TestOneConversationMovesBetweenDialects(t *testing.T) {
	script := func(req *fakemodel.Request, s *fakemodel.Stream) {
		s.Thinking("after the ", req.Last().Role)
		if req.Last().Text != "call" {
			s.Text("done")
			return
		}
		s.ToolCall("", "note", `{"text":"a"}`)
		s.ToolCall("", "made.up", "{")
	}
	dialects := []fakemodel.Dialect{fakemodel.DeepSeek, fakemodel.Responses, fakemodel.Mistral, fakemodel.LlamaCpp, fakemodel.Claude}
	var config, names []string
	var models []*fakemodel.Server
	for i, d := range dialects {
		models = append(models, fakemodel.NewDialect(t, d, script))
		names = append(names, fmt.Sprintf("p%d/%s", i, d.Model))
		config = append(config, fmt.Sprintf(`providers = [{ name = "p%d", kind = %q, base_url = %q }]`, i, d.Kind, models[i].URL))
	}
	w := newToolWorld(t, append(config,
		fmt.Sprintf(`agents = [{ id = "mover", model = %q, models = ["%s"], tools = ["office"] }]`, names[0], strings.Join(names, `", "`)))...)
	for _, name := range append(names, names[0]) {
		provider, model, _ := strings.Cut(name, "/")
		answer := w.api.Post("/api/chat", map[string]any{"agentId": "mover", "conversationId": "c", "provider": provider, "modelId": model, "content": "call"}).OK()
		equal(t, name+"'s reply", gjson.GetBytes(answer.Body, "text").Str, "done")
	}
	for i, model := range models {
		equal(t, names[i]+"'s requests and refusals", []any{len(model.Requests()) > 0, len(model.Refusals())}, []any{true, 0})
	}
	equal(t, "the first turn's reasoning", gjson.GetBytes(models[0].Await(3).Body, "messages.#.reasoning_content|[0,1]").Raw,
		`["after the user","after the tool"]`)
}

func TestAnAnswerThatIsNotWholeSaysSoToEachClient(t *testing.T) {
	t.Parallel()
	model := fakemodel.NewDialect(t, fakemodel.OpenAI, func(req *fakemodel.Request, s *fakemodel.Stream) {
		s.Text("Saving the")
		s.Finish(map[string]fakemodel.Reason{"truncated": fakemodel.Length, "filtered": fakemodel.Refusal}[req.Last().Text])
	})
	g := harness.Start(t, fmt.Sprintf(`
providers = [{ name = "p", kind = "openai", base_url = %q }]
agents = [{ id = "a", model = "p/m" }]`, model.URL))
	api := g.API(g.AddUser(ada))
	for flag, words := range map[string]string{"truncated": "cut off", "filtered": "refused"} {
		// The repeat is answered from the stored reply.
		for range 2 {
			reply := api.Post("/api/chat", object{"content": flag, "clientMessageId": flag}).OK()
			equal(t, flag, gjson.GetBytes(reply.Body, flag).Bool(), true)
		}
		terminal := g.Run("chat", flag)
		terminal.Wait()
		contains(t, terminal.Stderr(), words)
	}
}
