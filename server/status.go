package server

import (
	"context"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/api"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/server/rest"
	"github.com/parley/parley/wire"
)

const readyTimeout = 2 * time.Second

// GetHealth answers while the process lives.
// It serves GET /health, without a user's credential.
func (*Server) GetHealth(c echo.Context) error {
	return c.JSON(http.StatusOK, rest.Health{Status: "ok"})
}

// GetReady answers while the node takes messages. Redis is not needed for that.
// It serves GET /ready, without a user's credential.
func (s *Server) GetReady(c echo.Context) error {
	if s.draining.Load() {
		return chat.ErrDraining
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), readyTimeout)
	defer cancel()
	if s.deps.Store.Ping(ctx) != nil {
		return wire.Errorf(wire.CodeUnavailable, "the gateway is not ready")
	}
	err := s.deps.Store.Writable(ctx)
	s.noteWritable(err)
	if err != nil {
		return wire.Errorf(wire.CodeUnavailable, "the gateway is not ready: its database cannot be written")
	}
	return s.GetHealth(c)
}

// noteWritable logs only a change, since anyone may ask for /ready.
func (s *Server) noteWritable(failure error) {
	failedBefore := s.unwritable.Swap(failure != nil)
	switch {
	case failure != nil && !failedBefore:
		s.deps.Logger.Error("the database cannot be written", "event", "storage.unwritable", "error", failure)
	case failure == nil && failedBefore:
		s.deps.Logger.Info("the database can be written again", "event", "storage.writable")
	}
}

// GetOpenAPI serves the description of the routes.
// It serves GET /api/openapi.yaml, without a user's credential.
func (*Server) GetOpenAPI(c echo.Context) error {
	return c.Blob(http.StatusOK, "application/yaml", api.OpenAPI)
}

// GetAsyncAPI serves the description of the events.
// It serves GET /api/asyncapi.yaml, without a user's credential.
func (*Server) GetAsyncAPI(c echo.Context) error {
	return c.Blob(http.StatusOK, "application/yaml", api.AsyncAPI)
}
