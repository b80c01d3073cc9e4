package agent_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/wire"
)

// move is what a model does with one request.
type move struct {
	Thinks, Speaks bool
	// Calls names tools, made-up ones too. With none, the turn ends.
	Calls     []string
	Arguments string
	// Down has the model fail instead, so that the fallback takes over.
	Down bool
}

// script hands the moves of a turn to whichever model is asked.
type script struct {
	mu    sync.Mutex
	moves []move
	last  *fakemodel.Request
}

func (p *script) set(moves []move) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.moves = moves
}

func (p *script) lastRequest() *fakemodel.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.last
}

func (p *script) play(req *fakemodel.Request, s *fakemodel.Stream) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = req
	m := move{Thinks: true}
	if len(p.moves) > 0 {
		m, p.moves = p.moves[0], p.moves[1:]
	}
	if m.Down {
		s.Fail(http.StatusBadGateway, "down")
		return
	}
	if m.Thinks {
		s.Thinking("let me ", "see")
	}
	if len(m.Calls) == 0 || len(req.Tools) == 0 {
		s.Text("done")
		return
	}
	if m.Speaks {
		s.Text("Looking.")
	}
	for _, name := range m.Calls {
		s.ToolCall("", name, m.Arguments)
	}
}

func drawMoves(t *rapid.T) (moves []move) {
	for range rapid.IntRange(0, 3).Draw(t, "steps") {
		moves = append(moves, move{
			Thinks: rapid.Bool().Draw(t, "thinks"), Speaks: rapid.Bool().Draw(t, "speaks"),
			Calls:     rapid.SliceOfN(rapid.SampledFrom([]string{"weather", "screenshot", "multi_tool_use.parallel", "天気"}), 1, 3).Draw(t, "calls"),
			Arguments: rapid.SampledFrom([]string{`{"city":"Oslo"}`, ``, `{"city":`, `[1]`}).Draw(t, "arguments"),
		})
	}
	if at := rapid.IntRange(0, 4).Draw(t, "the step at which the model fails"); at < len(moves) {
		moves[at] = move{Down: true}
	}
	return moves
}

func TestAnyHistoryIsAcceptedByEveryDialect(t *testing.T) {
	t.Parallel()
	var p script
	var models []model
	for _, d := range fakemodel.Dialects {
		// The second name says nothing, so that all must be learnt from refusals.
		models = append(models, startModel(t, d, d.Model, p.play), startModel(t, d, "house-model", p.play))
	}
	rapid.Check(t, func(rt *rapid.T) {
		c := newConversation(t, "", models...)
		c.offerAwkwardTools()
		c.entry.Thinking = rapid.SampledFrom(wire.ThinkingLevels()).Draw(rt, "thinking")
		c.entry.MaxOutputTokens = rapid.SampledFrom([]int{0, 4000}).Draw(rt, "output cap")
		if rapid.Bool().Draw(rt, "has a temperature") {
			c.entry.Temperature = new(0.2)
		}
		pick := func(label string) model { return models[rapid.IntRange(0, len(models)-1).Draw(rt, label)] }
		for turn := range rapid.IntRange(2, 4).Draw(rt, "turns") {
			asked, fallback := pick("model"), pick("fallback")
			if fallback == asked {
				continue
			}
			c.entry.Fallbacks = []config.Model{fallback.Model}
			moves := drawMoves(rt)
			p.set(moves)
			var images []provider.Image
			if rapid.Bool().Draw(rt, "has an image") {
				images = picture
			}
			before := len(fallback.Requests()) + len(fallback.Refusals())
			reply, err := c.say(t.Context(), asked, fmt.Sprint("message ", turn), images...)
			if err != nil || !strings.HasPrefix(reply, "done") {
				rt.Fatalf("the reply is %q, with the error %v", reply, err)
			}
			if used := len(fallback.Requests())+len(fallback.Refusals()) > before; used && !strings.Contains(fmt.Sprintf("%+v", moves), "Down:true") {
				rt.Fatalf("the model passed the turn to its fallback, having refused with %v", asked.Refusals())
			}
			for _, earlier := range c.turns {
				if !strings.Contains(said(p.lastRequest()), earlier.Message.Text) {
					rt.Fatalf("%q is not in the last request: %s", earlier.Message.Text, p.lastRequest().Body)
				}
			}
		}
	})
}

func TestEachDialectTakesEachOthersToolLoop(t *testing.T) {
	t.Parallel()
	var models []model
	for _, d := range fakemodel.Dialects {
		models = append(models, startModel(t, d, d.Model, obliging))
	}
	c := newConversation(t, "thinking = 'high'", models...)
	for _, first := range models {
		for _, second := range models {
			c.turns = nil
			expect.Equal(t, "the first reply", c.mustSay(t, first, "use weather"), "done", first.ID)
			expect.Equal(t, "the second reply", c.mustSay(t, second, "use screenshot"), "done", first.ID, second.ID)
			requests := second.Requests()
			expect.Contains(t, said(requests[len(requests)-1]), "use weather")
		}
	}
}

func TestWhatARefusalTeachesIsRemembered(t *testing.T) {
	t.Parallel()
	for _, d := range []fakemodel.Dialect{fakemodel.OpenAI, fakemodel.Responses, fakemodel.Claude, fakemodel.Gemini, fakemodel.Mistral, fakemodel.Ollama} {
		m := startModel(t, d, "house-model", obliging)
		c := newConversation(t, "thinking = 'minimal'\ntemperature = 0.2\nmax_output_tokens = 4000", m)
		c.offerAwkwardTools()
		c.mustSay(t, m, "use screenshot")
		refusals := len(m.Refusals())
		c.mustSay(t, m, "use screenshot")
		if refusals == 0 || len(m.Refusals()) != refusals {
			t.Errorf("%s refused %d requests of the first turn, and in all %v", d.Name, refusals, m.Refusals())
		}
	}
}

func TestAKnownModelRefusesNothing(t *testing.T) {
	t.Parallel()
	foreign := startModel(t, fakemodel.VLLM, "other", obliging)
	for _, d := range []fakemodel.Dialect{fakemodel.OpenAI, fakemodel.Claude, fakemodel.Gemini, fakemodel.Mistral, fakemodel.DeepSeek} {
		m := startModel(t, d, d.Model, obliging)
		c := newConversation(t, "", m, foreign)
		c.offerAwkwardTools()
		c.mustSay(t, foreign, "use weather")
		c.mustSay(t, m, "use made.up")
		c.mustSay(t, m, "hello")
		expect.Equal(t, d.Name+"'s refusals", len(m.Refusals()), 0, m.Refusals())
	}
}

func TestDeepSeekGetsItsReasoningBackInLaterTurns(t *testing.T) {
	t.Parallel()
	m := startModel(t, fakemodel.DeepSeek, "house-model", obliging)
	c := newConversation(t, "", m)
	c.mustSay(t, m, "use weather")
	c.mustSay(t, m, "hello")
	expect.Equal(t, "the reasoning", gjson.GetBytes(m.Await(3).Body, "messages.#.reasoning_content").Raw, `["let me see","let me see"]`)
	expect.Equal(t, "the refusals", len(m.Refusals()), 0)
}

func TestResponsesCarriesReasoningAcrossSteps(t *testing.T) {
	t.Parallel()
	m := startModel(t, fakemodel.Responses, "gpt-5.6", obliging)
	c := newConversation(t, "thinking = 'high'", m)
	expect.Equal(t, "the reply", c.mustSay(t, m, "use weather"), "done")
	expect.Equal(t, "the thinking", c.now.Thinking, "let me see")
	expect.Equal(t, "the second request", gjson.GetBytes(m.Await(2).Body, "[store,reasoning,input.#.type]").Raw,
		`[false,{"effort":"high","summary":"auto"},["message","reasoning","function_call","function_call_output"]]`)
}

func TestThePersonIsToldOfAnImageThatTheModelCannotSee(t *testing.T) {
	t.Parallel()
	for _, d := range []fakemodel.Dialect{fakemodel.DeepSeek, fakemodel.OpenRouter, fakemodel.VLLM, fakemodel.LlamaCpp, fakemodel.LMStudio} {
		m := startModel(t, d, d.Model, obliging)
		c := newConversation(t, "", m)
		expect.Contains(t, c.mustSay(t, m, "look", picture...), "done", "cannot see images")
		expect.Equal(t, "the next reply", c.mustSay(t, m, "hello"), "done")
		expect.Contains(t, said(m.Await(2)), "1 image(s) left out")
	}
}

func TestOnlyAnotherModelGoesWithoutAMemberOfExtraBody(t *testing.T) {
	t.Parallel()
	own, other := startModel(t, fakemodel.OpenAI, "own", obliging), startModel(t, fakemodel.OpenAI, "other", obliging)
	c := newConversation(t, "extra_body = { top_k = 40, seed = 7 }", own, other)
	_, err := c.say(t.Context(), own, "hello")
	expect.Contains(t, fmt.Sprint(err), "top_k")
	c.mustSay(t, other, "hello")
	expect.Equal(t, "the members", gjson.GetBytes(other.Await(1).Body, "[top_k,seed]").Raw, "[7]")
}

func TestAProbeTriesAToolCall(t *testing.T) {
	t.Parallel()
	pinging := func(req *fakemodel.Request, s *fakemodel.Stream) {
		if strings.Contains(req.Last().Text, "Call the tool parley_ping") && len(req.Tools) > 0 {
			s.ToolCall("", "parley_ping", "{}")
		}
		s.Text("ok")
	}
	able, unable := startModel(t, fakemodel.OpenAI, "m", pinging), startModel(t, fakemodel.Ollama, "m", pinging)
	c := newConversation(t, "", able, unable)
	probe, err := c.runner.ProbeAgent(t.Context(), c.entry, able.Model)
	expect.NoError(t, err)
	expect.Equal(t, "the call", []bool{probe.CalledTool, probe.RefusedTools}, []bool{true, false})
	expect.Contains(t, fmt.Sprint(probe.Changes), "max_completion_tokens", "openai-responses allows both")
	probe, err = c.runner.ProbeAgent(t.Context(), c.entry, unable.Model)
	expect.NoError(t, err)
	expect.Equal(t, "the call", []bool{probe.CalledTool, probe.RefusedTools}, []bool{false, true})
}

func TestARefusedValueIsNotHeldAgainstOthers(t *testing.T) {
	t.Parallel()
	m := startModel(t, anyServer, "m", func(req *fakemodel.Request, s *fakemodel.Stream) {
		if holds(`"medium"`)(req) {
			s.Fail(http.StatusBadRequest, "Invalid reasoning_effort: use low or high")
		}
		s.Text("done")
	})
	c := newConversation(t, "thinking = 'medium'", m)
	c.mustSay(t, m, "hello")
	c.entry.Thinking = wire.ThinkingHigh
	c.mustSay(t, m, "hello")
	expect.Equal(t, "the effort", gjson.GetBytes(m.Await(3).Body, "reasoning_effort").Str, "high")
}

func TestWhatTheGatewayAddsCanBeMendedToo(t *testing.T) {
	t.Parallel()
	m := startModel(t, fakemodel.OpenAI, "gpt-5.6", obliging)
	c := newConversation(t, "extra_body = { parallel_tool_calls = false }", m)
	c.outputCap = 500
	c.tools = nil
	c.mustSay(t, m, "hello")
	expect.Equal(t, "the members", gjson.GetBytes(m.Await(1).Body, "[max_completion_tokens,parallel_tool_calls]").Raw, "[500]")

	m = startModel(t, anyServer, "gpt-5.6", func(req *fakemodel.Request, s *fakemodel.Stream) {
		if holds(`"none"`)(req) {
			s.Fail(http.StatusBadRequest, "Unsupported value: 'reasoning_effort' does not support 'none' with this model.")
		}
		if len(gjson.GetBytes(req.Body, "tools.0.function.description").Str) > 1024 {
			s.Fail(http.StatusBadRequest, "Invalid 'tools[0].function.description': string too long. Expected a string with maximum length 1024")
		}
		s.Text("done")
	})
	c = newConversation(t, "", m)
	c.tools[0].Description = strings.Repeat("long ", 400)
	expect.Equal(t, "the reply", c.mustSay(t, m, "hello"), "done")
}
