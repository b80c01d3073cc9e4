package server

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"runtime/pprof"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/metrics"
	"github.com/parley/parley/plugin"
	"github.com/parley/parley/server/rest"
	"github.com/parley/parley/wire"
)

const (
	scrapeTimeout     = 5 * time.Second
	defaultCPUSeconds = 30
	maxCPUSeconds     = 300
)

// GetMetrics answers a Prometheus scrape.
// It serves GET /metrics.
func (s *Server) GetMetrics(c echo.Context) error {
	if err := caller(c).RequireGatewayWide(auth.ScopeMetrics); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(c.Request().Context(), scrapeTimeout)
	defer cancel()
	reading := metrics.NewReading()
	reading.Gauge("parley_sockets", float64(s.events.UserSockets()))
	s.readLoad(reading)
	if err := s.readStored(ctx, reading); err != nil {
		return err
	}
	var text bytes.Buffer
	reading.Write(&text)
	return c.Blob(http.StatusOK, "text/plain; version=0.0.4; charset=utf-8", text.Bytes())
}

func (s *Server) readLoad(reading metrics.Reading) {
	load := s.deps.Chat.Load()
	reading.Gauge("parley_memory_held_bytes", float64(load.MemoryBytes))
	reading.Gauge("parley_memory_waiting", float64(load.WaitingForMemory))
	for name, p := range load.Providers {
		reading.Gauge("parley_provider_calls", float64(p.Calls), "provider", name)
		reading.Gauge("parley_provider_waiting", float64(p.Waiting), "provider", name)
		reading.Gauge("parley_provider_limit", float64(p.Limit), "provider", name)
	}
}

// readStored adds what all nodes report alike.
func (s *Server) readStored(ctx context.Context, reading metrics.Reading) error {
	open, err := s.deps.Store.OpenTurns(ctx)
	if err != nil {
		return err
	}
	for state, count := range open {
		reading.Gauge("parley_open_turns", float64(count), "state", string(state))
	}
	channels, err := s.deps.Host.Statuses(ctx)
	for _, ch := range channels {
		reading.Gauge("parley_channel_connected", gaugeOf(ch.Health.Status == wire.HealthConnected), "channel", ch.Name)
		reading.Gauge("parley_channel_stopped", gaugeOf(ch.State == plugin.StateStopped), "channel", ch.Name)
		reading.Gauge("parley_outbox_pending", float64(ch.Pending), "channel", ch.Name)
		reading.Gauge("parley_outbox_failed", float64(ch.Dead), "channel", ch.Name)
		reading.Counter("parley_plugin_restarts_total", ch.Restarts, "channel", ch.Name)
	}
	return err
}

func gaugeOf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// GetRuntimeProfile returns one of Go's profiles of this node, to an admin of the default tenant. It does without
// net/http/pprof, which registers its routes in the default mux and links in the tracer.
// It serves GET /debug/pprof/{name}.
func (s *Server) GetRuntimeProfile(c echo.Context, name string, params rest.GetRuntimeProfileParams) error {
	if err := caller(c).RequireGatewayWide(auth.ScopeAdmin); err != nil {
		return err
	}
	var data bytes.Buffer
	switch profile := pprof.Lookup(name); {
	case name == "profile":
		if err := s.profileCPU(c, &data, cmp.Or(params.Seconds, defaultCPUSeconds)); err != nil {
			return err
		}
		params.Debug = 0
	case profile == nil:
		return wire.Errorf(wire.CodeNotFound, "there is no such profile: use profile, heap, allocs or goroutine")
	default:
		if err := profile.WriteTo(&data, params.Debug); err != nil {
			return err
		}
	}
	if params.Debug > 0 {
		return c.String(http.StatusOK, data.String())
	}
	return c.Blob(http.StatusOK, echo.MIMEOctetStream, data.Bytes())
}

func (s *Server) profileCPU(c echo.Context, into *bytes.Buffer, seconds int) error {
	if seconds < 1 || seconds > maxCPUSeconds {
		return wire.Errorf(wire.CodeInvalidRequest, "seconds must be from 1 to %d", maxCPUSeconds)
	}
	if pprof.StartCPUProfile(into) != nil {
		return wire.Errorf(wire.CodeConflict, "another CPU profile is being taken")
	}
	defer pprof.StopCPUProfile()
	ctx, release := s.whileSignedIn(c)
	defer release()
	return backoff.Sleep(ctx, time.Duration(seconds)*time.Second)
}

// countRefusal leaves out the gateway's and the providers' own faults.
func countRefusal(code wire.Code) {
	if code.HTTPStatus() < http.StatusInternalServerError && code != wire.CodeNotFound {
		metrics.Refused(string(wire.KindAPI), code)
	}
}
