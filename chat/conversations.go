package chat

import (
	"context"
	"math"
	"strings"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/bus"
	"github.com/parley/parley/config"
	"github.com/parley/parley/store"
	"github.com/parley/parley/wire"
)

const maxSearchLength = 500

// Conversation finds one of the user's own conversations, by its UUID or their name for it. Anyone else's is not found.
func (s *Service) Conversation(ctx context.Context, who auth.Principal, name string) (store.Conversation, error) {
	return s.own(ctx, who, config.ActionRead, name)
}

func (s *Service) own(ctx context.Context, who auth.Principal, action config.Action, name string) (store.Conversation, error) {
	// The scope comes first, so that a token that lacks it learns nothing of what exists.
	if err := auth.Decide(nil, who.Subject(), action, auth.Resource{}); err != nil {
		return store.Conversation{}, err
	}
	if name == "" {
		return store.Conversation{}, errNameRequired
	}
	p, err := s.userPlace(ctx, who, name)
	if err == nil && !p.stored {
		err = errNoConversation
	} else if err == nil {
		err = s.allow(speaker{user: &who}, action, resourceOf(p.conversation))
	}
	return p.conversation, err
}

var errNameRequired = wire.Errorf(wire.CodeInvalidRequest, "conversationId is required")

// Conversations lists the user's conversations, most recently used first, behind the one named after if it is set.
func (s *Service) Conversations(ctx context.Context, who auth.Principal, after string, limit int) ([]store.Conversation, error) {
	if err := who.Require(auth.ScopeRead); err != nil {
		return nil, err
	}
	if after == "" {
		return s.readableConversations(ctx, who, nil, limit)
	}
	last, err := s.Conversation(ctx, who, after)
	if err != nil {
		return nil, err
	}
	return s.readableConversations(ctx, who, &last, limit)
}

// Create makes an empty conversation. Name, title and agent are all optional.
func (s *Service) Create(ctx context.Context, who auth.Principal, name, title, agentID string) (store.Conversation, error) {
	by, err := s.clientSpeaker(ctx, who, name)
	if err != nil {
		return store.Conversation{}, err
	}
	c := &by.conversation
	if by.stored {
		return *c, wire.Errorf(wire.CodeConflict, "you have a conversation of that name already")
	}
	if c.Title = title; agentID != "" {
		c.AgentID = agentID
	}
	if err := checkTitle(title); err != nil {
		return *c, err
	}
	if _, err := s.settingsOf(by); err != nil {
		return *c, err
	}
	return s.applyRated(ctx, by, store.Change{Conversation: c})
}

func checkTitle(title string) error {
	if title == "" {
		return nil
	}
	return wire.CheckLabel("the title", title, maxTitleLength)
}

// Rename sets a conversation's title.
func (s *Service) Rename(ctx context.Context, who auth.Principal, name, title string) (store.Conversation, error) {
	c, err := s.own(ctx, who, config.ActionManage, name)
	if err != nil {
		return c, err
	}
	if err := checkTitle(title); err != nil {
		return c, err
	}
	return s.store.RenameConversation(ctx, c.ID, title)
}

// Delete removes a conversation for good, and ends its turn and its watches.
func (s *Service) Delete(ctx context.Context, who auth.Principal, name string) error {
	c, err := s.own(ctx, who, config.ActionManage, name)
	if err != nil {
		return err
	}
	told, err := s.store.DeleteConversation(ctx, c.ID, deletedEgress)
	if err != nil {
		return err
	}
	wakeOutboxes(s.bus, told)
	s.turns.cancel(c.ID, math.MaxInt64, store.ErrFenced)
	s.bus.Announce(c.ID, math.MaxInt64)
	// Another node may be running its turn.
	s.bus.Wake(bus.TopicTurns)
	return nil
}

// Abort stops the running turn and drops the queued ones. Each is stored as aborted. With none, it does nothing.
func (s *Service) Abort(ctx context.Context, who auth.Principal, name string) error {
	c, err := s.own(ctx, who, config.ActionChat, name)
	if err == nil {
		_, err = s.apply(ctx, store.Change{Conversation: &c, Stop: true})
	}
	return err
}

// Messages lists a conversation in turn order, behind the message after if it is set.
func (s *Service) Messages(ctx context.Context, who auth.Principal, name, after string, limit int) ([]store.Message, error) {
	c, err := s.Conversation(ctx, who, name)
	if err != nil {
		return nil, err
	}
	var afterID wire.MessageID
	if after != "" {
		if afterID, err = wire.ParseMessageID(after); err != nil {
			return nil, err
		}
	}
	return s.store.Messages(ctx, c.ID, afterID, limit)
}

// Search finds the user's messages that contain a text, newest first.
func (s *Service) Search(ctx context.Context, who auth.Principal, text string, limit, offset int) ([]store.SearchHit, error) {
	if err := who.Require(auth.ScopeRead); err != nil {
		return nil, err
	}
	text = strings.TrimSpace(text)
	if err := wire.CheckLabel("q", text, maxSearchLength); err != nil {
		return nil, err
	}
	return s.readableHits(ctx, who, text, limit, offset)
}

// ToolCalls lists the calls of the turn that one of the user's messages begins or answers, with their whole results.
func (s *Service) ToolCalls(ctx context.Context, who auth.Principal, name, messageID string) ([]store.ToolCall, error) {
	c, err := s.Conversation(ctx, who, name)
	if err != nil {
		return nil, err
	}
	id, err := wire.ParseMessageID(messageID)
	if err != nil {
		return nil, err
	}
	calls, err := s.store.ToolCalls(ctx, c.ID, id)
	for i := range calls {
		calls[i].Arguments = s.turns.Agents.Redact(calls[i].Arguments)
	}
	return calls, err
}

// Reply returns the stored outcome of a message that the caller has just sent.
func (s *Service) Reply(ctx context.Context, sent Accepted) (store.Message, error) {
	return s.store.Reply(ctx, sent.ConversationID, sent.Seq)
}
