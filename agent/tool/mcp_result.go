package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/agent/provider"
)

const (
	// maxImageBytes bounds the images of one result together.
	maxImageBytes = 3 << 20
	// transportCode is the SDK's own, for a request that got no answer.
	transportCode = -32005
)

var notReached = Failure("The tool's server is unavailable. The call was not made.")

// Call implements Source. It sends the call once, and never again.
func (s *mcpServer) Call(ctx context.Context, _ Caller, call Call) (Result, error) {
	var answer *mcp.CallToolResult
	reached, err := s.withSession(ctx, s.timing.startWait, func(ctx context.Context, session *mcp.ClientSession) (err error) {
		answer, err = session.CallTool(ctx, &mcp.CallToolParams{Name: call.Ref.Tool, Arguments: call.Arguments})
		return err
	})
	if err == nil {
		return resultOf(answer), nil
	}
	if ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	s.logger.Warn("a tool call failed", "event", "tool.failed", "tool", call.Ref.Tool, "error", err)
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	switch {
	case !reached:
		return notReached, nil
	case errors.Is(err, context.DeadlineExceeded):
		return Failure("The call timed out after %s. It may or may not have taken effect.", s.cfg.Timeout), nil
	case refused && refusal.Code != transportCode:
		return Failure("The tool's server refused the call: %s", refusal.Message), nil
	}
	return Failure("The tool's server failed during the call. It may or may not have taken effect."), nil
}

func resultOf(answer *mcp.CallToolResult) Result {
	if answer.NeedsInput() {
		return Failure("The tool asked for further input, which this gateway cannot give.")
	}
	result := Result{IsError: answer.IsError}
	var texts []string
	imageRoom := maxImageBytes
	for _, content := range answer.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ImageContent:
			if image, ok := provider.ImageOf(c.Data); ok && len(c.Data) <= imageRoom {
				result.Images = append(result.Images, image)
				imageRoom -= len(c.Data)
			} else {
				texts = append(texts, "[An image that is too large, or of a kind that cannot be shown.]")
			}
		case *mcp.ResourceLink:
			texts = append(texts, fmt.Sprintf("[Resource %q: %s]", c.Name, c.URI))
		case *mcp.EmbeddedResource:
			if c.Resource != nil {
				texts = append(texts, fmt.Sprintf("[Resource %s (%s)]\n%s", c.Resource.URI, c.Resource.MIMEType, c.Resource.Text))
			}
		default:
			texts = append(texts, "[Content of a kind that cannot be shown.]")
		}
	}
	if len(texts) == 0 && answer.StructuredContent != nil {
		structured, _ := json.Marshal(answer.StructuredContent) // it was decoded from JSON
		texts = append(texts, string(structured))
	}
	result.Text = strings.Join(texts, "\n")
	return result
}
