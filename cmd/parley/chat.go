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
		Long: "Stream one reply to TEXT. Without TEXT each line of stdin is a message, or a command such as /help. TEXT is never a command.\n\n" +
			"  /stop, or Ctrl-C   stops the reply\n" +
			"  /retry             answers your last message again\n" +
			"  /save [FOLDER]     saves the files of the latest reply that has any, and overwrites nothing\n" +
			"  /approve, /deny    answers a tool call that waits\n\n" +
			"In a terminal, commands also work while a reply streams. Piped lines are taken in order, each after the reply before it,\n" +
			"except that /stop, /approve and /deny act on that reply.",
	})
	cmd.Flags().StringVar(&t.conversation, "conversation", "", "carry on the conversation of this `name` (default: a new one)")
	cmd.Flags().StringVar(&t.agent, "agent", "", "the agent's `ID` (default: the first)")
	cmd.Flags().StringVar(&t.saveDir, "save-dir", "", "save the files of every reply in this `folder`")
	_ = cmd.MarkFlagDirname("save-dir") // The flag exists.
	paths := cmd.Flags().StringArray("file", nil, "send the file at this `path` with the first message; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		t.cmd = cmd
		t.oneReply = len(args) > 0
		if t.attachments, err = uploadFiles(cmd, *paths); err != nil {
			return err
		}
		if err := t.connect(cmd); err != nil {
			return err
		}
		defer t.client.Close()
		t.interactive = term.IsTerminal(int(os.Stdin.Fd()))
		t.input = readInput()
		if t.oneReply {
			return t.say(cmd.Context(), strings.Join(args, " "))
		}
		return t.converse(cmd.Context())
	}
	return cmd
}

// terminalChat prints one conversation: replies on stdout, all else on stderr.
type terminalChat struct {
	cmd                          *cobra.Command
	conversation, agent, saveDir string
	client                       *sioclient.Client
	events                       chan chatEvent
	// backlog has the events that came during a request. They are older than those in events.
	backlog []chatEvent
	input   *lineInput
	// oneReply says that the message was given as TEXT.
	interactive, oneReply bool
	// attachments go with the next message.
	attachments []wire.Attachment
	// latestFiles are those of the latest reply that had any.
	latestFiles []wire.Attachment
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
	Attachment          wire.Attachment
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
			t.prompt()
		}
		line, more := t.input.next()
		if !more {
			return t.input.err
		}
		if strings.TrimSpace(line) == "" {
			continue
		}
		if err := t.take(ctx, line); err != nil {
			if !t.interactive || t.client.Err() != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, printable(err.Error()))
		}
	}
}

// prompt repeats a line that was typed ahead, to show what the next reply answers.
func (t *terminalChat) prompt() {
	fmt.Fprint(os.Stderr, "> ")
	if len(t.input.held) > 0 {
		fmt.Fprintln(os.Stderr, printable(t.input.held[0]))
	}
}

// request keeps taking events while it waits, since its answer comes behind them.
func (t *terminalChat) request(ctx context.Context, event string, payload any) (reply wire.Reply, err error) {
	var args []json.RawMessage
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		args, err = t.client.Request(ctx, event, payload)
	}()
	for waiting := true; waiting; {
		select {
		case early := <-t.events:
			t.backlog = append(t.backlog, early)
		case <-answered:
			waiting = false
		}
	}
	if err != nil {
		return reply, t.lost()
	}
	if len(args) == 0 || json.Unmarshal(args[0], &reply) != nil {
		return reply, errors.New("that server does not answer as a Parley gateway does")
	}
	return reply, reply.Err()
}

func (t *terminalChat) say(ctx context.Context, text string) error {
	return t.follow(ctx, func() (*replyPrinter, error) {
		sent, err := t.request(ctx, wire.EventMessage, wire.MessageRequest{ConversationID: t.conversation, AgentID: t.agent, Content: text, Attachments: t.attachments})
		if err != nil {
			return nil, err
		}
		t.attachments = nil
		return &replyPrinter{messageID: sent.MessageID}, nil
	})
}

// follow prints the reply of the turn that begin starts, and then saves its files or tells how to.
func (t *terminalChat) follow(ctx context.Context, begin func() (*replyPrinter, error)) error {
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)
	printer, err := begin()
	if err != nil {
		return err
	}
	printer.toTerminal = term.IsTerminal(int(os.Stdout.Fd()))
	err = t.stream(ctx, printer, interrupts)
	if len(printer.files) == 0 {
		return err
	}
	t.latestFiles = printer.files
	return errors.Join(err, t.offerFiles())
}

func (t *terminalChat) stream(ctx context.Context, p *replyPrinter, interrupts chan os.Signal) error {
	for {
		t.actOnHeldLine(ctx, p)
		if len(t.backlog) > 0 {
			event := t.backlog[0]
			t.backlog = t.backlog[1:]
			if done, err := p.show(event); done {
				return err
			}
			continue
		}
		select {
		case line, more := <-t.linesDuring(p):
			t.input.ended = !more
			if more {
				t.interject(ctx, line, p)
			}
		case <-interrupts:
			// A second one ends the program.
			signal.Stop(interrupts)
			_ = t.client.Emit(wire.EventAbort, wire.ConversationRequest{ConversationID: t.conversation}) // Done tells of a failure.
			t.dropTypedAhead(p)
		case event := <-t.events:
			if done, err := p.show(event); done {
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
		t.backlog = append(t.backlog, <-t.events)
	}
	for _, event := range t.backlog {
		if event.name == wire.EventError && event.ConversationID == "" {
			return errors.New(event.Error)
		}
	}
	return fmt.Errorf("lost the connection to the gateway (%w); a stored message still gets its reply, in conversation %s", t.client.Err(), t.conversation)
}
