package main

import (
	"log/slog"
	"os"
	"strings"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/redact"
)

// newLogger masks the configuration's secrets, which an outside server's error could quote.
func newLogger(cfg config.Config) *slog.Logger {
	out := logOutput{cfg, redact.Following(cfg.Secrets)}
	options := &slog.HandlerOptions{Level: out, ReplaceAttr: withoutQuotedAnswer}
	if cfg.Log().JSON {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

// withoutQuotedAnswer cuts net/http's warning about a body that is longer than its Content-Length, which quotes the rest of that body.
func withoutQuotedAnswer(_ []string, attr slog.Attr) slog.Attr {
	const warning = "Unsolicited response received on idle HTTP channel"
	if attr.Key == slog.MessageKey && strings.HasPrefix(attr.Value.String(), warning) {
		return slog.String(slog.MessageKey, warning)
	}
	return attr
}

// logOutput follows the configuration through reloads.
type logOutput struct {
	cfg      config.Config
	redactor *redact.Current
}

func (o logOutput) Level() slog.Level { return o.cfg.Log().Level }

func (o logOutput) Write(line []byte) (int, error) {
	return o.redactor.Get().Writer(os.Stderr).Write(line)
}
