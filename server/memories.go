package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/server/rest"
	"github.com/parley/parley/store"
)

func memoryView(m store.Memory) rest.Memory {
	return rest.Memory{ID: m.ID, Text: m.Text, CreatedAt: m.CreatedAt}
}

// ListMemories lists what agents remember of the caller.
// It serves GET /api/me/memories.
func (s *Server) ListMemories(c echo.Context, params rest.ListMemoriesParams) error {
	return writePage(c, params.Limit, memoryView, func(limit int) ([]store.Memory, error) {
		return s.deps.Chat.Memories(c.Request().Context(), caller(c), params.After, limit)
	})
}

// CreateMemory adds one.
// It serves POST /api/me/memories.
func (s *Server) CreateMemory(c echo.Context) error { return s.saveMemory(c, "", http.StatusCreated) }

// UpdateMemory gives one a new text.
// It serves PATCH /api/me/memories/{id}.
func (s *Server) UpdateMemory(c echo.Context, id string) error {
	return s.saveMemory(c, id, http.StatusOK)
}

func (s *Server) saveMemory(c echo.Context, id string, status int) error {
	var form rest.MemoryText
	if err := s.readJSON(c, &form); err != nil {
		return err
	}
	saved, err := s.deps.Chat.SaveMemory(c.Request().Context(), caller(c), id, form.Text)
	if err != nil {
		return err
	}
	return c.JSON(status, memoryView(saved))
}

// DeleteMemory forgets one.
// It serves DELETE /api/me/memories/{id}.
func (s *Server) DeleteMemory(c echo.Context, id string) error {
	return noContent(c, s.deps.Chat.ForgetMemory(c.Request().Context(), caller(c), id))
}
