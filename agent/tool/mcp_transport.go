package tool

import (
	"context"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// exitGrace is how long a child gets after its stdin closes, and again after SIGTERM.
const exitGrace = time.Second

func (s *mcpServer) transport(ctx context.Context) mcp.Transport {
	if s.cfg.URL != "" {
		return &mcp.StreamableClientTransport{Endpoint: s.cfg.URL, DisableStandaloneSSE: true, HTTPClient: &http.Client{
			Transport: headerTransport(s.cfg.Headers),
			// The headers may hold credentials, which go to the configured host alone.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}}
	}
	cmd := exec.CommandContext(ctx, s.cfg.Command[0], s.cfg.Command[1:]...)
	// Closing the session asks the child to leave. One that no longer reads blocks that, and is killed after the delay.
	cmd.Cancel = nil
	cmd.WaitDelay = 3 * exitGrace
	cmd.Dir = s.cfg.Dir
	cmd.Stderr = &stderrLog{logger: s.logger}
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	for name, text := range s.cfg.Env {
		cmd.Env = append(cmd.Env, name+"="+text)
	}
	return &mcp.CommandTransport{Command: cmd, TerminateDuration: exitGrace}
}

type headerTransport map[string]string

func (headers headerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, text := range headers {
		req.Header.Set(name, text)
	}
	response, err := http.DefaultTransport.RoundTrip(req)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, mcp.DefaultMaxLineLength)
	}
	return response, err
}

// stderrLog logs whole lines, so that the log's redaction sees whole secrets.
type stderrLog struct {
	logger *slog.Logger
	line   []byte
}

const maxLogLine = 16 << 10

func (w *stderrLog) Write(text []byte) (int, error) {
	for _, b := range text {
		switch {
		case b == '\n':
			w.logger.Info("a tool server wrote to stderr", "event", "tool.stderr", "line", strings.TrimSpace(string(w.line)))
			w.line = w.line[:0]
		case len(w.line) < maxLogLine:
			w.line = append(w.line, b)
		}
	}
	return len(text), nil
}
