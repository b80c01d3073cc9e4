package tool

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/wire"
)

// transportCode is the SDK's own, for a request that got no answer.
const transportCode = -32005

var notReached = Failure("The tool's server is unavailable. The call was not made.")

// callerKey is where, in a call's _meta, a server finds the identity of its caller.
const callerKey = "parley/caller"

type identity struct {
	ID             string              `json:"id"`
	Name           string              `json:"name"`
	Tenant         string              `json:"tenant"`
	ConversationID wire.ConversationID `json:"conversationId"`
}

// Call implements Source. It sends the call once, and never again.
func (s *mcpServer) Call(ctx context.Context, caller Caller, call Call) (Result, error) {
	params := &mcp.CallToolParams{Name: call.Ref.Tool, Arguments: call.Arguments}
	if s.cfg.Identify {
		params.Meta = mcp.Meta{callerKey: identity{ID: caller.Person, Name: caller.Name, Tenant: caller.Tenant, ConversationID: caller.ConversationID}}
	}
	var answer json.RawMessage
	reached, err := s.withSession(ctx, s.timing.startWait, func(ctx context.Context, session *mcp.ClientSession) (err error) {
		answer, err = callTool(ctx, session, params)
		return err
	})
	if err != nil && ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	var result Result
	if err == nil {
		result = resultOf(answer)
	} else {
		s.logger.Warn("a tool call failed", "event", "tool.failed", "tool", call.Ref.Tool, "error", s.maskTokens(err.Error()))
		result = s.explain(err, reached)
	}
	result.Text = s.maskTokens(result.Text)
	return result, nil
}

// callTool returns the result as the server sent it.
func callTool(ctx context.Context, session *mcp.ClientSession, params *mcp.CallToolParams) (json.RawMessage, error) {
	ctx, open := withOpenCall(ctx)
	defer open.abort(nil)
	_, err := session.CallTool(ctx, params)
	if errors.Is(context.Cause(ctx), errTooLarge) {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, err
	}
	return <-open.result, nil
}

// explain tells the model why a call has no result, and whether it may have taken effect.
func (s *mcpServer) explain(err error, reached bool) Result {
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	overHTTP, refusedOverHTTP := errors.AsType[httpRefusal](err)
	switch {
	case errors.Is(err, errLacksScope):
		return Failure("This call was not made: the account has not given a permission that it needs. %s", howToConnect(s.cfg))
	case s.bearer != nil && needsConnecting(err):
		return notConnected(s.cfg)
	case errors.Is(err, errNoToken):
		return notReached
	case errors.Is(err, ErrRefused):
		return Failure("The tool's server did not accept the gateway's credential. The call was not made.")
	case !reached:
		return notReached
	case errors.Is(err, errTooLarge):
		return Failure("The result is over the limit of %d MiB, and was not read. The call may have taken effect. Ask for less at a time.", s.messageBytes>>20)
	case errors.Is(err, context.DeadlineExceeded):
		return Failure("The call timed out after %s. It may or may not have taken effect.", s.cfg.Timeout)
	case refusedOverHTTP:
		return Failure("The tool's server refused the call with HTTP %d: %s", overHTTP.status, overHTTP.text)
	case refused && refusal.Code != transportCode && len(refusal.Data) > 0:
		return Failure("The tool's server refused the call: %s\n%s", refusal.Message, refusal.Data)
	case refused && refusal.Code != transportCode:
		return Failure("The tool's server refused the call: %s", refusal.Message)
	}
	return Failure("The tool's server failed during the call. It may or may not have taken effect.")
}
