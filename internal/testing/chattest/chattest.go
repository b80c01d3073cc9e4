// Package chattest runs package chat in the test's own process: on a real SQLite store, in fake time, and with no sockets.
//
//	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
//		g.Send(g.Ada, "trip", "hello")
//		expect.Equal(t, "history", g.History(g.Ada, "trip"), []string{"hello", "re: hello"})
//	})
//
// The agent "assistant" is the real model loop, on a scripted Model and scripted Tools. The agent "scripted" is an Agent.
// Each method returns once all that follows from it has happened, so a test never polls. Time passes only in Pass.
package chattest

import (
	"context"
	"database/sql"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/agent/tool"
	"github.com/parley/parley/auth"
	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/store"
)

// Secret is a configured secret, which nothing that a client sees may hold.
const Secret = "the-service-token-of-the-channel"

// baseConfig has the channel "irc". Anyone may speak in its group "den" and in a direct chat, and "boss" is the group's admin.
// On the channel "club" a direct sender needs a pairing.
const baseConfig = `
[[providers]]
name = "fake"
kind = "echo"

[[agents]]
id = "assistant"
model = "fake/small"
models = ["fake/large"]
tools = ["office"]
max_steps = 3

[[agents]]
id = "scripted"
model = "fake/small"

[[tools]]
name = "office"
command = ["never-started"]
approval = "none"
overrides = [
  { tool = "deploy", approval = "admin" },
  { tool = "mail", approval = "requester" },
  { tool = "wipe", approval = "admin", second_person = true },
]

[[channels]]
name = "irc"
plugin = "fake"
external = true
service_token = "` + Secret + `"
bindings = [
  { channel = "den", agent = "assistant", default_role = "operator", principals = [{ id = "boss", role = "admin", user = "root@example.com" }] },
  { direct = true, agent = "assistant", default_role = "operator" },
]

[[channels]]
name = "club"
plugin = "fake"
external = true
service_token = "the-service-token-of-the-club"
pairing = { agent = "assistant" }
`

// Gateway is one installation, and the node that serves it now.
type Gateway struct {
	Chat   *chat.Service
	Store  *store.Store
	Bus    *bus.Bus
	Config *config.Current

	Model   *Model
	Tools   *Tools
	Agent   *Agent
	Outside *Outside
	// Ada and Bob are members, and Root is an admin.
	Ada, Bob, Root auth.Principal

	t          *testing.T
	dir        string
	configText string
	stopLoops  func()
	// messages numbers the channels' messages.
	messages int
}

// Run runs a test in parallel with others, on a new installation. extraConfig is TOML that starts with a table's header.
// Fake time starts at midnight UTC on Saturday 1 January 2000.
func Run(t *testing.T, extraConfig string, test func(*testing.T, *Gateway)) {
	t.Helper()
	t.Parallel()
	database := emptyDatabase()
	synctest.Test(t, func(t *testing.T) {
		g := &Gateway{t: t, dir: t.TempDir(), configText: baseConfig + extraConfig, Model: newModel(), Tools: &Tools{}, Agent: &Agent{}, Outside: &Outside{}}
		g.Config = config.NewCurrent(g.parseConfig())
		expect.NoError(t, os.MkdirAll(g.Config.Storage().Dir, 0o700))
		expect.NoError(t, os.WriteFile(filepath.Join(g.dir, store.SQLiteFile), database, 0o600))
		g.Store = Must(store.Open(t.Context(), g.dir, ""))
		t.Cleanup(func() { expect.NoError(t, g.Store.Close()) })
		g.Ada = g.AddUser("ada@example.com", config.DefaultTenant, auth.RoleMember)
		g.Bob = g.AddUser("bob@example.com", config.DefaultTenant, auth.RoleMember)
		g.Root = g.AddUser("root@example.com", config.DefaultTenant, auth.RoleAdmin)
		g.startNode()
		test(t, g)
	})
}

// emptyDatabase is a migrated SQLite file. Copying it is quicker than migrating one for each test.
var emptyDatabase = sync.OnceValue(func() []byte {
	dir := Must(os.MkdirTemp("", "parley-chattest-"))
	defer os.RemoveAll(dir)
	if err := Must(store.Open(context.Background(), dir, "")).Close(); err != nil {
		panic(err)
	}
	return Must(os.ReadFile(filepath.Join(dir, store.SQLiteFile)))
})

func (g *Gateway) parseConfig() config.Config {
	return Must(config.Parse(filepath.Join(g.dir, "parley.toml"), []byte(g.configText)))
}

// startNode joins as the only node, which declares all earlier ones dead.
func (g *Gateway) startNode() {
	g.serveAs(Must(chat.Join(g.t.Context(), g.Store, nil, g.logger())))
}

func (g *Gateway) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(g.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
}

// ReplaceNode goes on with a node that the test has joined itself.
func (g *Gateway) ReplaceNode(node *chat.Node) {
	g.stopLoops()
	g.serveAs(node)
}

func (g *Gateway) serveAs(node *chat.Node) {
	logger := g.logger()
	g.Bus = Must(bus.New(bus.Options{}))
	agents := agent.NewRunnerWith(g.Config, logger, agent.Overrides{
		Agents:    map[string]agent.Agent{"scripted": g.Agent},
		Providers: map[string]provider.Provider{"fake": g.Model},
		Tools:     map[string]tool.Source{"office": g.Tools},
		Clients:   map[string]outside.Client{"outside": g.Outside.client()},
	})
	g.t.Cleanup(agents.Close)
	service := chat.New(chat.Deps{Config: g.Config, Store: g.Store, Bus: g.Bus, Node: node, Agents: agents, Logger: logger})
	ctx, cancel := context.WithCancel(context.Background())
	var loops sync.WaitGroup
	loops.Go(func() { service.Run(ctx) })
	g.Chat = service
	g.stopLoops = func() {
		cancel()
		loops.Wait()
	}
	g.t.Cleanup(func() {
		cancel()
		service.Drain(ctx)
		loops.Wait()
	})
	synctest.Wait()
}

// Crash starts a new node in place of one that is frozen. The old node's runs are left as they were, and wake up when their model does.
func (g *Gateway) Crash() {
	g.stopLoops()
	g.startNode()
}

// Restart shuts the node down with no time to finish its turns, and starts another after the downtime.
func (g *Gateway) Restart(downtime time.Duration) {
	g.stopLoops()
	expired, cancel := context.WithCancel(context.Background())
	cancel()
	g.Chat.Drain(expired)
	Pass(downtime)
	g.startNode()
}

// EditConfig replaces a piece of the configuration and reloads it. With an empty old, it appends.
func (g *Gateway) EditConfig(old, replacement string) {
	g.t.Helper()
	expect.Contains(g.t, g.configText, old)
	if old == "" {
		g.configText += "\n" + replacement
	} else {
		g.configText = strings.Replace(g.configText, old, replacement, 1)
	}
	Must(g.Config.Replace(g.parseConfig()))
}

// AddUser creates a user who has no password.
func (g *Gateway) AddUser(email, tenant string, role auth.Role) auth.Principal {
	user := Must(auth.NewAccounts(g.Store, "secret").AddUser(g.t.Context(), auth.NewUser{Email: email, Tenant: tenant, Role: role}))
	return Must(auth.PrincipalOf(user))
}

// SQL runs a statement on the database, past the store. It is how a test makes the database fail.
func (g *Gateway) SQL(statement string) {
	g.t.Helper()
	db := Must(sql.Open("sqlite", filepath.Join(g.dir, store.SQLiteFile)))
	defer db.Close()
	Must(db.Exec(statement))
}

// FailWrites makes every such write fail as a broken disk would, until mend is called. An event is "INSERT ON steps", for one.
func (g *Gateway) FailWrites(event string) (mend func()) {
	g.SQL(`CREATE TRIGGER broken BEFORE ` + event + ` BEGIN SELECT json('not JSON'); END`)
	return func() { g.SQL(`DROP TRIGGER broken`) }
}

// Pass lets fake time go by, and returns once all that was due in it has happened.
func Pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// Must returns the value of a call that is not expected to fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Err returns the error of a call whose value does not matter.
func Err[T any](_ T, err error) error { return err }
