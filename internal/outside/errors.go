package outside

import "fmt"

// Fault says what is known of a turn that went wrong.
type Fault int

// The faults.
const (
	// Lost means that the agent may have the turn, and has not said how it ended.
	Lost Fault = iota
	// Unreachable means that the agent has certainly not got the turn, and that another try may reach it.
	Unreachable
	// Refused means that the agent has not taken the turn, and that another try would end alike.
	Refused
	// Failed means that the agent took the turn, and then said that it had failed, or sent nonsense.
	Failed
)

// Error is a fault of the agent, or of the way to it.
type Error struct {
	Fault Fault
	// Cause is in the gateway's words, such as "it answered with HTTP 500". Admins read it, so it quotes nothing that the agent sent.
	Cause string
	// Said is the agent's own explanation, if it gave one that is meant for people. Only the conversation is shown it.
	Said string
	// Final keeps the turn from being sent again, even to an idempotent agent.
	Final bool
	// Err is for the log, and may be nil. It must hold no text of a message.
	Err error
}

// Errorf returns an Error with that cause.
func Errorf(fault Fault, format string, args ...any) *Error {
	return &Error{Fault: fault, Cause: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Err == nil {
		return e.Cause
	}
	return e.Cause + ": " + e.Err.Error()
}

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }
