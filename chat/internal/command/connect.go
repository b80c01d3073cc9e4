package command

import (
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/chat/internal/connection"
	"github.com/parley/parley/chat/internal/conversation"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/wire"
)

func (d *Dispatcher) requirePrivate(ctx context.Context, inv *invocation) error {
	var user wire.UserID
	if inv.sender.User != nil {
		user = inv.sender.User.UserID
	}
	private, err := conversation.IsPrivate(ctx, d.Store, inv.conversation.Record, user, inv.sender.Origin)
	if err == nil && !private {
		return wire.Errorf(wire.CodeForbidden, "others can read this conversation: send /%s in a direct chat that only you can read, or use the console", inv.command.name)
	}
	return err
}

func (d *Dispatcher) connect(ctx context.Context, inv *invocation) (string, error) {
	if inv.args == "" {
		return d.listConnections(ctx, inv)
	}
	server := text.TrimID(inv.args)
	link, change, err := d.Connections.PlanLink(inv.sender, server)
	if err != nil {
		return "", err
	}
	inv.change.Tools = change
	account := "your own account"
	if link.Shared {
		account = "the account that everyone will share"
	}
	return fmt.Sprintf("Open this link to connect %s at %s. It is for %s alone, and works once, for ten minutes.\n\n%s",
		account, text.InlineCode(server), text.InlineCode(link.For), link.URL), nil
}

var stateWords = map[connection.State]string{
	connection.Disconnected: "not connected",
	connection.Connected:    "connected",
	connection.Limited:      "connected, but it asks for more permissions",
	connection.Expired:      "expired",
}

func (d *Dispatcher) listConnections(ctx context.Context, inv *invocation) (string, error) {
	connections, err := d.Connections.List(ctx, inv.sender)
	if err != nil || len(connections) == 0 {
		return "No tool server here takes an account of yours.", err
	}
	var lines []string
	for _, c := range connections {
		line := fmt.Sprintf("- %s: %s", text.InlineCode(c.Server), stateWords[c.State])
		if c.Shared {
			line += " (shared by everyone)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n") + "\n\nSend `/connect` or `/disconnect` with one of these names.", nil
}

func (d *Dispatcher) disconnect(ctx context.Context, inv *invocation) (string, error) {
	if inv.args == "" {
		return "", wire.Errorf(wire.CodeInvalidRequest, "name the tool server: /connect lists them")
	}
	server := text.TrimID(inv.args)
	planned, err := d.Connections.PlanDisconnect(ctx, inv.sender, server)
	if err != nil {
		return "", err
	}
	inv.change.Tools = planned.Change
	inv.change.Audit = planned.Audit
	inv.afterCommit = planned.AfterCommit
	return fmt.Sprintf("Disconnected from %s.", text.InlineCode(server)), nil
}
