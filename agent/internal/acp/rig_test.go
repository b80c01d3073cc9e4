package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/outside/outsidetest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

const patience = 20 * time.Second

// TestMain lets the test binary be an agent's process, which only relays between the gateway and the test.
func TestMain(m *testing.M) {
	address := os.Getenv("RELAY_TO")
	if address == "" {
		os.Exit(m.Run())
	}
	test, err := net.Dial("tcp", address)
	if err != nil {
		os.Exit(2)
	}
	stubborn := os.Getenv("STUBBORN") != ""
	if stubborn {
		signal.Ignore(syscall.SIGTERM)
	}
	go func() {
		_, _ = io.Copy(test, os.Stdin)
		if !stubborn {
			syscall.Exit(0)
		}
	}()
	for lines := bufio.NewReader(test); ; {
		line, err := lines.ReadString('\n')
		if text, ok := strings.CutPrefix(line, "stderr "); ok {
			fmt.Fprint(os.Stderr, os.ExpandEnv(text))
		} else {
			fmt.Print(line)
		}
		if err != nil {
			os.Exit(3)
		}
	}
}

// rig is a client whose agent the test plays.
type rig struct {
	*testing.T
	client   *client
	listener *net.TCPListener
	log      lockedBuffer
}

type lockedBuffer struct {
	sync.Mutex
	bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.Buffer.Write(p)
}

func newRig(t *testing.T, adjust ...func(*outside.Options)) *rig {
	t.Parallel()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	expect.NoError(t, err)
	self, err := os.Executable()
	expect.NoError(t, err)
	r := &rig{T: t, listener: listener}
	options := outside.Options{FileBytes: 12 << 20, Logger: slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug})), Outside: config.Outside{
		Command: []string{self}, Dir: t.TempDir(), Env: map[string]string{"RELAY_TO": listener.Addr().String()}, MaxProcesses: 4, IdleTimeout: time.Hour,
	}}
	for _, fn := range adjust {
		fn(&options)
	}
	r.client = New(options).(*client)
	r.client.timing.cancel = patience
	t.Cleanup(func() {
		r.client.Close()
		listener.Close()
	})
	return r
}

// logged ends the processes, so that the log is complete.
func (r *rig) logged() string {
	r.client.Close()
	r.log.Lock()
	defer r.log.Unlock()
	return r.log.String()
}

// run is a call of Answer.
type run struct {
	*outsidetest.Host
	t      *testing.T
	turn   outside.Turn
	stop   context.CancelFunc
	done   chan struct{}
	result outside.Result
	err    error
}

func turnOf(conversation, text string) outside.Turn {
	return outside.Turn{
		ConversationID: wire.ConversationID(conversation), SessionID: conversation + "-1", Owner: conversation,
		Typed: text, Message: outside.Message{Text: text},
	}
}

// next is the conversation's next turn.
func (r *run) next(text string) outside.Turn {
	turn := turnOf(string(r.turn.ConversationID), text)
	turn.State, _, _ = r.Stored()
	return turn
}

// start takes a nil host for a plain one.
func (r *rig) start(turn outside.Turn, host *outsidetest.Host) *run {
	if host == nil {
		host = &outsidetest.Host{}
	}
	ctx, stop := context.WithCancel(r.Context())
	a := &run{Host: host, t: r.T, turn: turn, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(a.done)
		a.result, a.err = r.client.Answer(ctx, turn, host)
	}()
	r.Cleanup(func() { <-a.done })
	return a
}

func await[T any](t *testing.T, what string, signal <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-signal:
	case <-time.After(patience):
		t.Fatalf("%s did not come", what)
	}
	return value
}

func (r *run) wait() error {
	r.t.Helper()
	await(r.t, "the turn's end", r.done)
	return r.err
}

func (r *run) expectEvents(want ...string) {
	r.t.Helper()
	expect.NoError(r.t, r.wait())
	expect.Equal(r.t, "the events", r.Events(), want)
}

func (r *run) expectFault(fault outside.Fault, cause string) (said string) {
	r.t.Helper()
	got, ok := errors.AsType[*outside.Error](r.wait())
	expect.Equal(r.t, "the error is the agent's", ok, true, r.err)
	expect.Equal(r.t, "the fault", got.Fault, fault, got)
	expect.Contains(r.t, got.Cause, cause)
	return got.Said
}

// agent is one process, as the test plays it.
type agent struct {
	t     *testing.T
	conn  net.Conn
	lines *bufio.Reader
	// id is that of the gateway's last request.
	id string
}

func (r *rig) accept() *agent {
	r.Helper()
	expect.NoError(r, r.listener.SetDeadline(time.Now().Add(patience)))
	conn, err := r.listener.Accept()
	expect.NoError(r, err)
	r.Cleanup(func() { conn.Close() })
	expect.NoError(r, conn.SetDeadline(time.Now().Add(2*patience)))
	return &agent{t: r.T, conn: conn, lines: bufio.NewReader(conn)}
}

// initialized accepts a process that has those capabilities.
func (r *rig) initialized(capabilities string) *agent {
	r.Helper()
	a := r.accept()
	a.expect("initialize")
	a.answer(`{"protocolVersion":1,"agentInfo":{"name":"fake","version":"1.2"},"agentCapabilities":` + capabilities + `}`)
	return a
}

// opened accepts a process, and gives it the session "s".
func (r *rig) opened() *agent {
	r.Helper()
	a := r.initialized(`{}`)
	a.expect("session/new")
	a.answer(`{"sessionId":"s"}`)
	return a
}

// prompted starts a conversation, whose prompt is then open.
func (r *rig) prompted(conversation string, host *outsidetest.Host) (*run, *agent) {
	r.Helper()
	turn := r.start(turnOf(conversation, "hi"), host)
	a := r.opened()
	a.expect("session/prompt")
	return turn, a
}

// idle starts a conversation, whose first turn has then ended.
func (r *rig) idle(conversation string) (*run, *agent) {
	r.Helper()
	turn, a := r.prompted(conversation, nil)
	a.finish()
	expect.NoError(r, turn.wait())
	return turn, a
}

func (a *agent) read() gjson.Result {
	a.t.Helper()
	line, err := a.lines.ReadString('\n')
	expect.NoError(a.t, err)
	return gjson.Parse(line)
}

// expect returns the params of the next message.
func (a *agent) expect(method string) gjson.Result {
	a.t.Helper()
	message := a.read()
	expect.Equal(a.t, "the method", message.Get("method").Str, method, message.Raw)
	if id := message.Get("id"); id.Exists() {
		a.id = id.Raw
	}
	return message.Get("params")
}

func (a *agent) expectPrompt(texts ...string) {
	a.t.Helper()
	expect.Equal(a.t, "the prompt", decode[[]string](json.RawMessage(a.expect("session/prompt").Get("prompt.#.text").Raw)), texts)
}

func (a *agent) expectExit() {
	a.t.Helper()
	rest, err := io.ReadAll(a.lines)
	expect.Equal(a.t, "the process still runs", errors.Is(err, os.ErrDeadlineExceeded), false)
	expect.Equal(a.t, "what it was sent first", string(rest), "")
}

// send ignores errors, since the gateway may have ended the process.
func (a *agent) send(line string) { _, _ = io.WriteString(a.conn, line+"\n") }

func (a *agent) answer(result string) {
	a.send(`{"jsonrpc":"2.0","id":` + a.id + `,"result":` + result + `}`)
}

func (a *agent) refuse(err string) { a.send(`{"jsonrpc":"2.0","id":` + a.id + `,"error":` + err + `}`) }

func (a *agent) finish() { a.answer(`{"stopReason":"end_turn"}`) }

func (a *agent) crash() { a.conn.Close() }

func (a *agent) request(id, method, params string) {
	a.send(`{"jsonrpc":"2.0","id":"` + id + `","method":"` + method + `","params":` + params + `}`)
}

// sync returns once the gateway has read all that was sent.
func (a *agent) sync() {
	a.t.Helper()
	a.request("sync", "_sync", `{}`)
	expect.Equal(a.t, "the answer's ID", a.read().Get("id").Str, "sync")
}

func (a *agent) update(kind, fields string) {
	a.send(`{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":"s","update":{"sessionUpdate":"` + kind + `",` + fields + `}}}`)
}

func (a *agent) say(text string) {
	a.update("agent_message_chunk", `"content":{"type":"text","text":"`+text+`"}`)
}
