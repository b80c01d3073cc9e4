package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/chat"
	"github.com/parley/parley/server/rest"
	"github.com/parley/parley/store"
)

// ListConversations lists the caller's conversations.
// It serves GET /api/conversations.
func (s *Server) ListConversations(c echo.Context, params rest.ListConversationsParams) error {
	limit, err := pageSize(params.Limit)
	if err != nil {
		return err
	}
	page, err := s.deps.Chat.Conversations(c.Request().Context(), caller(c), params.After, limit)
	if err != nil {
		return err
	}
	return writeList(c, page, s.conversationView)
}

// CreateConversation makes an empty conversation.
// It serves POST /api/conversations.
func (s *Server) CreateConversation(c echo.Context) error {
	var form rest.CreateConversationJSONBody
	if err := s.readJSON(c, &form); err != nil {
		return err
	}
	want := chat.ConversationChange{Title: &form.Title, AgentID: &form.AgentID, Model: &form.Model}
	created, err := s.deps.Chat.CreateWith(c.Request().Context(), caller(c), form.Name, want)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, s.conversationView(created))
}

// GetConversation describes one conversation.
// It serves GET /api/conversations/{id}.
func (s *Server) GetConversation(c echo.Context, id string) error {
	found, err := s.deps.Chat.Conversation(c.Request().Context(), caller(c), id)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, s.conversationView(found))
}

// UpdateConversation changes the title, the agent or the model.
// It serves PATCH /api/conversations/{id}.
func (s *Server) UpdateConversation(c echo.Context, id string) error {
	var form rest.UpdateConversationJSONBody
	if err := s.readJSON(c, &form); err != nil {
		return err
	}
	want := chat.ConversationChange{Title: form.Title, AgentID: form.AgentID, Model: form.Model}
	updated, err := s.deps.Chat.Update(c.Request().Context(), caller(c), id, want)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, s.conversationView(updated))
}

// DeleteConversation removes a conversation for good.
// It serves DELETE /api/conversations/{id}.
func (s *Server) DeleteConversation(c echo.Context, id string) error {
	return noContent(c, s.deps.Chat.Delete(c.Request().Context(), caller(c), id))
}

// AbortConversation stops a conversation's unfinished turns.
// It serves POST /api/conversations/{id}/abort.
func (s *Server) AbortConversation(c echo.Context, id string) error {
	return noContent(c, s.deps.Chat.Abort(c.Request().Context(), caller(c), id))
}

func noContent(c echo.Context, err error) error {
	if err != nil {
		return err
	}
	return c.NoContent(http.StatusNoContent)
}

// ListMessages lists a conversation's history.
// It serves GET /api/conversations/{id}/messages.
func (s *Server) ListMessages(c echo.Context, id string, params rest.ListMessagesParams) error {
	limit, err := pageSize(params.Limit)
	if err != nil {
		return err
	}
	list := s.deps.Chat.MessageBatches
	if params.IncludeReplaced {
		list = s.deps.Chat.AllMessageBatches
	}
	page, err := list(c.Request().Context(), caller(c), id, params.After, limit)
	if err != nil {
		return err
	}
	return writeBatches(s, c, page, messageView)
}

// ListModels lists each agent's models.
// It serves GET /api/providers/models.
func (s *Server) ListModels(c echo.Context) error {
	agents, err := s.deps.Chat.Agents(caller(c))
	if err != nil {
		return err
	}
	models := []rest.Model{}
	for _, agent := range agents {
		for _, m := range agent.Models {
			model := rest.Model{
				ID: m.String(), AgentID: agent.ID, Provider: m.Provider, ModelID: m.ID, Default: m == agent.Model, ContextWindow: agent.ContextTokens,
				Kind: string(agent.Kind()),
			}
			if model.Default {
				model.Commands = s.deps.Chat.AgentCommands(agent)
			}
			models = append(models, model)
		}
	}
	return c.JSON(http.StatusOK, models)
}

func (s *Server) conversationView(c store.Conversation) rest.Conversation {
	return rest.Conversation{
		ID: string(c.ID), Name: c.Name, Title: c.Title, AgentID: c.AgentID, Channel: c.Channel, CreatedAt: c.CreatedAt, UpdatedAt: c.UpdatedAt,
		Model: s.deps.Chat.ModelOf(c), StartsOver: c.StartsOver(),
	}
}

func messageView(m store.Message) rest.Message {
	return rest.Message{
		ID: string(m.ID), ConversationID: string(m.ConversationID), TurnID: string(m.TurnID), Role: roleOf(m),
		Content: m.Content, Status: m.Status, CreatedAt: m.CreatedAt,
		SenderID: string(m.SenderID), Channel: m.Channel, Attachments: m.Attachments, Usage: m.Usage, Error: m.Failure,
		Truncated: m.Truncated, Filtered: m.Filtered, ToolCalls: m.ToolCalls(), Notices: m.Notices(),
		SenderName: m.SenderName, ChatName: m.ChatName, Quotes: m.Quotes, Replaces: string(m.Replaces), Replaced: m.Replaced,
		StartsOver: m.StartsOver, Thinking: m.Thinking(), FallbackFor: m.FallbackFor, OutsideAgent: m.OutsideAgent, Reminder: reminderOf(m),
	}
}

func reminderOf(m store.Message) rest.MessageReminder {
	switch mark, sent := m.SentByReminder(); {
	case !sent:
		return ""
	case mark.Prompt:
		return rest.MessageReminderPrompt
	default:
		return rest.MessageReminderText
	}
}

func roleOf(m store.Message) rest.MessageRole {
	if m.IsReply() {
		return rest.MessageRoleAssistant
	}
	return rest.MessageRoleUser
}
