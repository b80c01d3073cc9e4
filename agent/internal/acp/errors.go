package acp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/parley/parley/agent/internal/child"
	"github.com/parley/parley/internal/outside"
)

const codeAuthRequired = -32000

func startError(err error) *outside.Error {
	switch {
	case errors.Is(err, child.ErrNoProgram):
		return outside.Errorf(outside.Refused, "its program was not found: check command, and the gateway's PATH")
	case errors.Is(err, child.ErrNoDir):
		return &outside.Error{Fault: outside.Refused, Cause: "its working folder was not found: check dir", Err: err}
	}
	return &outside.Error{Fault: outside.Unreachable, Cause: "its program could not be started", Err: err}
}

func exitError(status error) *outside.Error {
	if status == nil {
		return outside.Errorf(outside.Lost, "its process ended (exit status 0)")
	}
	return outside.Errorf(outside.Lost, "its process ended (%v)", status)
}

func needsSignIn(err error) bool {
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	return ok && refusal.Code == codeAuthRequired
}

// callError words the error of a call. Fault is for the case that the agent answered with an error.
func callError(method string, err error, fault outside.Fault) *outside.Error {
	refusal, answered := errors.AsType[*sdk.RequestError](err)
	if !answered {
		return asFault(err)
	}
	cause := fmt.Sprintf("it answered %s with the error %d", method, refusal.Code)
	if needsSignIn(err) {
		cause = "it requires authentication: sign in with its own program as the gateway's user, or give it a key in env"
	}
	return &outside.Error{Fault: fault, Cause: cause, Said: explanation(refusal)}
}

// explanation looks in the data too, where the SDKs put the text of an exception, under the message "Internal error".
func explanation(refusal *sdk.RequestError) string {
	data := gjson.ParseBytes(refusal.Data)
	detail := cmp.Or(data.Str, data.Get("details").Str, data.Get("message").Str, data.Get("error").Str)
	switch {
	case strings.Contains(refusal.Message, detail):
		return refusal.Message
	case refusal.Message == "" || refusal.Message == "Internal error":
		return detail
	}
	return refusal.Message + ": " + detail
}

// unsentError is callError for a time at which the agent cannot have the turn.
func unsentError(method string, err error) *outside.Error {
	fault := *callError(method, err, outside.Refused)
	switch fault.Fault {
	case outside.Lost:
		fault.Fault = outside.Unreachable
		fault.Cause += " before it answered " + method
	case outside.Failed:
		fault.Fault = outside.Refused
	case outside.Unreachable, outside.Refused:
	}
	return &fault
}
