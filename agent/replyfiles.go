package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/wire"
)

var (
	errNoReplyFiles = wire.Errorf(wire.CodeInvalidRequest, "this reply cannot carry files")
	errHoldsSecret  = wire.Errorf(wire.CodeForbidden, "it holds a secret")
)

// keepForUser stores the files of a result that are meant for the sender, and adds them to call.Sent.
// It returns what the model is told of them. It cannot fail, since the call has happened.
func (l *modelLoop) keepForUser(ctx context.Context, call *Call, result tool.Result) string {
	mask := func(text string) string { return l.redactor.Get().String(result.Mask(text)) }
	var notes []string
	for i, file := range result.ForUser {
		if i == maxResultFiles {
			notes = append(notes, fmt.Sprintf("[The other %d files could not be sent to the user: they are too many. Tell them so.]", len(result.ForUser)-i))
			break
		}
		file.Name, file.MimeType = mask(file.Name), mask(file.MimeType)
		kept, err := keepMasked(ctx, l.in, file, mask)
		if err == nil {
			call.Sent = append(call.Sent, kept)
			notes = append(notes, fmt.Sprintf("[The file %q goes to the user with your reply. Do not repeat it or link to it.]", kept.Name))
			continue
		}
		refusal, explained := errors.AsType[*wire.Error](err)
		if !explained {
			l.in.Logger.Warn("could not store a tool's file", "event", "tool.file", "server", call.Ref.Server, "tool", call.Ref.Tool, "error", err)
			refusal = wire.Errorf(wire.CodeStorage, "the gateway could not store it")
		}
		notes = append(notes, fmt.Sprintf("[The file %.200q could not be sent to the user: %s. Tell them so.]", file.Name, refusal.Message))
	}
	return strings.Join(notes, "\n")
}

// keepMasked masks the secrets in a text file. That would damage any other kind, which is refused instead.
func keepMasked(ctx context.Context, in Input, file tool.File, mask func(string) string) (wire.Attachment, error) {
	if in.KeepFile == nil {
		return wire.Attachment{}, errNoReplyFiles
	}
	if masked := mask(string(file.Data)); masked != string(file.Data) {
		if !utf8.Valid(file.Data) {
			return wire.Attachment{}, errHoldsSecret
		}
		file.Data = []byte(masked)
	}
	return in.KeepFile(ctx, file)
}
