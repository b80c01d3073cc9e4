//go:build peers

package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/agentpeer"
	"github.com/parley/parley/internal/testing/harness"
)

const besideThePeers = `
[[agents]]
id = "eager"
kind = "acp"
command = ["node", %q]
approval = "requester"

[[agents]]
id = "assistant"
model = "fake/small"

[[providers]]
name = "fake"
kind = "openai"
base_url = %q
`

func TestConsoleWithOutsideAgents(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	answer := func(call agentpeer.Call, reply *agentpeer.Reply) {
		// An ACP agent's prompt has the message in its last line.
		text := call.Text[strings.LastIndex(call.Text, "\n")+1:]
		switch {
		case call.Allowed != nil && *call.Allowed:
			reply.Wait(s.releases)
			reply.ToolEnd("build", false)
			reply.Text("It is built.")
		case call.Allowed != nil:
			reply.Text("I did not build it.")
		case text == "build":
			reply.Text("I will build it.")
			reply.Ask("build", "execute", object{"command": "make all"})
		case text == "look":
			reply.ToolStart("look", "Read "+strings.Repeat("folder/", 20))
			reply.ToolStart("miss", "search")
			reply.ToolEnd("miss", true)
			reply.Wait(s.releases)
			reply.ToolEnd("look", false)
			reply.Text("I have looked.")
		case text == "crash":
			reply.Crash()
		default:
			reply.Text("re: ", text)
		}
	}
	coder, flow := agentpeer.Start(t, "acp", answer), agentpeer.Start(t, "http", answer)
	s.orders = map[string]func(func(string) string) any{"/flow-calls": func(func(string) string) any { return len(flow.Calls()) }}
	s.config = coder.Config("coder", `approval = "requester"`, "max_processes = 1") + flow.Config("flow") +
		fmt.Sprintf(besideThePeers, filepath.Join(harness.Root(t), "e2e", "peers", "eager-agent.js"), s.model.URL)
	s.play("suites/outside")
}
