package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/parley/parley/internal/sioclient"
	"github.com/parley/parley/wire"
)

func chatCommand() *cobra.Command {
	var t terminalChat
	cmd := reachesGateway(&cobra.Command{
		Use:   "chat [TEXT]",
		Short: "Stream one reply, or chat line by line",
		Long: "Stream one reply to TEXT. Without TEXT each line of stdin is a message, or a command such as /help. Ctrl-C stops a reply. " +
			"/approve or /deny answers a tool call that waits.",
	})
	cmd.Flags().StringVar(&t.conversation, "conversation", "", "carry on the conversation of this `name` (default: a new one)")
	cmd.Flags().StringVar(&t.agent, "agent", "", "the agent's `ID` (default: the first)")
	paths := cmd.Flags().StringArray("file", nil, "send the file at this `path` with the first message; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if t.attachments, err = uploadFiles(cmd, *paths); err != nil {
			return err
		}
		if err := t.connect(cmd); err != nil {
			return err
		}
		defer t.client.Close()
		t.interactive = term.IsTerminal(int(os.Stdin.Fd()))
		// With TEXT, a pipe on stdin is someone else's.
		if t.interactive || len(args) == 0 {
			t.input = readInput()
		}
		if len(args) > 0 {
			return t.say(cmd.Context(), strings.Join(args, " "))
		}
		return t.converse(cmd.Context())
	}
	return cmd
}

// terminalChat prints one conversation: replies on stdout, all else on stderr.
type terminalChat struct {
	conversation, agent string
	client              *sioclient.Client
	events              chan chatEvent
	input               *lineInput
	interactive         bool
	// attachments go with the next message.
	attachments []wire.Attachment
}

// chatEvent has the fields of all the events that are shown.
type chatEvent struct {
	name string
	wire.ErrorEvent
	MessageID wire.MessageID
	Text      string
	wire.Approval
	IsError bool
	Status  wire.TurnStatus
	Reason  wire.WaitReason
	wire.FileNotice
	Truncated, Filtered bool
}

func (t *terminalChat) connect(cmd *cobra.Command) error {
	gateway, err := findGateway(cmd)
	if err != nil {
		return err
	}
	if t.conversation == "" {
		t.conversation = uuid.NewString()
	}
	t.events = make(chan chatEvent, 1024)
	t.client, err = sioclient.Dial(cmd.Context(), gateway.url, sioclient.Options{
		Namespace: wire.Namespace, Auth: map[string]string{"token": gateway.token}, NetDial: gateway.dial,
		OnEvent: func(name string, args []json.RawMessage, _ func(...any)) {
			event := chatEvent{name: name}
			if len(args) > 0 && json.Unmarshal(args[0], &event) == nil {
				t.events <- event
			}
		},
	})
	return err
}

func (t *terminalChat) converse(ctx context.Context) error {
	for {
		if t.interactive {
			fmt.Fprint(os.Stderr, "> ")
		}
		line, more := t.input.next()
		if !more {
			return t.input.err
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		act := t.say
		if _, _, isCommand := wire.ParseCommand(line); isCommand {
			act = t.execute
		}
		if err := act(ctx, line); err != nil {
			if !t.interactive || t.client.Err() != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, printable(err.Error()))
		}
	}
}

func (t *terminalChat) request(ctx context.Context, event string, payload any) (reply wire.Reply, err error) {
	args, err := t.client.Request(ctx, event, payload)
	if err != nil {
		return reply, t.lost()
	}
	if len(args) == 0 || json.Unmarshal(args[0], &reply) != nil {
		return reply, errors.New("that server does not answer as a Parley gateway does")
	}
	return reply, reply.Err()
}

func (t *terminalChat) execute(ctx context.Context, line string) error {
	name, args, _ := wire.ParseCommand(line)
	reply, err := t.request(ctx, wire.EventCommandExecute, wire.CommandRequest{ConversationID: t.conversation, Command: name, Args: args})
	if err == nil {
		fmt.Println(printable(reply.Message))
	}
	return err
}

func (t *terminalChat) say(ctx context.Context, text string) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	sent, err := t.request(ctx, wire.EventMessage, wire.MessageRequest{ConversationID: t.conversation, AgentID: t.agent, Content: text, Attachments: t.attachments})
	if err != nil {
		return err
	}
	t.attachments = nil
	printer := replyPrinter{messageID: sent.MessageID, toTerminal: term.IsTerminal(int(os.Stdout.Fd()))}
	for {
		var answers <-chan string
		if len(printer.waiting) > 0 {
			answers = t.input.upcoming()
		}
		select {
		case line, more := <-answers:
			t.input.ended = !more
			if more {
				t.answerApproval(ctx, line, &printer)
			}
		case <-interrupts:
			// A second one ends the program.
			signal.Stop(interrupts)
			_ = t.client.Emit(wire.EventAbort, wire.ConversationRequest{ConversationID: t.conversation}) // Done tells of a failure.
		case event := <-t.events:
			if done, err := printer.show(event); done {
				return err
			}
		case <-t.client.Done():
			if len(t.events) == 0 {
				return t.lost()
			}
		}
	}
}

// lost words the end of the connection, with the gateway's reason if it gave one.
func (t *terminalChat) lost() error {
	for len(t.events) > 0 {
		if event := <-t.events; event.name == wire.EventError && event.ConversationID == "" {
			return errors.New(event.Error)
		}
	}
	return fmt.Errorf("lost the connection to the gateway (%w); a stored message still gets its reply, in conversation %s", t.client.Err(), t.conversation)
}

// replyPrinter follows the turn of one message, among all that the conversation streams.
type replyPrinter struct {
	messageID  wire.MessageID
	toTerminal bool

	turnID        wire.TurnID
	ours, midLine bool
	failure       string
	// waiting holds the IDs of the approvals that are open, oldest first.
	waiting []string
}

func (p *replyPrinter) show(event chatEvent) (done bool, err error) {
	switch {
	case event.name == wire.EventMessageAck && event.MessageID == p.messageID:
		p.turnID = event.TurnID
	case event.name == wire.EventAgentStart:
		p.ours = event.TurnID == p.turnID
	case !p.ours:
	case event.name == wire.EventAgentText:
		if p.toTerminal {
			event.Text = printable(event.Text)
		}
		fmt.Print(event.Text)
		p.midLine = !strings.HasSuffix(event.Text, "\n")
	case event.name == wire.EventAgentWaiting:
		p.note(event.Reason.Describe())
	case event.name == wire.EventAgentNotice:
		p.note(event.Describe())
	case event.name == wire.EventToolStart:
		p.waiting = nil
		p.note("calling " + event.ToolName)
	case event.name == wire.EventToolEnd && event.IsError:
		p.note(event.ToolName + " did not succeed")
	case event.name == wire.EventApprovalRequest:
		p.waiting = append(p.waiting, event.ID)
		p.note(describeApproval(event.Approval))
	case event.name == wire.EventError:
		p.failure = fmt.Sprintf("%s (%s)", event.Error, event.Code)
	case event.name == wire.EventAgentEnd:
		return p.end(event)
	}
	return false, nil
}

func (p *replyPrinter) end(event chatEvent) (done bool, err error) {
	p.endLine()
	switch event.Status {
	case wire.StatusRetrying:
		p.note("that answer broke off; starting again")
		return false, nil
	case wire.StatusFailed:
		return true, errors.New(p.failure)
	case wire.StatusAborted:
		return true, errors.New("the reply was stopped")
	case wire.StatusCompleted:
	}
	if event.Truncated {
		p.note("the answer was cut off at the model's limit")
	}
	if event.Filtered {
		return true, errors.New("the model or its provider refused to answer")
	}
	return true, nil
}

func (p *replyPrinter) note(text string) {
	p.endLine()
	fmt.Fprintf(os.Stderr, "[%s]\n", printable(text))
}

func (p *replyPrinter) endLine() {
	if p.midLine {
		fmt.Println()
	}
	p.midLine = false
}
