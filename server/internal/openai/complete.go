package openai

import (
	"context"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/server/internal/sink"
	"github.com/parley/parley/wire"
)

// Complete runs one turn on the context that the caller sends, and answers whole or in chunks.
func (a *API) Complete(c echo.Context, who auth.Principal) error {
	var req completionRequest
	if err := a.deps.ReadJSON(c, &req, fileBytesIn); err != nil {
		return err
	}
	if err := req.check(); err != nil {
		return err
	}
	sent, err := req.conversation()
	if err != nil {
		return err
	}
	if _, err := a.agentNamed(c, who, req.Model); err != nil {
		return err
	}
	ctx := c.Request().Context()
	if name, args, _ := wire.ParseCommand(sent.last.text()); slices.Contains([]string{"approve", "deny", "usage"}, name) {
		return a.completeCommand(c, who, req, wire.CommandRequest{Command: name, Args: args})
	}
	message := wire.MessageRequest{AgentID: req.Model, Content: sent.last.text()}
	message.Attachments, err = a.attach(ctx, who, &sent)
	if err != nil {
		return err
	}
	accepted, err := a.deps.Chat.Send(ctx, chat.FromClient{Who: who, Request: message, Given: &sent.given})
	if err != nil {
		return err
	}
	// Both point into the body.
	req.Messages, sent = nil, conversation{}
	a.deps.ReleaseMemory(c)
	// OpenAI's clients would repeat a failed request, and with it the tool calls of its turn.
	c.Response().Header().Set("X-Should-Retry", "false")
	out := newCompletion(req, string(accepted.TurnID))
	err = a.follow(c, accepted, out)
	if out.whole.End == nil {
		// Unlike other callers, this one cannot come back for the reply.
		if err := a.deps.Chat.Abort(context.WithoutCancel(ctx), who, accepted.Name); err != nil {
			a.deps.Logger.Warn("could not stop an abandoned completion", "event", "completion.abandoned", "error", err)
		}
	}
	if err != nil && out.underWay(c.Response()) {
		return out.fail(c.Response(), a.deps.Explain(err, "POST /v1/chat/completions"))
	}
	if err != nil {
		return err
	}
	return out.finish(c)
}

func (a *API) completeCommand(c echo.Context, who auth.Principal, req completionRequest, command wire.CommandRequest) error {
	answer, err := a.deps.Chat.Command(c.Request().Context(), who, command)
	if err != nil {
		return err
	}
	if answer.Refusal != nil {
		return answer.Cause
	}
	out := newCompletion(req, command.Command)
	out.Send(wire.AgentText{Text: answer.Result.Message})
	out.Send(wire.AgentEnd{Status: wire.StatusCompleted, Usage: &wire.Usage{}})
	return out.finish(c)
}

// follow passes the turn on to out, and returns nil if it completed.
func (a *API) follow(c echo.Context, accepted chat.Accepted, out *completion) error {
	watch, err := a.deps.Chat.Watch(c.Request().Context(), accepted.TurnWatch(), out)
	if err != nil {
		return err
	}
	defer watch.Close()
	ctx, release := a.deps.WhileSignedIn(c)
	defer release()
	watch.Release()
	keepAlive := time.NewTicker(sink.KeepAliveInterval)
	defer keepAlive.Stop()
	for {
		select {
		case <-out.stream.Filled():
			if err := out.push(c.Response()); err != nil {
				return context.Canceled
			}
		case <-keepAlive.C:
			out.keepAlive()
		case <-out.brokeOff:
			return errBrokeOff
		case <-watch.Done():
			watch.Close()
			return out.outcome()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
