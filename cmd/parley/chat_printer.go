package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/parley/parley/wire"
)

// replyPrinter follows the turn of one message, among all that the conversation streams.
type replyPrinter struct {
	// One of messageID and turnID is known from the start.
	messageID  wire.MessageID
	turnID     wire.TurnID
	toTerminal bool
	// stopAsked says that the user has sent /stop, so that a stopped reply is no failure.
	stopAsked bool

	ours, midLine bool
	failure       string
	// waiting holds the approvals that are open, oldest first.
	waiting []wire.Approval
	// begun holds the IDs of the calls that have begun, and not ended.
	begun []string
	files []wire.Attachment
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
	case event.name == wire.EventAgentFile:
		p.addFile(event.Attachment)
	case event.name == wire.EventToolStart:
		p.closeApprovalsOf(event.ToolCallID)
		p.begun = append(p.begun, event.ToolCallID)
		p.note("calling " + event.ToolName)
	case event.name == wire.EventToolEnd:
		p.endCall(event)
	case event.name == wire.EventApprovalRequest:
		p.ask(event.Approval)
	case event.name == wire.EventError:
		p.failure = fmt.Sprintf("%s (%s)", event.Error, event.Code)
	case event.name == wire.EventAgentEnd:
		return p.end(event)
	}
	return false, nil
}

// ask shows a request. An outside agent begins a call before it asks, and may have several requests open.
func (p *replyPrinter) ask(request wire.Approval) {
	p.waiting = append(p.waiting, request)
	if slices.Contains(p.begun, request.ToolCallID) {
		p.note("that has to wait: " + describeApproval(request))
	} else {
		p.note(describeApproval(request))
	}
}

func (p *replyPrinter) endCall(event chatEvent) {
	p.closeApprovalsOf(event.ToolCallID)
	p.begun = slices.DeleteFunc(p.begun, func(id string) bool { return id == event.ToolCallID })
	if event.IsError {
		p.note(event.ToolName + " did not succeed")
	}
}

func (p *replyPrinter) closeApprovalsOf(callID string) {
	p.waiting = slices.DeleteFunc(p.waiting, func(request wire.Approval) bool { return request.ToolCallID == callID })
}

// addFile shows a file once, although an answer that starts again repeats it.
func (p *replyPrinter) addFile(file wire.Attachment) {
	if slices.ContainsFunc(p.files, func(other wire.Attachment) bool { return other.ID == file.ID }) {
		return
	}
	p.files = append(p.files, file)
	p.note("file: " + describeFile(file))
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
		if p.stopAsked {
			p.note("stopped")
			return true, nil
		}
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
	printNote(text)
}

func printNote(text string) { fmt.Fprintf(os.Stderr, "[%s]\n", printable(text)) }

func (p *replyPrinter) endLine() {
	if p.midLine {
		fmt.Println()
	}
	p.midLine = false
}
