package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/metrics"
	"github.com/parley/parley/wire"
)

// UseAccounts gives the tool servers that use OAuth their accounts. It must come before the first turn.
func (r *Runner) UseAccounts(accounts tool.Accounts) { r.tools.UseAccounts(accounts) }

// listTools finds the agent's tools that the sender may use now.
func (l *modelLoop) listTools(ctx context.Context) error {
	if len(l.in.Agent.Tools) == 0 && l.in.Builtin == nil {
		return nil
	}
	if l.in.DescribeCaller != nil && l.tools.NeedsCaller(l.in.Agent.Tools) {
		caller, err := l.in.DescribeCaller(ctx)
		if err != nil {
			return err
		}
		l.in.Caller = caller
	}
	catalog := l.tools.Catalog(ctx, l.in.Caller, l.in.Agent.Tools)
	for _, name := range catalog.Unavailable {
		if !slices.Contains(l.catalog.Unavailable, name) {
			metrics.ToolsUnavailable(name)
		}
	}
	if err := l.addBuiltin(ctx, &catalog); err != nil {
		return err
	}
	mayUse, err := l.in.ToolAccess(ctx)
	if err != nil {
		return err
	}
	l.catalog = catalog
	l.offers = slices.DeleteFunc(slices.Clone(catalog.Offers), func(o tool.Offer) bool { return !mayUse(o.Ref) })
	return nil
}

func (l *modelLoop) addBuiltin(ctx context.Context, catalog *tool.Catalog) error {
	if l.in.Builtin == nil {
		return nil
	}
	tools, err := l.in.Builtin.List(ctx, l.in.Caller)
	offers := make([]tool.Offer, len(tools))
	for i, t := range tools {
		offers[i] = tool.Offer{Tool: t, Ref: tool.Ref{Server: config.BuiltinServer, Tool: t.Name}, Approval: config.Approval{By: wire.ApproverNone}}
	}
	catalog.Add(offers...)
	return err
}

func (l *modelLoop) isBuiltin(ref tool.Ref) bool {
	return l.in.Builtin != nil && ref.Server == config.BuiltinServer
}

// approvalOf is that of a tool's entry as it is now.
func (l *modelLoop) approvalOf(offer tool.Offer) config.Approval {
	if l.isBuiltin(offer.Ref) {
		return offer.Approval
	}
	return l.tools.Approval(offer)
}

// callSource returns a result whose text is masked.
func (l *modelLoop) callSource(ctx context.Context, call tool.Call) (tool.Result, error) {
	if !l.isBuiltin(call.Ref) {
		return l.tools.Run(ctx, l.in.Caller, call)
	}
	result, err := l.in.Builtin.Call(ctx, l.in.Caller, call)
	result.Text = l.redactor.Get().String(result.Text)
	return result, err
}

// listToolsAfter is listTools for the model call that follows a step, whose calls may have changed what their servers offer.
func (l *modelLoop) listToolsAfter(ctx context.Context, step *Step) error {
	var called []string
	for _, call := range step.Calls {
		if !l.isBuiltin(call.Ref) {
			called = append(called, call.Ref.Server)
		}
	}
	l.tools.Refresh(ctx, l.in.Caller, called)
	return l.listTools(ctx)
}

// toolNotes are the paragraphs that the system prompt has about the tool servers.
func (l *modelLoop) toolNotes() (notes []string) {
	for _, server := range l.in.Agent.Tools {
		offered := slices.ContainsFunc(l.offers, func(o tool.Offer) bool { return o.Ref.Server == server })
		if instructions := l.catalog.Instructions[server]; offered && instructions != "" {
			notes = append(notes, fmt.Sprintf("The tool server %q says this about using its tools:\n%s", server, instructions))
		}
	}
	if len(l.catalog.Unavailable) > 0 {
		notes = append(notes, "These tool servers are unavailable just now; say so if they are needed: "+strings.Join(l.catalog.Unavailable, ", "))
	}
	for _, reason := range l.catalog.Withheld {
		notes = append(notes, reason+" Say so if they are needed.")
	}
	return notes
}
