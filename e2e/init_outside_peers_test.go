//go:build peers

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/agentpeer"
	"github.com/parley/parley/internal/testing/harness"
)

func TestFromInitToAReplyOfEachKindOfAgent(t *testing.T) {
	t.Parallel()
	for _, kind := range agentpeer.Kinds {
		t.Run(kind, func(t *testing.T) {
			g := harness.New(t)
			var peerEnv []string
			if kind == "http" {
				// The agent refuses a request that is not signed with the secret that init makes.
				told := g.Run("init", "--kind", "http", "--url", "http://127.0.0.1:1/").Succeed()
				secret := regexp.MustCompile(`export AGENT_SIGNING_SECRET=(\S+)`).FindStringSubmatch(told)[1]
				g.Env = append(g.Env, "AGENT_SIGNING_SECRET="+secret)
				peerEnv = []string{"SECRET=" + secret}
			}
			peer := agentpeer.Start(t, kind, func(_ agentpeer.Call, reply *agentpeer.Reply) { reply.Text("Hello, ", "Ada.") }, peerEnv...)
			answers, entryEnd := []string{kind, peer.URL, "", ""}, ""
			if kind == "acp" {
				answers[1] = fmt.Sprintf(`node "%s"`, filepath.Join(harness.Root(t), "e2e", "peers", "agents", "acp.js"))
				entryEnd = regexp.MustCompile(`env\.DIRECTOR.*`).FindString(peer.Config("assistant"))
			}
			g.RunWithInput(strings.Join(answers, "\n")+"\n", "init", "--force").Succeed()

			// The edits point the file at this test's own addresses.
			path := filepath.Join(g.Dir, "parley.toml")
			text, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(path, []byte(strings.Replace(string(text), "127.0.0.1:14242", g.Addr, 1)+entryEnd), 0o600))
			contains(t, g.Run("config", "check").Succeed(), "Providers: 0", "assistant over "+kind)
			report := g.Run("doctor").Succeed()
			contains(t, report, "agent assistant")
			equal(t, "whether doctor warns, or checks a model", regexp.MustCompile(`(?m)^warning|^\w+ +model `).MatchString(report), false)
			equal(t, "the turns that doctor sent", len(peer.Calls()), 0)

			g.Start()
			g.AwaitOutput(`agent "assistant" of kind ` + kind)
			equal(t, "the reply", g.Run("chat", "hello").Succeed(), "Hello, Ada.\n")
		})
	}
}

func TestTerminalChatWithACodingAgent(t *testing.T) {
	t.Parallel()
	peer := agentpeer.Start(t, "acp", func(call agentpeer.Call, reply *agentpeer.Reply) {
		switch {
		case call.Allowed != nil:
			reply.Text(fmt.Sprint("allowed: ", *call.Allowed))
		case strings.HasSuffix(call.Text, "build"):
			reply.Ask("c1", "execute", object{"command": "make"})
		default:
			reply.Text("re: ", call.Text[strings.LastIndex(call.Text, "\n")+1:])
		}
	})
	g := harness.Start(t, peer.Config("coder"), "[[agents]]\nid = 'other'\nkind = 'http'\nurl = 'http://127.0.0.1:1/'")
	chat := g.RunWithInput("build\n/approve\n/review it all\n/retry\n", "chat")
	equal(t, "the replies", chat.Succeed(), "allowed: true\nre: /review it all\nre: /review it all\n")
	contains(t, chat.Stderr(), "that has to wait: execute on coder", "may repeat an action")

	equal(t, "the reply", g.RunWithInput("/review\n", "chat", "--agent", "coder").Succeed(), "re: /review\n")
	contains(t, g.RunWithInput("/review\n", "chat", "--agent", "other").Fail(), "other has no command /review")
}
