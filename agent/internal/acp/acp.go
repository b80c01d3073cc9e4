// Package acp is the client of an agent that speaks version 1 of the Agent Client Protocol over its stdin and stdout.
//
// Guarantees:
//   - A process holds one session of one conversation, and at most MaxProcesses run, those that start or end included.
//   - A turn is shown only what its own session sends between its prompt and the answer to that.
//   - The agent is offered no file or terminal of the gateway's, and is never given a lasting permission.
//   - No text of a message reaches the log, not even through the agent's stderr.
package acp

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/parley/parley/agent/internal/large"
	"github.com/parley/parley/internal/outside"
)

// timing is how long the client waits for an agent. Tests shorten it.
type timing struct {
	// request bounds each request other than a prompt.
	request time.Duration
	// commands is how long a new session gets to list its commands, if the message may be one.
	commands time.Duration
	// stop is how long a stopped turn waits for the agent's last word, which has its usage.
	stop time.Duration
	// cancel is how long an agent has to end a cancelled prompt, and then to be silent for quiet.
	cancel, quiet time.Duration
}

var defaultTiming = timing{request: time.Minute, commands: 2 * time.Second, stop: 300 * time.Millisecond, cancel: 3 * time.Second, quiet: 200 * time.Millisecond}

type client struct {
	options outside.Options
	timing  timing
	pool    *pool
	catalog catalog
	places  *large.Places
}

// New opens nothing until a turn needs it.
func New(options outside.Options) outside.Client {
	return &client{options: options, timing: defaultTiming, pool: newPool(options.MaxProcesses, options.IdleTimeout), places: large.NewPlaces()}
}

// Answer implements outside.Client.
func (c *client) Answer(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
	hold := c.pool.turns.Request(turn.Owner, 1, turn.Since)
	defer hold.Release()
	if err := host.Await(ctx, hold); err != nil {
		return outside.Result{}, err
	}
	slot := c.pool.take(turn.ConversationID)
	defer c.pool.put(slot)
	if err := c.openSession(ctx, slot, turn); err != nil {
		return outside.Result{}, cmp.Or(context.Cause(ctx), err)
	}
	return slot.session.answer(ctx, turn, host)
}

// openSession leaves the turn's session in the slot.
func (c *client) openSession(ctx context.Context, slot *slot, turn outside.Turn) error {
	stored := parseState(turn.State)
	if slot.session != nil && slot.session.holds(ctx, turn.SessionID, stored) {
		return nil
	}
	if err := c.replaceProcess(ctx, slot); err != nil {
		return err
	}
	err := slot.session.open(ctx, turn.SessionID, stored)
	if err != nil && ctx.Err() == nil && stored.Session != "" && slot.session.conn.isEnding() {
		// A session that makes the agent crash or hang must not do so at every turn.
		if err := c.replaceProcess(ctx, slot); err != nil {
			return err
		}
		err = slot.session.create(ctx, turn.SessionID, stored)
	}
	if err != nil {
		slot.session.conn.end()
	}
	return err
}

// replaceProcess starts a process once the slot's last has gone, so that the two never run together.
func (c *client) replaceProcess(ctx context.Context, slot *slot) error {
	if slot.session != nil {
		slot.session.conn.end()
		select {
		case <-slot.session.conn.gone:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	s, err := c.startSession()
	if err != nil {
		return err
	}
	slot.session = s
	if err := s.initialize(ctx); err != nil {
		s.conn.end()
		return err
	}
	return nil
}

// Check implements outside.Client.
func (c *client) Check(ctx context.Context) (string, error) {
	hold, err := c.pool.turns.Acquire(ctx, "", 1)
	if err != nil {
		return "", err
	}
	defer hold.Release()
	slot := c.pool.take("")
	defer c.pool.put(slot)
	if err := c.replaceProcess(ctx, slot); err != nil {
		return "", err
	}
	slot.session.conn.end()
	<-slot.session.conn.gone

	agent := slot.session.agent
	name := strings.Join(strings.Fields(fmt.Sprintf("%.60s %.30s", agent.AgentInfo.Name, agent.AgentInfo.Version)), " ")
	name = cmp.Or(name, "an agent with no name")
	if len(agent.waysToRestore()) == 0 {
		return name + ", which cannot load a session again", nil
	}
	return name + ", which can load a session again", nil
}

// Close implements outside.Client.
func (c *client) Close() { c.pool.close() }
