package server_test

import (
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/servertest"
)

func TestAPanicInARequestIsAJSONError(t *testing.T) {
	g := servertest.Start(t, servertest.BrokenChat, func(w *servertest.Wiring) {
		w.Server.Reload = func() ([]string, error) { panic("a private cause") }
	})
	body := g.Check(t, servertest.Scenario{
		Request: "POST /api/admin/reload", As: "admin",
		Status: 500, JSON: servertest.Fields{"code": "internal", "message": servertest.InternalMessage},
	})
	expect.Equal(t, "the client is told the cause", strings.Contains(body, "private"), false)
	expect.Contains(t, g.Log.String(), "panic: a private cause", "ReloadConfig")
	g.Run(t,
		servertest.Scenario{Request: "GET /v1/models", As: "ada", Status: 500, JSON: servertest.Fields{"error.type": "server_error"}},
		servertest.Scenario{Request: "GET /api/admin/audit?outcome=failed", As: "admin", Status: 200, JSON: servertest.Fields{"0.target": "POST /api/admin/reload"}},
	)
}
