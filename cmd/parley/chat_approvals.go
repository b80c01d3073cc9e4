package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/parley/parley/wire"
)

func describeApproval(a wire.Approval) string {
	who := "you"
	if a.SecondPerson {
		who = "another admin"
	} else if a.Approver == wire.ApproverAdmin {
		who = "an admin"
	}
	return fmt.Sprintf("%s on %s wants to run with %s: %s may /approve %s or /deny %s until %s",
		a.ToolName, a.Server, a.Arguments, who, a.ID, a.ID, a.ExpiresAt.Local().Format(time.TimeOnly))
}

// answerApproval sends /approve or /deny while a call waits. With no ID, it answers the oldest.
func (t *terminalChat) answerApproval(ctx context.Context, name, id string, p *replyPrinter) {
	id = cmp.Or(id, p.waiting[0].ID)
	reply, err := t.command(ctx, name, id)
	if err != nil {
		reply.Message = err.Error()
	}
	// A conflict says that someone else has answered it.
	if err == nil || reply.Code == wire.CodeConflict {
		p.waiting = slices.DeleteFunc(p.waiting, func(request wire.Approval) bool { return request.ID == id })
	}
	p.note(reply.Message)
}
