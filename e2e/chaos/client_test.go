//go:build peers

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/sioclient"
	"github.com/parley/parley/internal/testing/crashcheck"
)

// client follows docs/clients.md: it repeats a message until it is acknowledged, and resumes from its cursor, on any node.
type client struct {
	*run
	partner
	random *rand.Rand
	news   chan struct{}

	mu       sync.Mutex
	seen     *crashcheck.Conversation
	socket   *sioclient.Client
	cursor   string
	outcomes int
	// requests are the approval requests that it has yet to answer.
	requests []approvalRequest
}

func (r *run) newClient(number int) *client {
	c := &client{
		run: r, partner: partner{number < outsideClients}, random: rand.New(rand.NewPCG(*seed, uint64(number+1))), news: make(chan struct{}, 1),
		seen: &crashcheck.Conversation{Name: fmt.Sprint("client-", number), Surface: crashcheck.Socket},
	}
	r.t.Cleanup(c.cut)
	return c
}

func (c *client) conversation() *crashcheck.Conversation { return c.seen }

func (c *client) receive(name string, args []json.RawMessage, _ func(...any)) {
	var e struct {
		crashcheck.Event
		approvalRequest
		Cursor string
	}
	if err := json.Unmarshal(args[0], &e); err != nil {
		c.t.Errorf("%s %s: %v", name, args[0], err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e.Name = name
	if e.Cursor != "" && name != "message:ack" {
		c.cursor = e.Cursor
	}
	if slices.Contains([]string{"agent:start", "agent:waiting", "agent:text", "agent:file", "agent:end"}, name) || (name == "error" && e.TurnID != "") {
		c.seen.Events = append(c.seen.Events, e.Event)
	}
	if name == "agent:waiting" && e.Reason == "model" {
		notify(c.toldToWait)
	}
	if name == "agent:approval" {
		c.requests = append(c.requests, e.approvalRequest)
		notify(c.news)
	}
	if name == "agent:end" && e.Status != "retrying" {
		c.outcomes++
		notify(c.news)
	}
}

func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func forget(signal <-chan struct{}) {
	select {
	case <-signal:
	default:
	}
}

func (c *client) state() (socket *sioclient.Client, cursor string, unanswered int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.socket, c.cursor, len(c.seen.Acknowledged) - c.outcomes
}

// cut drops the connection, and returns once it can bring no more events.
func (c *client) cut() {
	if socket, _, _ := c.state(); socket != nil {
		socket.Close()
		<-socket.Done()
	}
}

func (c *client) ask(ctx context.Context, socket *sioclient.Client, event string, payload object) bool {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	var reply struct{ OK bool }
	args, err := socket.Request(ctx, event, payload)
	if err != nil || json.Unmarshal(args[0], &reply) != nil || !reply.OK {
		c.cut()
		_ = backoff.Sleep(ctx, retryPause)
	}
	return reply.OK
}

// connected returns a socket that watches the conversation, or nil once ctx has ended.
func (c *client) connected(ctx context.Context) *sioclient.Client {
	for ctx.Err() == nil {
		if socket, _, _ := c.state(); socket != nil && socket.Err() == nil {
			return socket
		}
		c.cut()
		_, cursor, _ := c.state()
		dialing, cancel := context.WithTimeout(ctx, answerWait)
		socket, err := sioclient.Dial(dialing, c.nodes[c.random.IntN(len(c.nodes))].URL,
			sioclient.Options{Namespace: "/chat", Auth: object{"token": c.token}, OnEvent: c.receive})
		cancel()
		if err != nil {
			_ = backoff.Sleep(ctx, retryPause)
			continue
		}
		c.mu.Lock()
		c.socket = socket
		c.mu.Unlock()
		if cursor != "" {
			c.ask(ctx, socket, "conversation:watch", object{"conversationId": c.seen.Name, "cursor": cursor})
		}
	}
	return nil
}

func (c *client) send(ctx context.Context, request object) bool {
	for socket := c.connected(ctx); socket != nil; socket = c.connected(ctx) {
		if c.ask(ctx, socket, "message", request) {
			return true
		}
	}
	return false
}

func (c *client) say(ctx context.Context, message string) {
	request := c.compose(ctx, c.seen.Name, message)
	if !c.send(ctx, request) {
		return
	}
	c.mu.Lock()
	c.seen.Acknowledged = append(c.seen.Acknowledged, message)
	c.mu.Unlock()
	// As if the acknowledgement had been lost.
	if c.random.IntN(25) == 0 {
		c.send(ctx, request)
	}
}

func (c *client) takeRequests() []approvalRequest {
	c.mu.Lock()
	defer c.mu.Unlock()
	requests := c.requests
	c.requests = nil
	return requests
}

// await stays on a silent node, as a client does until the heartbeat fails, so it meets what a thawed node sends.
func (c *client) await(ctx context.Context, atMost int) {
	for socket := c.connected(ctx); socket != nil; socket = c.connected(ctx) {
		for _, request := range c.takeRequests() {
			c.decide(ctx, request)
		}
		if _, _, unanswered := c.state(); unanswered <= atMost {
			return
		}
		select {
		case <-c.news:
		case <-socket.Done():
		case <-ctx.Done():
		}
	}
}
