// Package agentpeer runs the outside agents of e2e/peers/agents, which are built on the protocols' own JavaScript SDKs.
// A test's Handler tells them what to do with each message.
package agentpeer

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
)

// Kinds are the outside kinds of agent.
var Kinds = []string{"http", "agui", "a2a", "acp"}

// Call is a message that has reached the agent, or the answer to its request for permission.
type Call struct {
	Session, Text, Model string
	// History holds the earlier messages' texts, where the protocol carries them.
	History []string
	Files   []File
	// Allowed is set for an answer to Reply.Ask, which has only a Session besides.
	Allowed *bool
}

// File is a file on its way to or from the agent.
type File struct {
	Name     string `json:"name"`
	MimeType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

// Handler answers a Call. The agent's answer ends when it returns.
type Handler func(call Call, reply *Reply)

// Peer is an agent of one kind.
type Peer struct {
	// URL is empty for kind acp, which the gateway starts.
	URL string

	t      testing.TB
	kind   string
	script string
	env    []string

	mu      sync.Mutex
	calls   []Call
	process *harness.Process
}

// Start runs an agent until the test ends. Each of env is a further variable, as NAME=value.
func Start(t testing.TB, kind string, handler Handler, env ...string) *Peer {
	t.Helper()
	p := &Peer{t: t, kind: kind, script: filepath.Join(harness.Root(t), "e2e", "peers", "agents", kind+".js")}
	director := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var call Call
		body, err := io.ReadAll(r.Body)
		if err == nil {
			err = json.Unmarshal(body, &call)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		p.mu.Lock()
		p.calls = append(p.calls, call)
		p.mu.Unlock()
		handler(call, &Reply{writer: w, Cancelled: r.Context().Done()})
	}))
	t.Cleanup(func() {
		director.CloseClientConnections()
		director.Close()
	})
	p.env = append([]string{"DIRECTOR=" + director.URL}, env...)
	if kind != "acp" {
		address := harness.FreeAddr(t)
		_, port, _ := net.SplitHostPort(address)
		p.URL, p.env = "http://"+address+"/", append(p.env, "PORT="+port)
		p.Start()
	}
	return p
}

// Start starts the server again after Kill.
func (p *Peer) Start() {
	p.t.Helper()
	cmd := exec.Command("node", p.script)
	cmd.Env = append(os.Environ(), p.env...)
	// The agent ends when this closes, as it does if the tests crash.
	if _, err := cmd.StdinPipe(); err != nil {
		p.t.Fatal(err)
	}
	p.process = harness.Spawn(p.t, cmd)
	p.process.AwaitOutput("listening")
}

// Kill ends the server, and with it all that it has kept in memory.
func (p *Peer) Kill() { p.process.Kill() }

// Config is the entry of the agent with that ID. Each of keys is a further line of it.
func (p *Peer) Config(id string, keys ...string) string {
	where := fmt.Sprintf("url = %q", p.URL)
	if p.kind == "acp" {
		where = fmt.Sprintf("command = [\"node\", %q]", p.script)
		for _, variable := range p.env {
			name, value, _ := strings.Cut(variable, "=")
			where += fmt.Sprintf("\nenv.%s = %q", name, value)
		}
	}
	return fmt.Sprintf("[[agents]]\nid = %q\nkind = %q\n%s\n%s\n", id, p.kind, where, strings.Join(keys, "\n"))
}

// Calls lists what has reached the agent so far.
func (p *Peer) Calls() []Call {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.calls)
}
