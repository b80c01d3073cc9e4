package command

import (
	"context"
	"slices"
	"strings"

	"github.com/parley/parley/chat/internal/intake"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/wire"
)

// agentCommands are those that an outside agent offers, less any whose name the gateway has. They reach it as messages.
func (d *Dispatcher) agentCommands(entry config.Agent, onChannel bool) []outside.Command {
	return slices.DeleteFunc(slices.Clone(d.Conversations.Offers.Of(entry).Commands), func(c outside.Command) bool {
		_, taken := find(strings.ToLower(c.Name), "", onChannel)
		return taken
	})
}

// OfAgent lists an outside agent's commands for a client.
func (d *Dispatcher) OfAgent(entry config.Agent) (list []wire.CommandInfo) {
	for _, c := range d.agentCommands(entry, false) {
		list = append(list, wire.CommandInfo{Name: c.Name, Aliases: []string{}, Description: c.Description, Scope: "agent", Execution: "socket", Available: true})
	}
	return list
}

// findOfAgent makes a row for the command of the agent's that a client's line begins with.
func (d *Dispatcher) findOfAgent(agentID, line string) (command, bool) {
	entry, _ := d.Config.Agent(agentID) // An agent that is gone has no commands.
	for _, c := range d.agentCommands(entry, false) {
		if strings.Fields(line)[0] == "/"+c.Name {
			return command{name: c.Name, run: func(d *Dispatcher, ctx context.Context, inv *invocation) (string, error) {
				return d.passOn(ctx, inv, line)
			}}, true
		}
	}
	return command{}, false
}

func (d *Dispatcher) passOn(ctx context.Context, inv *invocation, line string) (string, error) {
	m := inv.message
	m.Record.Content, m.Record.SenderID = text.Storable(line), inv.sender.User.UserID
	if err := d.People.VoidLinkCodes(ctx, m.MaskLinkCodes()); err != nil {
		return "", err
	}
	if err := intake.CheckContent(m.Record, d.Config.Limits()); err != nil {
		return "", err
	}
	accepted, err := d.Committer.Queue(ctx, m)
	if err != nil {
		return "", err
	}
	inv.queued = &accepted
	inv.data = map[string]any{"messageId": accepted.MessageID, "turnId": accepted.TurnID}
	return "Sent to the agent.", nil
}

// helpOfAgent is empty for an agent that has no commands. What the agent wrote is shown as code, so that it stays text.
func (d *Dispatcher) helpOfAgent(inv *invocation) (help string) {
	for _, c := range d.agentCommands(inv.settings.Agent, inv.onChannel()) {
		usage := "/" + c.Name
		if c.Hint != "" {
			usage += " [" + c.Hint + "]"
		}
		help += "\n- " + text.InlineCode(usage)
		if c.Description != "" {
			help += ": " + text.InlineCode(c.Description)
		}
	}
	if help == "" {
		return ""
	}
	return "\n\nThe agent's own:\n" + help
}
