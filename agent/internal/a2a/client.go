// Package a2a is the client of agents that speak version 1.0 of the Agent2Agent protocol, over JSON-RPC or HTTP+JSON.
//
// Guarantees:
//   - A message is sent again only after an HTTP 413, or if the task that it was for is gone. The words of an error never decide that.
//   - Every request goes to the configured origin, whatever the agent's card and answers name.
//   - A task is picked up again after a broken stream or a crash, and each of its texts and files is reported once.
//   - A task is cancelled only when no turn will read its answer.
//   - What the agent said is in no error, except as its Said, and the SDK logs nothing.
package a2a

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	sdklog "github.com/a2aproject/a2a-go/v2/log"

	"github.com/parley/parley/agent/internal/large"
	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/internal/outside"
)

// Client implements outside.Client and outside.Resumer.
type Client struct {
	options   outside.Options
	timing    timing
	transport *oncehttp.Transport
	http      *http.Client
	places    *large.Places
	// cached is what the card last said, or nil.
	cached atomic.Pointer[endpoint]
}

var (
	_ outside.Client  = (*Client)(nil)
	_ outside.Resumer = (*Client)(nil)
)

type timing struct {
	// cardAge is how long a card is used.
	cardAge time.Duration
	// The pause between polls doubles from firstPoll to slowestPoll.
	firstPoll, slowestPoll time.Duration
	// away is how long an agent that has a task may be out of reach.
	away time.Duration
	// arrival is how long a message that may never have been sent has to show up at the agent.
	arrival time.Duration
	// unknown is how long a task may be in an unknown state, as one that has just been made may be.
	unknown time.Duration
	// taskID is how long a turn that has ended waits to learn its task's ID.
	taskID time.Duration
	// brief bounds a call that the turn can do without, such as a cancellation.
	brief time.Duration
}

var defaultTiming = timing{
	cardAge:     time.Minute,
	firstPoll:   25 * time.Millisecond,
	slowestPoll: 2 * time.Second,
	away:        2 * time.Minute,
	arrival:     5 * time.Second,
	unknown:     2 * time.Second,
	taskID:      500 * time.Millisecond,
	brief:       time.Second,
}

// New returns a client. It makes no request.
func New(options outside.Options) *Client {
	transport := oncehttp.NewTransport(options.Headers.HTTP())
	return &Client{options: options, timing: defaultTiming, transport: transport, http: transport.Client(), places: large.NewPlaces()}
}

// Answer implements outside.Client.
func (c *Client) Answer(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
	return c.run(ctx, turn, host, (*run).answer)
}

// Resume implements outside.Resumer.
func (c *Client) Resume(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
	return c.run(ctx, turn, host, (*run).resume)
}

func (c *Client) run(ctx context.Context, turn outside.Turn, host outside.Host, work func(*run, context.Context) error) (outside.Result, error) {
	ctx = oncehttp.WithAlive(withoutSDKLog(ctx), host.Alive)
	ctx, in := c.withIncoming(ctx, host.Alive)
	defer in.Release()
	r := &run{client: c, incoming: in, turn: turn, host: host, state: readState(turn.State)}
	err := work(r, ctx)
	if err != nil {
		r.cancelIfAbandoned(ctx, err)
	}
	return outside.Result{}, withoutStatus(err)
}

// Check implements outside.Client. A card is often public, so it also asks for a task that does not exist, to try the credentials.
func (c *Client) Check(ctx context.Context) (string, error) {
	ctx, in := c.withIncoming(withoutSDKLog(ctx), func() {})
	defer in.Release()
	agent, err := c.discover(ctx)
	if err != nil {
		return "", withoutStatus(err)
	}
	if agent.needsExtension {
		return "", outside.Errorf(outside.Refused, causeExtension)
	}
	_, err = agent.get(ctx, sdk.NewTaskID(), noHistory)
	if err != nil && !errors.Is(err, sdk.ErrTaskNotFound) && !isUnsupported(err) {
		return "", withoutStatus(err)
	}
	found := "A2A 1.0 over " + string(agent.binding)
	if agent.streams {
		return found + ", with streaming", nil
	}
	return found + ", with polling", nil
}

// Close implements outside.Client.
func (c *Client) Close() { c.transport.Close() }

var discard = slog.New(slog.DiscardHandler)

func withoutSDKLog(ctx context.Context) context.Context { return sdklog.AttachLogger(ctx, discard) }
