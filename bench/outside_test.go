//go:build peers && linux

package bench

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// bareRequest is one that each of the agents answers as it does a turn.
const bareRequest = `{"jsonrpc":"2.0","id":1,"method":"session/prompt"}` + "\n"

// instantAgent is the keys that lead the gateway to an agent, and one exchange with such an agent that leaves the gateway out.
type instantAgent struct {
	keys string
	ask  func() error
}

func startAgent(t *testing.T, kind string) instantAgent {
	if kind == "acp" {
		return startACPAgent(t)
	}
	server := httptest.NewServer(map[string]http.HandlerFunc{"http": answerHTTP, "agui": answerAGUI, "a2a": answerA2A}[kind])
	t.Cleanup(server.Close)
	keys := fmt.Sprintf("url = %q", server.URL)
	if kind == "http" {
		keys += `, secret = "whsec_c2lnbnMgZWFjaCByZXF1ZXN0IG9mIHRoZSBiZW5jaG1hcms="`
	}
	return instantAgent{keys, func() error { return post(server.URL, bareRequest) }}
}

func startACPAgent(t *testing.T) instantAgent {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.Command(self)
	cmd.Env = []string{asACPAgent + "=1"}
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		must(t, in.Close())
		must(t, cmd.Wait())
	})
	lines := bufio.NewReader(out)
	return instantAgent{fmt.Sprintf(`command = [%q], env = { %s = "1" }`, self, asACPAgent), func() error {
		_, err := io.WriteString(in, bareRequest)
		for line := ""; err == nil && !strings.Contains(line, "stopReason"); {
			line, err = lines.ReadString('\n')
		}
		return err
	}}
}

// TestOneOutsideTurn is TestOneTurn for each kind of outside agent. The goal is at most 5 ms added.
func TestOneOutsideTurn(t *testing.T) {
	for _, kind := range []string{"http", "agui", "a2a", "acp"} {
		t.Run(kind, func(t *testing.T) {
			compare(t, side{"Parley", func(t *testing.T) figures {
				agent := startAgent(t, kind)
				s := startParley(t, fmt.Sprintf(`agents = [{ id = "outside", kind = %q, %s }]`, kind, agent.keys))
				c := s.connect(t, 1)[0]
				c.agentID = "outside"
				s.profile(t, 3)
				whole := medianTime(t, func(i int) error { return c.turn(fmt.Sprint("c", i/turnsInConversation)) })
				if s.model.lastRequestBytes.Load() > 0 {
					t.Fatal("the model has answered in the agent's place")
				}
				own := medianTime(t, func(int) error { return agent.ask() })
				return figures{"time added, ms": whole - own, "one disk flush, ms": flushTime(t, s.Dir)}
			}})
		})
	}
}
