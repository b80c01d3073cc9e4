package agent

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/backoff"
)

const (
	firstRetryDelay = 250 * time.Millisecond
	// maxRetryDelay is the longest that a sender is kept waiting for one retry.
	maxRetryDelay = 30 * time.Second
	// maxRetryAfter is the longest cool-down that a server's Retry-After can ask for.
	maxRetryAfter = 10 * time.Minute
	// maxOverflows bounds the ever smaller prompts that are tried after an overflow.
	maxOverflows = 5
	// windowLifetime lets a server that was restarted with a larger window be sent larger prompts again.
	windowLifetime = time.Hour
)

// candidates are the chosen model and then the agent's fallbacks, but those that failed lately come last.
func (l *modelLoop) candidates() []*backend {
	var healthy, coolingDown []*backend
	for i, model := range append([]config.Model{l.in.Model}, l.in.Agent.Fallbacks...) {
		if i > 0 && model == l.in.Model {
			continue
		}
		if b := l.backends.of(model); b.coolingDown.get() != 0 {
			coolingDown = append(coolingDown, b)
		} else {
			healthy = append(healthy, b)
		}
	}
	return append(healthy, coolingDown...)
}

// ask gets one whole answer, from the first model that gives one.
func (l *modelLoop) ask(ctx context.Context) (result provider.Result, err error) {
	for _, b := range l.candidates() {
		result, err = l.askWithRetries(ctx, b)
		if err == nil {
			b.coolingDown.clear()
		}
		fault, failed := errors.AsType[*provider.Error](err)
		if !failed {
			return result, err
		}
		// The turns that this model failed to summarise were left out, and the next model may do better.
		l.recalledFor = 0
		if affectsOtherTurns(fault) && b.cooldown > 0 {
			b.coolingDown.set(1, max(b.cooldown, min(fault.RetryAfter, maxRetryAfter)))
		}
	}
	return result, err
}

// affectsOtherTurns tells a fault of the provider from a fault of this one request.
func affectsOtherTurns(fault *provider.Error) bool {
	switch fault.Status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden, http.StatusTooManyRequests:
		return true
	}
	return fault.Transient || fault.Kind == provider.ModelNotFound || fault.Kind == provider.Network
}

// askWithRetries tries a transient failure again after a pause, and an overflow with a smaller prompt.
func (l *modelLoop) askWithRetries(ctx context.Context, b *backend) (result provider.Result, err error) {
	var failures, overflows, refusedSize int
	var lastOverflow error
	for {
		req, err := l.prompt(ctx, b)
		if err != nil {
			return result, err
		}
		size := sizeOf(req)
		if lastOverflow != nil && size >= refusedSize {
			// Nothing is left to take out.
			return result, lastOverflow
		}
		if err := l.events.Rewind(ctx); err != nil {
			return result, err
		}
		result, err = l.callModel(ctx, b, req, l.events.Emit, forReply)
		fault, failed := errors.AsType[*provider.Error](err)
		if !failed {
			return result, err
		}
		l.in.Logger.Warn("a model call failed", "event", "model.failed", "model", b.model.String(), "error", fault)
		if fault.Kind == provider.ContextOverflow && overflows < maxOverflows {
			lastOverflow, refusedSize = err, size
			l.recordOverflow(b, fault, refusedSize)
			overflows++
			continue
		}
		// A stalled server has cost the sender a whole idle timeout already.
		stalled := fault.Kind == provider.Timeout && !fault.StaleConnection
		if !fault.Transient || stalled || failures >= b.retries || fault.RetryAfter > maxRetryDelay {
			return result, err
		}
		pause := max(fault.RetryAfter, backoff.Delay(failures, firstRetryDelay, maxRetryDelay))
		if err := backoff.Sleep(ctx, pause); err != nil {
			return result, err
		}
		failures++
	}
}

// recordOverflow halves this turn's prompt, whose text may be unusually dense. A window that the server named holds for later turns too.
func (l *modelLoop) recordOverflow(b *backend, fault *provider.Error, refusedSize int) {
	if fault.Window > 0 {
		b.window.set(fault.Window, windowLifetime)
	}
	if l.promptCaps == nil {
		l.promptCaps = map[*backend]int{}
	}
	l.promptCaps[b] = max(refusedSize/2, 1)
}
