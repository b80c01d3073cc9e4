package server

import (
	"github.com/labstack/echo/v4"

	"github.com/parley/parley/server/rest"
)

func (s *Server) ListMemories(echo.Context, rest.ListMemoriesParams) error {
	return echo.ErrNotImplemented
}
func (s *Server) CreateMemory(echo.Context) error         { return echo.ErrNotImplemented }
func (s *Server) UpdateMemory(echo.Context, string) error { return echo.ErrNotImplemented }
func (s *Server) DeleteMemory(echo.Context, string) error { return echo.ErrNotImplemented }
