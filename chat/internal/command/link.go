package command

import (
	"context"
	"fmt"

	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/wire"
)

func (d *Dispatcher) link(ctx context.Context, inv *invocation) (string, error) {
	if !inv.sender.Chat.Source.Direct {
		return "", wire.Errorf(wire.CodeForbidden, "a code that is posted in a group is void: get a new one, and send it in a direct chat")
	}
	if inv.args == "" {
		return "", wire.Errorf(wire.CodeInvalidRequest, "sign in and get a link code, then send /link and the code")
	}
	change, email, err := d.People.PlanLink(ctx, inv.sender, inv.args)
	if err != nil {
		return "", err
	}
	inv.changePeople(change)
	inv.dropGuard()
	return fmt.Sprintf("Linked to %s, who can read this chat from now on, and whose memory is used in it. If that is not you, send `/unlink`.", text.InlineCode(email)), nil
}

func (d *Dispatcher) unlink(_ context.Context, inv *invocation) (string, error) {
	change, err := d.People.PlanUnlink(inv.sender)
	if err != nil {
		return "", err
	}
	inv.changePeople(change)
	inv.dropGuard()
	return "Unlinked.", nil
}

// dropGuard lets the answer be delivered although the command ends the link or the attachment under which it was sent.
func (inv *invocation) dropGuard() { inv.change.Guard = nil }
