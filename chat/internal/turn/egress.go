package turn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/parley/parley/chat/internal/notice"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/chat/internal/watch"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// worthRetrying are the failures that may not happen again.
var worthRetrying = []wire.Code{
	wire.CodeProviderRateLimited, wire.CodeProviderError, wire.CodeProviderTimeout, wire.CodeProviderUnreachable,
	wire.CodeAgentError, wire.CodeStorage, wire.CodeInternal,
}

// outcomeMessages are all that a turn's end sends to chats, in order. The reason is empty unless the turn made way for another.
func outcomeMessages(turn store.Turn, reply store.Message, reason store.StopReason) []wire.Egress {
	outcome := outcomeEgress(turn, reply)
	switch {
	case reason == store.StopEdited:
		onlyInPreview(&outcome, "That message was edited, so I am answering the new text.")
	case reason == store.StopSteered && outcome.Message.SenderKind == wire.SenderSystem:
		onlyInPreview(&outcome, "I am going on with your next message.")
	case reason == "":
		offerRetry(&outcome, turn, reply.Sent)
	}
	return slices.Concat(noticeEgress(turn, reply), []wire.Egress{outcome}, cutEgress(turn, reply), fileEgress(turn, reply))
}

func onlyInPreview(e *wire.Egress, content string) {
	e.Message.Content = content
	e.Message.SenderKind = wire.SenderSystem
	e.OnlyEdit = true
}

// offerRetry is for a turn that someone in a chat asked for, and that was stopped or failed by chance.
func offerRetry(e *wire.Egress, turn store.Turn, mayRepeat bool) {
	failedByChance := e.Failure != nil && slices.Contains(worthRetrying, e.Failure.Code)
	if turn.Origin == nil || turn.Origin.Source == nil || (!failedByChance && e.Status != wire.StatusAborted) {
		return
	}
	label, hint := "Retry", " Send `/retry` to try again."
	if mayRepeat {
		label, hint = "Retry (may repeat an action)", " Send `/retry` to try again, which may repeat an action."
	}
	e.Buttons = []wire.Button{wire.NewButton(wire.ActionRetry, label, string(turn.ID))}
	if failedByChance {
		e.Fallback = e.Message.Content + hint
	}
}

// fileEgress has a message for each of a reply's files, so that the outbox keeps count of each.
func fileEgress(turn store.Turn, reply store.Message) (messages []wire.Egress) {
	for _, file := range reply.Attachments {
		e := notice.Reply(turn.Origin, turn.CorrelationID, "")
		e.Message.SenderKind = wire.SenderAgent
		e.Message.ContentKind = wire.ContentFile
		e.Message.Attachments = []wire.Attachment{file}
		e.Fallback = fmt.Sprintf("This reply has the file %s (%s), which I cannot send in this chat.", text.InlineCode(file.Name), humanize.IBytes(uint64(file.SizeBytes)))
		messages = append(messages, e)
	}
	return messages
}

// noticeEgress tells a chat, in one message, of the files that the agent did not get whole, and whatever else the reply notes.
func noticeEgress(turn store.Turn, reply store.Message) []wire.Egress {
	var lines []string
	for _, n := range reply.Notices() {
		switch {
		case n.Note == outside.NoAnswer:
			// The outcome says so.
		case n.Name == "":
			lines = append(lines, n.Note)
		default:
			lines = append(lines, text.InlineCode(n.Name)+": "+n.Note)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return []wire.Egress{notice.Reply(turn.Origin, turn.CorrelationID, strings.Join(lines, "\n\n"))}
}

// cutEgress tells a chat that the reply before it is not whole.
func cutEgress(turn store.Turn, reply store.Message) []wire.Egress {
	var content string
	switch {
	case reply.Status != wire.StatusCompleted || strings.TrimSpace(reply.Content) == "":
		return nil
	case reply.Truncated:
		content = "That answer was cut off at the model's limit."
	case reply.Filtered:
		content = "The model or its provider refused to say more."
	default:
		return nil
	}
	return []wire.Egress{notice.Reply(turn.Origin, turn.CorrelationID, content)}
}

// outcomeEgress tells a chat how a turn ended. A chat has no other way to show a failure, so it is put in words.
func outcomeEgress(turn store.Turn, reply store.Message) wire.Egress {
	content, author := reply.Content, wire.SenderSystem
	blank := strings.TrimSpace(content) == ""
	switch {
	case reply.Failure != nil:
		content = "I could not answer: " + reply.Failure.Message + "."
	case blank && reply.Status == wire.StatusAborted:
		content = "Stopped before answering."
	case blank && reply.Filtered:
		content = "The model or its provider refused to answer this."
	case blank && len(reply.Attachments) > 0:
		content = "The answer has no text, only what is attached below."
	case blank && reply.OutsideAgent != "":
		content = outside.NoAnswer
	case blank:
		content = "The model's answer was empty."
	default:
		author = wire.SenderAgent
	}
	e := notice.Reply(turn.Origin, turn.CorrelationID, content)
	e.Message.ID = string(reply.ID)
	e.Message.SenderKind = author
	e.TurnID = turn.ID
	e.Cursor = watch.CursorAfterTurn(turn.Seq)
	e.Attempt, e.Status, e.Failure, e.Usage = reply.Attempt, reply.Status, reply.Failure, reply.Usage
	return e
}

// deletedEgress is the outcome of a turn that is deleted with its conversation.
func deletedEgress(turn store.Turn) wire.Egress {
	return outcomeEgress(turn, store.Message{ID: store.NewID[wire.MessageID](), Status: wire.StatusFailed, MessageDetail: store.MessageDetail{
		Attempt: max(turn.Attempt, 1), Failure: wire.Errorf(wire.CodeNotFound, "the conversation was deleted"),
	}})
}
