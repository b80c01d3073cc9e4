package server

import (
	"github.com/labstack/echo/v4"

	"github.com/parley/parley/server/rest"
)

func (s *Server) ListReminders(echo.Context, rest.ListRemindersParams) error {
	return echo.ErrNotImplemented
}
func (s *Server) DeleteReminder(echo.Context, string) error { return echo.ErrNotImplemented }
