package provider

import (
	"fmt"
	"net/http"
	"time"

	"github.com/parley/parley/agent/internal/quirk"
)

// ErrorKind classifies a provider's failure.
type ErrorKind string

// The ways in which a model call fails.
const (
	RateLimited     ErrorKind = "rate limited"
	APIError        ErrorKind = "API error"
	ContextOverflow ErrorKind = "context overflow"
	ModelNotFound   ErrorKind = "model not found"
	Timeout         ErrorKind = "timeout"
	// Network covers a failed connection, and a stream that ended before the answer did.
	Network ErrorKind = "network error"
)

// Error is a failed model call.
type Error struct {
	Kind ErrorKind
	// Status is the HTTP status, or 0.
	Status int
	// Transient says that the same request may succeed later.
	Transient  bool
	RetryAfter time.Duration
	// Unanswered says that the whole request was sent, and that the server neither refused it nor finished an answer.
	// The model may have worked on it, so it counts against budgets.
	Unanswered bool
	// StaleConnection says that a Timeout may be the fault of a kept connection, and that another try gets a new one.
	StaleConnection bool
	// Window is the model's context size in tokens, where an overflow error names it.
	Window int
	// Refused says that something in the request may be the cause, so that a simpler one may be answered.
	Refused bool
	// ToolLimit is the most tools that the server takes, where it refused more.
	ToolLimit int
	// Remedies are the changes to the request that the server's words suggest, for the model loop to try.
	Remedies quirk.Set
	// Detail is for the operator's log, not for a client.
	Detail string
}

// MayBeFull reports whether the server refused in a way that it does while it has too many calls.
// A 429 for a used-up quota is not one, since no wait mends that.
func (e *Error) MayBeFull() bool {
	return e.Transient && (e.Status == http.StatusTooManyRequests || e.Status == http.StatusServiceUnavailable)
}

// Error includes Detail, so it is for the operator's log too.
func (e *Error) Error() string {
	if e.Status != 0 {
		return fmt.Sprintf("provider: %s (HTTP %d): %s", e.Kind, e.Status, e.Detail)
	}
	return fmt.Sprintf("provider: %s: %s", e.Kind, e.Detail)
}
