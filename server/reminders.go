package server

import (
	"github.com/labstack/echo/v4"

	"github.com/parley/parley/chat"
	"github.com/parley/parley/server/rest"
)

func reminderView(r chat.Reminder) rest.Reminder {
	view := rest.Reminder{
		ID: r.ID, Text: r.Text, NextAt: r.NextAt, Cron: r.Cron, TimeZone: r.TimeZone, Prompt: r.Prompt, Channel: r.Turn().Channel(), CreatedAt: r.CreatedAt,
	}
	if r.Origin != nil {
		view.ChatName = r.Origin.ChatName
	}
	if r.Readable {
		view.ConversationID = string(r.ConversationID)
	}
	return view
}

// ListReminders lists the caller's reminders that are still to come.
// It serves GET /api/me/reminders.
func (s *Server) ListReminders(c echo.Context, params rest.ListRemindersParams) error {
	return writePage(c, params.Limit, reminderView, func(limit int) ([]chat.Reminder, error) {
		return s.deps.Chat.Reminders(c.Request().Context(), caller(c), params.After, limit)
	})
}

// DeleteReminder cancels a reminder.
// It serves DELETE /api/me/reminders/{id}.
func (s *Server) DeleteReminder(c echo.Context, id string) error {
	return noContent(c, s.deps.Chat.CancelReminder(c.Request().Context(), caller(c), id))
}
