package a2a

import (
	"errors"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/outside"
)

// These are the Err of an *outside.Error.
var (
	errNonsense = errors.New("not A2A 1.0")
	errTooLarge = errors.New("too large")
)

type statusError int

func (s statusError) Error() string { return "HTTP " + strconv.Itoa(int(s)) }

const causeExtension = "it requires an extension of A2A that the gateway does not have"

// refusals are the protocol's errors that say the request was not taken, with their causes.
var refusals = map[error]string{
	sdk.ErrParseError:               "it could not read the request",
	sdk.ErrInvalidRequest:           "it called the request invalid",
	sdk.ErrInvalidParams:            "it called the request invalid",
	sdk.ErrMethodNotFound:           "it does not know a method of A2A 1.0",
	sdk.ErrVersionNotSupported:      "it does not speak A2A 1.0",
	sdk.ErrTaskNotFound:             "it does not know the task",
	sdk.ErrUnsupportedContentType:   "it does not take this kind of content",
	sdk.ErrExtensionSupportRequired: causeExtension,
	sdk.ErrUnauthenticated:          "it refused the gateway's credentials",
	sdk.ErrUnauthorized:             "it refused the gateway's credentials",
}

// translate turns an error of the SDK, which may quote the agent, into an *outside.Error.
func translate(err error) error {
	if err == nil {
		return nil
	}
	if own, ok := errors.AsType[*outside.Error](err); ok {
		return own
	}
	if answer, ok := errors.AsType[*sdk.Error](err); ok {
		if cause, refused := refusals[answer.Err]; refused {
			return &outside.Error{Fault: outside.Refused, Cause: cause, Said: answer.Message, Err: answer.Err}
		}
		return &outside.Error{Fault: outside.Failed, Cause: "it answered with an error", Said: answer.Message, Err: answer.Err}
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return outside.Errorf(outside.Lost, "the connection was lost during its answer")
	}
	return &outside.Error{Fault: outside.Failed, Cause: "its answer could not be understood", Err: errNonsense}
}

func tooLarge(limit int) error {
	return &outside.Error{Fault: outside.Failed, Cause: "it sent more than " + bytesize.Limit(limit) + " at once", Err: errTooLarge}
}

// checkStatus is oncehttp.CheckStatus, with the status kept for hasStatus.
func checkStatus(resp *http.Response) error {
	failure, failed := errors.AsType[*outside.Error](oncehttp.CheckStatus(resp))
	if !failed {
		return nil
	}
	failure.Err = statusError(resp.StatusCode)
	return failure
}

// withoutStatus is for an error that leaves the package, where the status would only repeat its cause.
func withoutStatus(err error) error {
	failure, ok := errors.AsType[*outside.Error](err)
	if _, isStatus := errors.AsType[statusError](err); ok && isStatus {
		failure.Err = nil
	}
	return err
}

func hasStatus(err error, status int) bool { return errors.Is(err, statusError(status)) }

func hasFault(err error, fault outside.Fault) bool {
	failure, ok := errors.AsType[*outside.Error](err)
	return ok && failure.Fault == fault
}

// withFault returns an error of the agent's as it bears on the turn, which is not always as it bears on one call.
func withFault(err error, fault outside.Fault) error {
	failure, ok := errors.AsType[*outside.Error](err)
	if !ok {
		return err
	}
	changed := *failure
	changed.Fault = fault
	return &changed
}

// notSent is for a call that failed before the turn's message was sent.
func notSent(err error) error {
	if mayPass(err) && !hasStatus(err, http.StatusNotFound) {
		return withFault(err, outside.Unreachable)
	}
	return withFault(err, outside.Refused)
}

// mayPass reports whether the same call may work a little later. A proxy may answer 404 while the agent behind it restarts.
func mayPass(err error) bool {
	if status, ok := errors.AsType[statusError](err); ok {
		isServerFault := status >= http.StatusInternalServerError && status != http.StatusNotImplemented
		return isServerFault || status == http.StatusNotFound || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests
	}
	return hasFault(err, outside.Lost) || hasFault(err, outside.Unreachable) || isInternal(err)
}

func isInternal(err error) bool {
	return errors.Is(err, sdk.ErrInternalError) || errors.Is(err, sdk.ErrServerError)
}

func isUnsupported(err error) bool { return errors.Is(err, sdk.ErrUnsupportedOperation) }

// mayFollowWork reports whether a refusal has a code that servers also use for faults that come after the agent has run.
func mayFollowWork(err error) bool {
	return errors.Is(err, sdk.ErrInvalidParams) || errors.Is(err, sdk.ErrInvalidRequest) || errors.Is(err, sdk.ErrTaskNotFound)
}

var aboutContext = regexp.MustCompile(`(?i)context[ _-]?id|(unknown|expired|invalid|no such) context|context (not found|(has )?expired|does not exist)`)

// blamesContext guesses from an error's words, since the protocol has no code for a context that is unknown.
// A wrong guess costs a fresh context, and never a message that is sent twice.
func blamesContext(failure *outside.Error, contextID string) bool {
	return contextID != "" && (aboutContext.MatchString(failure.Said) || strings.Contains(failure.Said, contextID))
}
