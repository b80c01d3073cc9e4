package turn

import (
	"cmp"
	"context"

	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/store"
)

func callerOf(turn store.Turn) tool.Caller {
	return tool.Caller{
		Tenant: turn.Tenant, Person: turn.Person, Channel: turn.Channel(), ViaPlugin: turn.Origin != nil, ConversationID: turn.ConversationID,
	}
}

// describeCaller is a run's agent.Input.DescribeCaller.
func (a toolAccess) describeCaller(ctx context.Context) (caller tool.Caller, err error) {
	caller = callerOf(a.turn)
	caller.Name = a.turn.Person
	if a.turn.UserID != "" {
		user, err := a.store.UserByID(ctx, a.turn.UserID)
		if err != nil {
			return caller, err
		}
		caller.Name = cmp.Or(user.Name, user.Email)
	}
	caller.Private, err = a.isPrivate(ctx)
	return caller, err
}

func (a toolAccess) isPrivate(ctx context.Context) (bool, error) {
	c, err := a.store.ConversationByID(ctx, a.turn.ConversationID)
	if err != nil {
		return false, err
	}
	return conversation.IsPrivate(ctx, a.store, c, a.turn.UserID, a.turn.Origin)
}
