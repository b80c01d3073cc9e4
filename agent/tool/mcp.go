package tool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/panics"
	"github.com/parley/parley/internal/redact"
)

const pingTimeout = 5 * time.Second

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

// request is something asked of a server.
type request func(context.Context, *mcp.ClientSession) error

// withSession runs fn at most once, and reports whether it did. It waits for a start as connect does.
func (s *mcpServer) withSession(ctx context.Context, wait time.Duration, fn request) (reached bool, err error) {
	conn, err := s.connect(ctx, wait)
	if err != nil {
		return false, err
	}
	// A server that was restarted has forgotten its sessions. A ping finds that out, so that no call need be sent twice.
	if conn.session.ID() != "" && sessionLost(s.withTimeout(ctx, conn, ping)) {
		conn.end()
		if conn, err = s.connect(ctx, wait); err != nil {
			return false, err
		}
	}
	return true, s.withTimeout(ctx, conn, fn)
}

func ping(ctx context.Context, session *mcp.ClientSession) error { return session.Ping(ctx, nil) }

// sessionLost is wider than mcp.ErrSessionMissing, since many servers refuse an unknown session with 400 and not 404.
func sessionLost(err error) bool {
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	return err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, ErrRefused) && (!refused || refusal.Code != jsonrpc.CodeMethodNotFound)
}

func (s *mcpServer) withTimeout(ctx context.Context, conn *mcpConn, fn request) error {
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timeout)
	defer cancel()
	// On a timer, since a write to a child that has stopped reading outlasts any context.
	watchdog := time.AfterFunc(s.cfg.Timeout, conn.endIfHung)
	err := fn(ctx, conn.session)
	if !errors.Is(err, context.DeadlineExceeded) {
		watchdog.Stop()
	}
	return err
}

// endIfHung ends a server that has stopped reading or answering. Any answer to the ping will do, even an error.
func (c *mcpConn) endIfHung() {
	deadline := time.AfterFunc(pingTimeout, c.end)
	defer deadline.Stop()
	_ = ping(c.ctx, c.session)
}
