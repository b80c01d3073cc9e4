package agent

import (
	"cmp"
	"context"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/redact"
	"github.com/parley/parley/wire"
)

// stream is the one place where a model is called: within the budget, through the redactor, and charged for.
func (t *turn) stream(ctx context.Context, b *backend, req *provider.Request, emit func(provider.Delta) error, aside bool) (provider.Result, error) {
	promptTokens, wanted := tokensIn(sizeOf(req)), cmp.Or(req.MaxTokens, t.outputRoom(b))
	outputCap, err := t.journal.Reserve(ctx, b.model, promptTokens, wanted)
	if err != nil {
		return provider.Result{}, err
	}
	req.MaxTokens = cmp.Or(outputCap, req.MaxTokens)
	out := newVoice(t.redactor.Get(), emit)
	result, err := b.Stream(ctx, *req, out.say)
	t.book(ctx, b, out, &result, err, promptTokens, aside)
	if err == nil {
		// After a failure, what is held back stays so: it may be half a secret.
		err = out.flush()
	}
	switch {
	case err != nil || result.Stop != provider.StopLength:
	case outputCap > 0 && outputCap < wanted:
		err = wire.Errorf(wire.CodeBudgetExceeded, "the budget ran out before the answer was whole")
	case !out.spoke:
		err = wire.Errorf(wire.CodeReplyTooLong, "the model reached its output cap before it began to answer (max_output_tokens)")
	}
	return result, err
}

// book tells the journal how a call went, and what it consumed.
func (t *turn) book(ctx context.Context, b *backend, out *voice, result *provider.Result, err error, promptTokens int, aside bool) {
	t.journal.Called(ModelCall{Model: b.model, Began: out.began, FirstToken: out.firstAt, Err: err})
	if usage := result.Usage; usage != nil {
		if err != nil {
			// Anthropic counts the output only at the end.
			usage.Output = max(usage.Output, int64(tokensIn(out.written)))
		}
		t.journal.Charge(Charge{Model: b.model, Usage: *usage, Aside: aside})
	} else if err == nil || out.written > 0 || ctx.Err() != nil {
		// Stopping a turn, or a server that reports nothing, must not get round a budget.
		written := out.written
		for _, call := range result.ToolCalls {
			written += len(call.Arguments)
		}
		usage := provider.Usage{Input: int64(promptTokens), Output: int64(tokensIn(written))}
		t.journal.Charge(Charge{Model: b.model, Usage: usage, Estimated: true, Aside: aside})
	}
}

// voice masks one answer's deltas.
type voice struct {
	emit           func(provider.Delta) error
	text, thinking redact.Stream
	written        int
	spoke, thought bool
	began, firstAt time.Time
}

func newVoice(redactor *redact.Redactor, emit func(provider.Delta) error) *voice {
	return &voice{emit: emit, text: redactor.Stream(), thinking: redactor.Stream(), began: time.Now()}
}

func (v *voice) say(d provider.Delta) error {
	if v.written == 0 {
		v.firstAt = time.Now()
	}
	v.written += len(d.Text)
	if d.Thinking {
		v.thought = true
		return v.pass(true, v.thinking.Next(d.Text))
	}
	if err := v.endThought(); err != nil {
		return err
	}
	v.spoke = true
	return v.pass(false, v.text.Next(d.Text))
}

func (v *voice) endThought() error {
	if !v.thought {
		return nil
	}
	v.thought = false
	return v.pass(true, v.thinking.Flush())
}

func (v *voice) flush() error {
	if err := v.endThought(); err != nil {
		return err
	}
	return v.pass(false, v.text.Flush())
}

func (v *voice) pass(thinking bool, text []byte) error {
	if len(text) == 0 {
		return nil
	}
	return v.emit(provider.Delta{Thinking: thinking, Text: text})
}
