package approval

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/parley/parley/chat/internal/notice"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/chat/internal/text"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

// maxRevisable keeps a message with buttons, and its revision, within one message on any platform.
const maxRevisable = 700

// Messages ask a chat for an approval. The last one has the buttons.
func Messages(origin *store.Origin, correlationID string, a wire.Approval) (messages []wire.Egress) {
	subject := describeCall(a)
	if len(subject) > maxRevisable {
		messages = append(messages, notice.Reply(origin, correlationID, subject))
		subject = fmt.Sprintf("The agent wants to call `%s` on `%s` with the arguments above.", a.ToolName, a.Server)
	}
	ask := notice.Reply(origin, correlationID, fmt.Sprintf("%s\n\n%s may approve it until %s.", subject, approverOf(a), deadlineOf(a)))
	ask.Fallback = subject + "\n\n" + askByCommand(a)
	ask.Buttons = []wire.Button{wire.NewButton(wire.ActionApprove, "Approve", a.ID), wire.NewButton(wire.ActionDeny, "Deny", a.ID)}
	return append(messages, ask)
}

// Notices tell each admin who may approve a call of it, in their linked direct chats. They name the requester and the tool, and no more.
func (s *Service) Notices(ctx context.Context, turn store.Turn, requester string, call store.ToolCall) (notices []store.GuardedEgress, err error) {
	a := store.Approval{Approval: *call.Approval, Tool: call.Tool, AgentID: turn.AgentID, Origin: turn.Origin, Person: turn.Person, Sender: turn.Sender}
	if a.Approver != wire.ApproverAdmin {
		return nil, nil
	}
	links, err := s.Store.AdminLinks(ctx, turn.Tenant)
	for _, link := range links {
		if admin, reachable := s.linkedAdmin(turn.Tenant, link); reachable && s.mayDecide(admin, a, true) == nil {
			guard := store.Guard{Chat: link.Chat, LinkID: link.Person.LinkID}
			notices = append(notices, store.GuardedEgress{Guard: guard, Egress: adminNotice(turn, requester, a.Approval)})
		}
	}
	return notices, err
}

// linkedAdmin is an admin as they would be if they wrote in their link's chat. The outbox checks that the chat still admits them.
func (s *Service) linkedAdmin(tenant string, link store.AdminLink) (admin people.Sender, reachable bool) {
	channel, configured := config.ChannelNamed(s.Config.Channels(), link.Chat.Channel)
	grant, _ := channel.Policy.Admits(link.Chat.Source) // Someone who came in by a pairing has no entry.
	return people.Sender{
		Tenant: tenant, User: people.Linked(tenant, link.Person, grant.Principal), Person: string(link.Person.User.ID),
		Origin: &store.Origin{Route: link.Chat.Route(), SenderID: link.Person.SenderID, Role: grant.Principal.Role},
	}, configured && channel.Tenant == tenant
}

func adminNotice(turn store.Turn, requester string, a wire.Approval) wire.Egress {
	// The name is the requester's own choice, so their ID goes with it.
	who := text.InlineCode(requester)
	if turn.Origin != nil && turn.Origin.SenderID != "" {
		who += " (" + text.InlineCode(people.GuestPerson(turn.Channel(), turn.Origin.SenderID)) + ")"
	}
	subject := fmt.Sprintf("The agent wants to call `%s` on `%s` for %s.", a.ToolName, a.Server, who)
	e := notice.Reply(nil, turn.CorrelationID, fmt.Sprintf("%s\n\nYou may review it until %s.", subject, deadlineOf(a)))
	e.Fallback = fmt.Sprintf("%s\n\nSend `/approve %s` to see its arguments first, or `/deny %[2]s`, until %s.", subject, a.ID, deadlineOf(a))
	e.Buttons = []wire.Button{wire.NewButton(wire.ActionReview, "Review and approve", a.ID), wire.NewButton(wire.ActionDeny, "Deny", a.ID)}
	return e
}

// WaitNotice tells a sender that their message waits for the decision on an earlier one's call.
func WaitNotice(origin *store.Origin, correlationID string, a store.Approval) wire.Egress {
	return notice.Reply(origin, correlationID, fmt.Sprintf("I will answer this once a call to `%s` has been approved or denied. %s may approve it until %s.",
		a.ToolName, approverOf(a.Approval), deadlineOf(a.Approval)))
}

// ReviseClosed changes each message that asks for an approval which has closed, so that it shows the outcome. Any node may call it at any time.
func (s *Service) ReviseClosed(ctx context.Context) error {
	posts, err := s.Store.ClosedPosts(ctx)
	for _, post := range posts {
		revision := revisionOf(post)
		if err := s.Store.RevisePost(ctx, post, revision); err != nil {
			return err
		}
		notice.WakeOutboxes(s.Bus, []wire.Egress{revision})
	}
	return err
}

// revisionOf replaces a post's last paragraph. A chat that cannot show that is told of a denial or an expiry, unless it has been.
func revisionOf(post store.ClosedPost) wire.Egress {
	e := wire.Egress{CorrelationID: post.Egress.CorrelationID, Route: post.Egress.Route, Message: post.Egress.Message, Revises: post.Egress.Message.ID}
	e.Message.ID = store.NewID[string]()
	decider := text.InlineCode(cmp.Or(post.Decider, "someone"))
	var outcome, news string
	switch {
	case post.State == "" || post.Stopped:
		outcome = "It was stopped before anyone decided."
	case post.Void:
		outcome = "No longer open: the agent stopped waiting before anyone decided."
		news = fmt.Sprintf("The call to `%s` can no longer be approved: the agent has stopped waiting.", post.ToolName)
	case post.State == wire.CallDenied:
		outcome = "Denied by " + decider + "."
		news = fmt.Sprintf("The call to `%s` was denied by %s.", post.ToolName, decider)
	case post.State == wire.CallPending || post.State == wire.CallExpired:
		outcome = "Expired: nobody approved it in time."
		news = fmt.Sprintf("The call to `%s` has expired: nobody approved it in time.", post.ToolName)
	default:
		outcome = "Approved by " + decider + "."
	}
	e.Message.Content = e.Message.Content[:strings.LastIndex(e.Message.Content, "\n\n")+1] + "\n" + outcome
	if post.Whole && !post.Told {
		e.Fallback = news
	}
	return e
}
