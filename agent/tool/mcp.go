package tool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/panics"
	"github.com/parley/parley/internal/redact"
)

// timing holds the waits that tests shorten.
type timing struct {
	// startWait is how long turns wait for a start, counted from its beginning. The start itself goes on until startTimeout.
	startWait time.Duration
	// startTimeout allows for a command that installs its server first.
	startTimeout time.Duration
	// changeWait is how long turns wait for a list that has changed, counted from the beginning of its fetch.
	changeWait time.Duration
	// listLifetime is the age at which a list of tools is fetched again.
	listLifetime time.Duration
	// accountIdle is how long an account's session is kept unused.
	accountIdle time.Duration
}

var defaultTiming = timing{startWait: 8 * time.Second, startTimeout: time.Minute, changeWait: 2 * time.Second, listLifetime: time.Minute, accountIdle: 10 * time.Minute}

var errStillStarting = errors.New("the server has not answered yet")

func retryDelay(failures int) time.Duration {
	return backoff.Delay(failures, 250*time.Millisecond, 30*time.Second)
}

// mcpServer is the Source for one configured MCP server. It connects again whenever the connection has ended.
type mcpServer struct {
	cfg          config.Tool
	timing       timing
	messageBytes int
	redactor     *redact.Current
	logger       *slog.Logger
	// ctx ends when the server is retired, or its Box is closed.
	ctx    context.Context
	retire context.CancelFunc
	conns  *sync.WaitGroup
	// inUse reports whether the configuration still has this server.
	inUse func() bool
	// A server that uses OAuth never connects itself. Its sessions are copies of it, each with the bearer of one account.
	sessions accountSessions
	bearer   *bearer

	mu      sync.Mutex
	current *mcpConn
	// failures counts the starts that failed in a row. The next is not tried before retryAt.
	failures int
	retryAt  time.Time
	list     toolList
}

// retireSoon ends the server once the calls under way have had their time.
func (s *mcpServer) retireSoon() { time.AfterFunc(s.cfg.Timeout, s.retire) }

// mcpConn is one process of a server, or one session with it. session and err may be read once ready is closed.
type mcpConn struct {
	began   time.Time
	ready   chan struct{}
	session *mcp.ClientSession
	err     error
	ctx     context.Context
	end     context.CancelFunc

	// lacksPing says that the server refuses or ignores ping, though it knows the session.
	lacksPing atomic.Bool
	// inDoubt says that a request has failed over HTTP since the session was last checked.
	inDoubt atomic.Bool
	// serverErrors counts the checks in a row that met HTTP 500.
	serverErrors atomic.Int32
}

// connect returns the open connection. Those who need a server at the same time share its start.
// It gives up with errStillStarting once that start is older than wait.
func (s *mcpServer) connect(ctx context.Context, wait time.Duration) (*mcpConn, error) {
	s.mu.Lock()
	if s.current == nil || (s.current.ctx.Err() != nil && time.Now().After(s.retryAt)) {
		conn := &mcpConn{began: time.Now(), ready: make(chan struct{})}
		conn.ctx, conn.end = context.WithCancel(s.ctx)
		s.current = conn
		s.conns.Go(func() { s.runConn(conn) })
	}
	conn := s.current
	deadline := conn.began.Add(wait)
	s.mu.Unlock()
	if err := awaitUntil(ctx, conn.ready, deadline); err != nil {
		return nil, err
	}
	return conn, conn.err
}

// awaitUntil returns nil once done is closed, even if that was after the deadline.
func awaitUntil(ctx context.Context, done <-chan struct{}, deadline time.Time) error {
	select {
	case <-done:
		return nil
	default:
	}
	select {
	case <-done:
		return nil
	case <-time.After(time.Until(deadline)):
		return errStillStarting
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// runConn opens the connection, and returns once it has ended.
func (s *mcpServer) runConn(conn *mcpConn) {
	defer conn.end()
	conn.err = panics.Catch(func() (err error) {
		conn.session, err = s.dial(conn)
		return err
	})
	s.mu.Lock()
	if conn.err == nil {
		s.failures = 0
		s.list.fetchedAt = time.Time{}
	} else {
		s.retryAt = time.Now().Add(retryDelay(s.failures))
		s.failures++
	}
	s.mu.Unlock()
	close(conn.ready)
	if conn.err != nil {
		if s.ctx.Err() == nil {
			s.logger.Warn("could not reach a tool server", "event", "tool.unavailable", "error", s.maskTokens(conn.err.Error()))
		}
		return
	}
	stop := context.AfterFunc(conn.ctx, func() { _ = conn.session.Close() })
	defer stop()
	err := conn.session.Wait()
	if s.ctx.Err() == nil {
		conn.end()
		s.logger.Warn("a tool server went away, and will be started or dialled again", "event", "tool.lost", "error", s.maskTokens(fmt.Sprint(err)))
	}
}
