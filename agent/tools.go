package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/agent/tool"
)

// listTools finds the agent's tools that the sender may use.
func (l *modelLoop) listTools(ctx context.Context) error {
	if len(l.in.Agent.Tools) == 0 {
		return nil
	}
	l.offers, l.unavailable = l.tools.List(ctx, l.in.Caller, l.in.Agent.Tools)
	mayUse, err := l.in.ToolAccess(ctx)
	if err != nil {
		return err
	}
	l.offers = slices.DeleteFunc(l.offers, func(o tool.Offer) bool { return !mayUse(o.Ref) })
	return nil
}

// toolNotes are the paragraphs that the system prompt has about the tool servers.
func (l *modelLoop) toolNotes() []string {
	if len(l.unavailable) == 0 {
		return nil
	}
	return []string{"These tool servers are unavailable just now; say so if they are needed: " + strings.Join(l.unavailable, ", ")}
}
