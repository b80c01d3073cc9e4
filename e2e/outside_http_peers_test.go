//go:build peers

package e2e_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/agentpeer"
	"github.com/parley/parley/internal/testing/harness"
)

func TestTheExampleHTTPAgents(t *testing.T) {
	dir := filepath.Join(harness.Root(t), "examples", "http-agent")
	configuration, err := os.ReadFile(filepath.Join(dir, "parley.toml"))
	must(t, err)
	for file, program := range map[string]string{"agent.mjs": "node", "agent.py": "/usr/bin/python3"} {
		t.Run(file, func(t *testing.T) {
			address := harness.FreeAddr(t)
			_, port, _ := net.SplitHostPort(address)
			cmd := exec.Command(program, filepath.Join(dir, file))
			cmd.Env = append(os.Environ(), "PORT="+port)
			harness.Spawn(t, cmd).AwaitOutput("listening")

			g := harness.Start(t, strings.Replace(string(configuration), "127.0.0.1:8700", address, 1))
			client := g.Connect(g.AddUser(ada, "--name", "Ada"))
			completed(t, client.Ask("c", "grüße 🙂"), `Hello, Ada. You said "grüße 🙂", after 0 earlier messages.`)
			completed(t, client.Ask("c", "again"), `Hello, Ada. You said "again", after 2 earlier messages.`)
		})
	}
}

func TestAnHTTPAgentVerifiesTheTurnAndTheDecision(t *testing.T) {
	const secret, other = "whsec_c2VjcmV0IG9mIHRoZSB0ZXN0cw==", "whsec_YW5vdGhlciBzZWNyZXQgYWx0b2dldGhlcg=="
	peer := agentpeer.Start(t, "http", func(call agentpeer.Call, reply *agentpeer.Reply) {
		if call.Allowed == nil {
			reply.Ask("r7", "refund", object{"order": 7})
			return
		}
		reply.Text(fmt.Sprint("approved: ", *call.Allowed))
	}, "SECRET="+secret)
	g := harness.Start(t, peer.Config("shop", fmt.Sprintf("secret = %q", other), `approval = "requester"`))
	token := g.AddUser(ada)
	client := g.Connect(token)
	equal(t, "the code, with another secret", client.Ask("wrong", "refund").Code, "agent_error")
	equal(t, "calls, with another secret", len(peer.Calls()), 0)

	g.Configure(peer.Config("shop", fmt.Sprintf("secret = %q", secret), `approval = "requester"`))
	g.Restart()
	client = g.Connect(token)
	client.Send("c", "refund <order> 7 für 🙂")
	asked := nextTool(t, client, "agent:approval")
	equal(t, "the request", []string{asked.ToolName, asked.Arguments}, []string{"refund", `{"order":7}`})
	decide(g.API(token), asked.ApprovalID, "approve").OK()
	completed(t, client.Turn("c"), "approved: true")
	equal(t, "calls", len(peer.Calls()), 2)
	equal(t, "whether the log has the secret", strings.Contains(g.Logs(), strings.TrimPrefix(secret, "whsec_")), false)
}
