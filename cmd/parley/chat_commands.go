package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/parley/parley/server/rest"
	"github.com/parley/parley/wire"
)

const saveHelp = "- `/save [folder]`: Save the files of the latest reply that has any"

// execute carries out a command. All but /save are the gateway's.
func (t *terminalChat) execute(ctx context.Context, line string) error {
	name, args, _ := wire.ParseCommand(line)
	switch name {
	case "save":
		return t.save(args)
	case "retry":
		return t.followCommand(ctx, name, args)
	}
	reply, err := t.command(ctx, name, args)
	if err != nil {
		return err
	}
	fmt.Println(printable(reply.Message))
	if name == "help" || name == "h" {
		fmt.Println(saveHelp)
	}
	return nil
}

// take carries out a line between replies. An outside agent's own command is a message to it.
func (t *terminalChat) take(ctx context.Context, line string) error {
	name, args, isCommand := wire.ParseCommand(line)
	if !isCommand {
		return t.say(ctx, line)
	}
	agents := t.offeredBy(line)
	switch {
	case name == "save" || agents == nil:
		return t.execute(ctx, line)
	case t.agent == "":
		// The gateway knows which agent the conversation has. The name keeps its capitals.
		return t.followCommand(ctx, strings.Fields(line)[0], args)
	case slices.Contains(agents, t.agent):
		return t.say(ctx, strings.TrimSpace(line))
	}
	return fmt.Errorf("the agent %s has no command /%s: try /help", t.agent, name)
}

// offeredBy returns the outside agents that offer the line's command. It finds none if their list cannot be read.
func (t *terminalChat) offeredBy(line string) (agents []string) {
	var models []rest.Model
	if callGateway(t.cmd, http.MethodGet, "/api/providers/models", &models) != nil {
		return nil
	}
	word := strings.Fields(line)[0]
	for _, model := range models {
		if slices.ContainsFunc(model.Commands, func(c wire.CommandInfo) bool { return "/"+c.Name == word }) {
			agents = append(agents, model.AgentID)
		}
	}
	return agents
}

func (t *terminalChat) command(ctx context.Context, name, args string) (wire.Reply, error) {
	return t.request(ctx, wire.EventCommandExecute, wire.CommandRequest{ConversationID: t.conversation, Command: name, Args: args})
}

// followCommand is for a command that begins a turn.
func (t *terminalChat) followCommand(ctx context.Context, name, args string) error {
	return t.follow(ctx, func() (*replyPrinter, error) {
		reply, err := t.command(ctx, name, args)
		turnID, _ := reply.Data["turnId"].(string)
		return &replyPrinter{turnID: wire.TurnID(turnID)}, err
	})
}

// linesDuring is where lines come from during a reply. It is nil while none may be read.
func (t *terminalChat) linesDuring(p *replyPrinter) <-chan string {
	switch {
	case t.input.ended:
		return nil
	case t.oneReply && (!t.interactive || len(p.waiting) == 0):
		// With TEXT, a pipe is someone else's, and what is typed is for the shell unless a call waits.
		return nil
	case !t.interactive && len(t.input.held) > 0:
		// A script's later lines are about its later messages.
		return nil
	}
	return t.input.lines()
}

// interject takes a line that comes during a reply. In a terminal a command acts at once, unless a message was typed ahead of it.
func (t *terminalChat) interject(ctx context.Context, line string, p *replyPrinter) {
	name, args, isCommand := wire.ParseCommand(line)
	switch {
	case strings.TrimSpace(line) == "":
	case !t.interactive:
		t.input.held = append(t.input.held, line)
	case t.control(ctx, line, p):
	case name == "retry" && args == "" && !t.oneReply:
		// The gateway replaces only a turn that has ended.
		t.stop(ctx, p)
		t.input.held = slices.Insert(t.input.held, 0, line)
	case isCommand && name != "retry" && len(t.input.held) == 0 && t.offeredBy(line) == nil:
		p.endLine()
		if len(p.files) > 0 {
			t.latestFiles = p.files
		}
		if err := t.execute(ctx, line); err != nil {
			p.note(err.Error())
		}
	case len(p.waiting) > 0:
		p.note("a call is waiting: type /approve, /deny or /stop")
	default:
		t.input.held = append(t.input.held, line)
	}
}

// actOnHeldLine carries out a script's next line if that is about the reply. An /approve is read before its call waits.
func (t *terminalChat) actOnHeldLine(ctx context.Context, p *replyPrinter) {
	if !t.interactive && len(t.input.held) > 0 && t.control(ctx, t.input.held[0], p) {
		t.input.held = t.input.held[1:]
	}
}

// control carries out a line that stops the reply or answers its waiting call, and reports whether the line was one.
func (t *terminalChat) control(ctx context.Context, line string, p *replyPrinter) bool {
	switch name, args, _ := wire.ParseCommand(line); {
	case name == "stop" && args == "":
		t.stop(ctx, p)
	case (name == "approve" || name == "deny") && len(p.waiting) > 0:
		t.answerApproval(ctx, name, args, p)
	default:
		return false
	}
	return true
}

func (t *terminalChat) stop(ctx context.Context, p *replyPrinter) {
	if _, err := t.command(ctx, "stop", ""); err != nil {
		p.note(err.Error())
		return
	}
	p.stopAsked = true
	t.dropTypedAhead(p)
}

// dropTypedAhead treats the lines that wait in a terminal as the gateway treats queued messages at a stop.
func (t *terminalChat) dropTypedAhead(p *replyPrinter) {
	if !t.interactive {
		return
	}
	for _, line := range t.input.held {
		p.note("not sent: " + line)
	}
	t.input.held = nil
}
