package provider_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/provider/anthropic"
	"github.com/parley/parley/agent/provider/openai"
	"github.com/parley/parley/internal/testing/fakemodel"
	pt "github.com/parley/parley/internal/testing/providertest"
	"github.com/parley/parley/wire"
)

const (
	apiKey    = "sk-test-0123456789abcdefghij"
	shortIdle = 150 * time.Millisecond
)

type constructor func(provider.Options) provider.Provider

func eachKind(t *testing.T, test func(*testing.T, constructor)) {
	t.Parallel()
	for name, kind := range map[string]constructor{"openai": openai.New, "responses": openai.NewResponses, "anthropic": anthropic.New} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, kind)
		})
	}
}

func (c constructor) start(t *testing.T, idle time.Duration, script func(*fakemodel.Stream)) (provider.Provider, *fakemodel.Server) {
	model := fakemodel.New(t, func(_ *fakemodel.Request, s *fakemodel.Stream) { script(s) })
	return c(provider.Options{BaseURL: model.URL, APIKey: apiKey, IdleTimeout: idle}), model
}

func (c constructor) run(t *testing.T, script func(*fakemodel.Stream)) pt.Outcome {
	p, _ := c.start(t, 0, script)
	return pt.Run(t, p, pt.Ask("hi"))
}

func TestAnswerIsStreamed(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		p, model := kind.start(t, 0, func(s *fakemodel.Stream) {
			s.Thinking("hm", "m")
			s.Ping()
			s.Text("a \"<b>\"\n", "", "ü😀")
			s.Usage(7, 3)
		})
		const text = "  <i>hi</i> \"you\"\n"
		req := pt.Ask(text)
		req.System, req.MaxTokens = "Be brief.", 99
		pt.Equal(t, pt.Run(t, p, req), pt.Outcome{
			Text: "a \"<b>\"\nü😀", Thinking: "hmm",
			Result: provider.Result{Stop: provider.StopEnd, Usage: &provider.Usage{Input: 7, Output: 3}},
		})
		got := model.Await(1)
		pt.Equal(t, []any{got.Model, got.System, got.MaxTokens, got.Tools}, []any{"test-model", "Be brief.", 99, []string{"weather"}})
		pt.EqualJSON(t, got.Body, "[messages,input].0.@reverse.0.content", `"  <i>hi</i> \"you\"\n"`)
		pt.Equal(t, strings.TrimPrefix(got.Header.Get("Authorization"), "Bearer ")+got.Header.Get("X-Api-Key"), apiKey)
	})
}

func TestDeltaArrivesBeforeTheNextIsSent(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		seen := make(chan struct{})
		p, _ := kind.start(t, 0, func(s *fakemodel.Stream) {
			s.Text("one")
			s.Wait(seen)
		})
		result, err := p.Stream(t.Context(), pt.Ask("hi"), func(provider.Delta) error { close(seen); return nil })
		pt.Equal(t, pt.Outcome{Result: result, Err: err}, pt.Outcome{Result: provider.Result{Stop: provider.StopEnd}})
	})
}

func TestToolLoop(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		p, model := kind.start(t, 0, func(s *fakemodel.Stream) {
			s.Thinking("two ", "cities")
			s.Text("Looking.")
			s.ToolCall("a", "weather", `{"city":"Tromsø"}`)
			s.ToolCall("b", "weather", "")
			s.ToolCall("c", "weather", `{"city":`)
		})
		req := pt.Ask("hi")
		req.Thinking = wire.ThinkingLow
		req.Messages[0].Images = []provider.Image{{MimeType: "image/png", Data: []byte{1}}}
		first := pt.Run(t, p, req)
		pt.Equal(t, first.Stop, provider.StopToolCalls)
		pt.Equal(t, first.ToolCalls, []provider.ToolCall{
			{ID: "a", Name: "weather", Arguments: `{"city":"Tromsø"}`},
			{ID: "b", Name: "weather", Arguments: `{}`},
			{ID: "c", Name: "weather", Arguments: `{"city":`},
		})
		pt.Equal(t, pt.Run(t, p, first.Continue(req)).Err, nil)
		second := model.Await(2)
		pt.Equal(t, second.Messages[0].Images, []string{"image/png"})
		pt.Equal(t, second.Messages[1].ToolCalls[2].Arguments, "{}")
		pt.Equal(t, second.Last(), fakemodel.Message{Role: "tool", ToolCallID: "c", Text: "sunny"})
		pt.Equal(t, strings.Contains(string(second.Body), "two cities"), true)

		other := first.Continue(req)
		other.Model = "another-model"
		pt.Equal(t, pt.Run(t, p, other).Err, nil)
		pt.Equal(t, strings.Contains(string(model.Await(3).Body), "two cities"), false)
	})
}

func TestHalfAnAnswerIsNeverWhole(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		half := func(end func(*fakemodel.Stream)) pt.Outcome {
			return kind.run(t, func(s *fakemodel.Stream) {
				s.Text("Let me")
				s.ToolCall("a", "weather", `{"ci`)
				end(s)
			})
		}
		for _, end := range []func(*fakemodel.Stream){
			(*fakemodel.Stream).Cut,
			(*fakemodel.Stream).Drop,
			func(s *fakemodel.Stream) { s.Raw("data: [DONE]\n\n") },
			func(s *fakemodel.Stream) { s.Raw("data: {\"broken\n\n") },
		} {
			half(end).Fails(t, provider.Network, true)
		}
		half(func(s *fakemodel.Stream) { s.Fail(529, "busy") }).Fails(t, provider.APIError, true)
		half(func(s *fakemodel.Stream) { s.Fail(429, "slow down") }).Fails(t, provider.RateLimited, true)
		for reason, stop := range map[fakemodel.Reason]provider.StopReason{
			fakemodel.Length: provider.StopLength, fakemodel.Refusal: provider.StopRefusal,
		} {
			pt.Equal(t, half(func(s *fakemodel.Stream) { s.Finish(reason) }), pt.Outcome{Text: "Let me", Result: provider.Result{Stop: stop}})
		}
	})
}

func TestHTTPErrors(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		limited := kind.run(t, func(s *fakemodel.Stream) {
			s.Header().Set("Retry-After", "7")
			s.Fail(429, "slow down")
		})
		pt.Equal(t, limited.Err, error(&provider.Error{
			Kind: provider.RateLimited, Status: 429, Transient: true, RetryAfter: 7 * time.Second, Detail: "slow down",
		}))
		overflow := kind.run(t, func(s *fakemodel.Stream) { s.Overflow(8192) })
		overflow.Fails(t, provider.ContextOverflow, false)
		pt.Equal(t, overflow.Failure().Window, 8192)
		kind.run(t, func(s *fakemodel.Stream) { s.Fail(404, "nope") }).Fails(t, provider.ModelNotFound, false)
		for _, begun := range []bool{false, true} {
			refused := kind.run(t, func(s *fakemodel.Stream) {
				if begun {
					s.Ping()
				}
				s.Fail(401, "bad key "+apiKey)
			})
			refused.Fails(t, provider.APIError, false)
			pt.Equal(t, refused.Failure().Detail, "bad key [key]")
		}
	})
}

func TestAnswersThatAreNotStreams(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		ask := func(handler http.HandlerFunc) pt.Outcome {
			server := httptest.NewServer(handler)
			defer server.Close()
			return pt.Run(t, kind(provider.Options{BaseURL: server.URL, APIKey: apiKey}), pt.Ask("hi"))
		}
		ask(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json; charset=utf-8")
			_, _ = w.Write([]byte(`{"error":{"code":429,"message":"busy"}}`))
		}).Fails(t, provider.RateLimited, true)
		ask(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = w.Write([]byte(`<html>Welcome</html>`))
		}).Fails(t, provider.APIError, false)

		elsewhere := fakemodel.New(t, fakemodel.Reply("hi"))
		ask(func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere.URL+"/messages", http.StatusTemporaryRedirect)
		}).Fails(t, provider.APIError, false)
		pt.Equal(t, elsewhere.Connections(), 0)

		ask(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).Fails(t, provider.Network, true)
		pt.Run(t, kind(provider.Options{BaseURL: "not a URL"}), pt.Ask("hi")).Fails(t, provider.APIError, false)
	})
}

func TestOversizedAnswersAreRefused(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		for _, script := range []func(*fakemodel.Stream){
			func(s *fakemodel.Stream) { s.Raw("data: " + strings.Repeat("x", 5<<20)) },
			func(s *fakemodel.Stream) {
				for range 9 {
					s.ToolCall("", "weather", strings.Repeat("x", 1<<20))
				}
			},
			func(s *fakemodel.Stream) {
				for range 513 {
					s.ToolCall("", "weather", "{}")
				}
			},
		} {
			outcome := kind.run(t, script)
			outcome.Fails(t, provider.APIError, false)
			pt.Equal(t, strings.HasSuffix(outcome.Failure().Detail, "size limit"), true)
		}
	})
}

func TestStallTimesOut(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		for _, script := range []func(*fakemodel.Stream){
			func(s *fakemodel.Stream) { s.Wait(nil) },
			(*fakemodel.Stream).Stall,
			func(s *fakemodel.Stream) {
				s.Text("a")
				for s.Pause(shortIdle / 10) {
					s.Ping()
					s.Text("")
				}
			},
		} {
			p, _ := kind.start(t, shortIdle, script)
			pt.Run(t, p, pt.Ask("hi")).Fails(t, provider.Timeout, true)
		}
	})
}

func TestCallerEndsTheRequest(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		p, model := kind.start(t, 0, func(s *fakemodel.Stream) {
			s.Text("a")
			s.Stall()
		})
		reason := errors.New("the user pressed stop")
		ctx, cancel := context.WithCancelCause(t.Context())
		_, err := p.Stream(ctx, pt.Ask("hi"), func(provider.Delta) error { cancel(reason); return nil })
		pt.Equal(t, err, reason)
		<-model.Await(1).Done()

		_, err = p.Stream(t.Context(), pt.Ask("hi"), func(provider.Delta) error { return reason })
		pt.Equal(t, err, reason)
		<-model.Await(2).Done()
	})
}

func TestResponseLeftOpenDoesNotHoldTheAnswer(t *testing.T) {
	eachKind(t, func(t *testing.T, kind constructor) {
		p, model := kind.start(t, time.Hour, func(s *fakemodel.Stream) {
			s.Finish(fakemodel.Done)
			s.Stall()
		})
		pt.Equal(t, pt.Run(t, p, pt.Ask("hi")).Stop, provider.StopEnd)
		<-model.Await(1).Done()
	})
}
