package agent

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/redact"
	"github.com/parley/parley/wire"
)

// memory is a Journal with a fixed past.
type memory struct {
	Journal
	past Past
}

func (m *memory) Recall(context.Context, Reach) (Past, error)                { return m.past, nil }
func (*memory) KeepSummary(context.Context, int64, string) error             { return nil }
func (*memory) Reserve(context.Context, config.Model, int, int) (int, error) { return 0, nil }
func (*memory) Charge(Charge)                                                {}
func (*memory) Called(ModelCall)                                             {}

type modelFunc func(provider.Request, func(provider.Delta) error) error

func (f modelFunc) Stream(_ context.Context, req provider.Request, emit func(provider.Delta) error) (provider.Result, error) {
	return provider.Result{Stop: provider.StopEnd}, f(req, emit)
}

func loopOn(past Past, window int) *modelLoop {
	journal := &memory{past: past}
	return &modelLoop{
		redactor: redact.Following(func() []string { return []string{"word-of-passage"} }),
		offers:   []tool.Offer{{Tool: provider.Tool{Name: "t"}}},
		in: Input{
			Agent:   config.Agent{ContextTokens: window, Compaction: config.CompactBySummary},
			History: journal, Budget: journal, Queues: noQueues{}, Logger: slog.New(slog.DiscardHandler),
		},
	}
}

func drawText(t *rapid.T, longest int) string {
	return strings.Repeat("é", rapid.IntRange(1, longest/2).Draw(t, "length"))
}

func drawSteps(t *rapid.T) (steps []Step) {
	for i := range rapid.IntRange(0, 2).Draw(t, "steps") {
		var step Step
		for j := range rapid.IntRange(1, 3).Draw(t, "calls") {
			step.Calls = append(step.Calls, Call{
				ToolCall: provider.ToolCall{ID: fmt.Sprint(i, j), Name: "t", Arguments: "{}"}, Result: tool.Result{Text: drawText(t, 30_000)},
				State: rapid.SampledFrom([]wire.CallState{wire.CallDone, wire.CallDispatched, wire.CallReady, wire.CallDenied}).Draw(t, "state"),
			})
		}
		steps = append(steps, step)
	}
	return steps
}

func TestEveryRequestFitsAndKeepsCallsWithTheirResults(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		past := Past{Message: provider.Message{Role: provider.RoleUser, Text: drawText(t, 2000)}}
		for i := range rapid.IntRange(0, 12).Draw(t, "turns") {
			past.Turns = append(past.Turns, PastTurn{
				Seq: int64(i + 1), Message: provider.Message{Role: provider.RoleUser, Text: drawText(t, 9000)}, Steps: drawSteps(t), Reply: drawText(t, 9000),
			})
		}
		run, b := loopOn(past, rapid.IntRange(2000, 20_000).Draw(t, "window")), &backend{}
		run.steps = drawSteps(t)
		check := func(req *provider.Request) {
			if size, room := sizeOf(req), run.promptRoom(b); size > room {
				t.Fatalf("a request of %d bytes, with room for %d", size, room)
			}
			for i, m := range req.Messages {
				for j, call := range m.ToolCalls {
					if at := i + 1 + j; at >= len(req.Messages) || req.Messages[at].ToolCallID != call.ID {
						t.Fatalf("call %q of message %d has no result behind it", call.ID, i)
					}
				}
			}
		}
		b.provider = modelFunc(func(req provider.Request, emit func(provider.Delta) error) error {
			check(&req)
			return emit(provider.Delta{Text: []byte(drawText(t, 20_000))})
		})
		req, _, err := run.prompt(t.Context(), b)
		if err != nil {
			t.Fatal(err)
		}
		check(req)
		if own := len(req.Messages) - 1 - len(appendSteps(nil, run.steps, 0)); req.Messages[own].Text != past.Message.Text {
			t.Fatal("the message to answer was changed")
		}
	})
}

func TestATrimmedResultSaysHowManyImagesItLost(t *testing.T) {
	call := Call{State: wire.CallDone, Result: tool.Result{Images: make([]provider.Image, 5)}}
	result := appendSteps(nil, []Step{{Calls: []Call{call}}}, 2*ImageSize)[1]
	if len(result.Images) != 2 || !strings.Contains(result.Text, "3 of 5") {
		t.Errorf("got %d images, and %q", len(result.Images), result.Text)
	}
}
