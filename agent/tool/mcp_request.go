package tool

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	pingTimeout = 5 * time.Second
	// maxServerErrors is how many checks in a row may meet HTTP 500. Some servers answer an unknown session with that.
	maxServerErrors = 3
)

// errNotSent is wrapped by the error of a call that never left the gateway.
var errNotSent = errors.New("the call was not sent")

// request is something asked of a server.
type request func(context.Context, *mcp.ClientSession) error

// withSession sends a request at most once, and reports whether it may have. It waits for a start as connect does.
// All that follows that first wait shares the server's timeout.
func (s *mcpServer) withSession(ctx context.Context, wait time.Duration, fn request) (reached bool, err error) {
	conn, err := s.connect(ctx, wait)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.cfg.Timeout)
	defer cancel()
	if !conn.isForgotten(ctx, min(pingTimeout, s.cfg.Timeout/4)) {
		err = conn.ask(ctx, fn)
		unsent := errors.Is(err, errNotSent)
		if !unsent || !errors.Is(err, mcp.ErrConnectionClosed) {
			return !unsent, err
		}
	}
	conn.end()
	if conn, err = s.connect(ctx, wait); err != nil {
		return false, err
	}
	err = conn.ask(ctx, fn)
	return !errors.Is(err, errNotSent), err
}

// ask needs a context with a deadline. If that passes, it finds out whether the server hangs.
func (c *mcpConn) ask(ctx context.Context, fn request) error {
	deadline, _ := ctx.Deadline()
	// On a timer, since a write to a child that has stopped reading outlasts any context.
	watchdog := time.AfterFunc(time.Until(deadline), c.endIfHung)
	err := fn(ctx, c.session)
	if !errors.Is(err, context.DeadlineExceeded) {
		watchdog.Stop()
	}
	if _, failed := errors.AsType[httpFailure](err); failed {
		c.inDoubt.Store(true)
	}
	return err
}

// isForgotten finds out whether the server has lost the session, as in a restart, so that no call need be sent twice.
// Only a refusal shows that: a server that is slow, busy or away may still have it.
func (c *mcpConn) isForgotten(ctx context.Context, wait time.Duration) bool {
	if !c.inDoubt.Swap(false) && c.session.ID() == "" {
		return false
	}
	try := func(fn request) error {
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		return fn(ctx, c.session)
	}
	err := try(c.probe())
	unanswered := isRefusal(err) || errors.Is(err, context.DeadlineExceeded)
	if !c.lacksPing.Load() && (unanswered || isServerError(err)) {
		// The trouble may be with ping alone.
		err = try(askForList)
		c.lacksPing.Store(unanswered && err == nil)
	}
	if isServerError(err) {
		return c.serverErrors.Add(1) >= maxServerErrors
	}
	c.serverErrors.Store(0)
	return isRefusal(err)
}

// isRefusal is wider than a 404, since many servers refuse an unknown session with 400.
func isRefusal(err error) bool {
	if failure, failed := errors.AsType[httpFailure](err); failed {
		return failure.status/100 == 4 && failure.status != http.StatusTooManyRequests && failure.status != http.StatusRequestTimeout
	}
	refusal, refused := errors.AsType[*jsonrpc.Error](err)
	return refused && refusal.Code != transportCode && refusal.Code != jsonrpc.CodeMethodNotFound
}

func isServerError(err error) bool {
	failure, _ := errors.AsType[httpFailure](err)
	return failure.status == http.StatusInternalServerError
}

// probe returns a harmless request that the server is expected to answer.
func (c *mcpConn) probe() request {
	if c.lacksPing.Load() {
		return askForList
	}
	return ping
}

func ping(ctx context.Context, session *mcp.ClientSession) error { return session.Ping(ctx, nil) }

func askForList(ctx context.Context, session *mcp.ClientSession) error {
	_, err := session.ListTools(ctx, nil)
	return err
}

// endIfHung ends a server that has stopped reading or answering. Any answer will do, even an error.
func (c *mcpConn) endIfHung() {
	deadline := time.AfterFunc(pingTimeout, c.end)
	defer deadline.Stop()
	_ = c.probe()(c.ctx, c.session)
}
