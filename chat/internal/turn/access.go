package turn

import (
	"context"
	"log/slog"
	"slices"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// toolAccess decides which tools a turn's sender may use. It keeps nothing between checks, so a right that is lost holds at once.
type toolAccess struct {
	cfg    config.Config
	store  *store.Store
	people People
	turn   store.Turn
	logger *slog.Logger
	// hasGiven says that the turn's caller keeps the conversation itself, as one of /v1 does.
	hasGiven bool
	// approving are the tools that count as approved by the turn's user, besides those that are stored so.
	approving []tool.Ref
}

// WouldRun reports whether the requester's rights still cover a waiting call, were it approved by that person.
func (e *Executor) WouldRun(ctx context.Context, a store.Approval, approver string) (bool, error) {
	ref := tool.Ref{Server: a.Server, Tool: a.Tool}
	access := toolAccess{cfg: e.deps.Config, store: e.deps.Store, people: e.deps.People, turn: a.Turn(), logger: e.deps.Logger}
	if approver == string(a.UserID) {
		access.approving = []tool.Ref{ref}
	}
	mayUse, err := access.check(ctx)
	if store.IsNotFound(err) {
		// Its conversation has just been deleted.
		return false, nil
	}
	return err == nil && mayUse(ref), err
}

// check is a run's agent.Input.ToolAccess. Someone who may no longer chat with the agent may use none of its tools.
// Once their link is gone, only a call that the user has approved is still made in the user's name.
func (a toolAccess) check(ctx context.Context) (mayUse func(tool.Ref) bool, err error) {
	sender, err := a.readmit(ctx)
	if auth.IsRefusal(err) {
		a.logger.Debug("all tools are withheld", "event", "tool.withheld", "reason", auth.Reason(err))
		return func(tool.Ref) bool { return false }, nil
	}
	if err != nil {
		return nil, err
	}
	var approved []tool.Ref
	if sender.Unlinked {
		if approved, err = a.approvedByUser(ctx); err != nil {
			return nil, err
		}
	}
	entry, _ := a.cfg.Agent(a.turn.AgentID) // An agent that is gone has no tools.
	rules := a.cfg.AccessRules()
	withheld, err := a.personalServersInPublic(ctx, entry)
	if err != nil {
		return nil, err
	}
	return func(ref tool.Ref) bool {
		if slices.Contains(withheld, ref.Server) {
			a.logger.Debug("a tool is withheld", "event", "tool.withheld", "server", ref.Server, "tool", ref.Tool, "reason", "the conversation is not private")
			return false
		}
		if sender.Unlinked && !slices.Contains(approved, ref) {
			a.logger.Debug("a tool is withheld", "event", "tool.withheld", "server", ref.Server, "tool", ref.Tool, "reason", "the link was revoked")
			return false
		}
		for _, who := range sender.Subjects {
			if err := auth.Decide(rules, who, config.ActionCall, auth.Resource{Agent: entry.ID, Tool: ref.Server + "/" + ref.Tool}); err != nil {
				a.logger.Debug("a tool is withheld", "event", "tool.withheld", "server", ref.Server, "tool", ref.Tool, "reason", auth.Reason(err))
				return false
			}
		}
		// An outside agent's own tools go by its ID.
		return slices.Contains(entry.Tools, ref.Server) || entry.IsBuiltin(ref.Server) || (entry.Outside != nil && ref.Server == entry.ID)
	}, nil
}

// personalServersInPublic names the agent's servers that use a person's own account, unless the conversation is private.
func (a toolAccess) personalServersInPublic(ctx context.Context, entry config.Agent) (servers []string, err error) {
	for _, server := range a.cfg.Tools() {
		if server.OAuth == config.OAuthPerson && slices.Contains(entry.Tools, server.Name) {
			servers = append(servers, server.Name)
		}
	}
	if len(servers) == 0 {
		return nil, nil
	}
	private, err := a.isPrivate(ctx)
	if private {
		return nil, nil
	}
	return servers, err
}

// readmit refuses a sender who is no longer admitted, or may no longer chat with the agent.
func (a toolAccess) readmit(ctx context.Context) (people.Readmission, error) {
	sender, err := a.people.Readmit(ctx, a.turn)
	if err != nil || len(a.cfg.AccessRules()) == 0 {
		return sender, err
	}
	c, err := a.store.ConversationByID(ctx, a.turn.ConversationID)
	if err != nil {
		return sender, err
	}
	c.AgentID = a.turn.AgentID
	for _, who := range sender.Subjects {
		if err := a.people.Allow(who, config.ActionChat, c); err != nil {
			return sender, err
		}
	}
	return sender, nil
}

// approvedByUser lists the tools of the calls that the turn's own user has approved, and that are yet to be made.
func (a toolAccess) approvedByUser(ctx context.Context) (approved []tool.Ref, err error) {
	steps, err := a.store.Steps(ctx, a.turn.ConversationID, a.turn.Seq, a.turn.Seq)
	approved = slices.Clone(a.approving)
	for _, step := range steps {
		for _, call := range step.Calls {
			if call.State == wire.CallReady && call.DecidedBy != "" && call.DecidedBy == string(a.turn.UserID) {
				approved = append(approved, tool.Ref{Server: call.Server, Tool: call.Tool})
			}
		}
	}
	return approved, err
}
