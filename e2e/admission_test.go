package e2e_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/faketelegram"
	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/overload"
)

// smallServer is a model that serves so many calls at once, and refuses the rest.
type smallServer struct {
	capacity, refusal int

	mu               sync.Mutex
	serving, refused int
}

func (m *smallServer) answer(_ *fakemodel.Request, s *fakemodel.Stream) {
	if !m.enter() {
		s.Fail(m.refusal, "too many requests")
		return
	}
	s.Pause(200 * time.Millisecond)
	s.Text("done")
	m.mu.Lock()
	defer m.mu.Unlock()
	m.serving--
}

func (m *smallServer) enter() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.serving == m.capacity {
		m.refused++
		return false
	}
	m.serving++
	return true
}

// answerAll has 30 turns at once on each node, and returns how many calls the model refused.
func (m *smallServer) answerAll(t *testing.T, nodeCount int, providerKeys ...string) (refused int) {
	t.Parallel()
	nodes := []*harness.Gateway{harness.Start(t, harness.Agent(fakemodel.New(t, m.answer).URL, providerKeys...))}
	for len(nodes) < nodeCount {
		nodes = append(nodes, nodes[0].AddNode())
	}
	token := nodes[0].AddUser(ada)
	must(t, overload.AtOnce(nodeCount, func(i int) error {
		return overload.Member{Addr: nodes[i].Addr, Token: token, Prompt: "hello"}.Turns(t.Context(), 30)
	}))
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.refused
}

// waitForAFullProvider holds on one node, and on a cluster of two.
func waitForAFullProvider(t *testing.T, nodes int) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		t.Run(fmt.Sprint("the limit is learnt from ", status), func(t *testing.T) {
			model := &smallServer{capacity: 5, refusal: status}
			if refused := model.answerAll(t, nodes, "retries = 0"); refused > 60*nodes {
				t.Errorf("%d calls were refused", refused)
			}
		})
	}
	t.Run("a configured limit is never passed", func(t *testing.T) {
		model := &smallServer{capacity: 5, refusal: http.StatusTooManyRequests}
		equal(t, "refused calls", model.answerAll(t, nodes, "max_concurrent = 5"), 0)
	})
}

func TestTurnsWaitForAFullProvider(t *testing.T) {
	t.Parallel()
	waitForAFullProvider(t, 1)
}

func TestAClientSeesItsWaitAndCanStop(t *testing.T) {
	w := newStoppedWorld(t)
	w.Configure(harness.Agent(w.model.URL, "max_concurrent = 1"))
	w.open()
	client := w.Connect(w.token)
	client.Send("first", "hold one")
	w.model.Await(1)

	client.Send("stopped", "never asked")
	contains(t, string(client.Next("agent:waiting").Raw), `"conversationId":"stopped"`, `"reason":"model"`)
	client.Accepted("abort", object{"conversationId": "stopped"})
	equal(t, "the stopped turn", client.Turn("stopped").End.Status, "aborted")

	stream := w.api.Stream(http.MethodPost, "/api/chat", object{"conversationId": "streamed", "content": "over REST"})
	messageID := stream.Next("message:ack").MessageID
	stream.Next("agent:waiting")
	terminal := w.RunWithInput("in a terminal\n", "chat", "--token", w.token)
	terminal.AwaitOutput("Waiting for the model")
	w.release()
	completed(t, stream.Turn("streamed"), "re: over REST")
	contains(t, terminal.Succeed(), "re: in a terminal")
	equal(t, "calls for the stopped turn", w.calls("never asked"), 0)
	contains(t, w.Run("trace", messageID).Succeed(), "in the queue for model")
}

func TestAChatSeesItsWait(t *testing.T) {
	tg := faketelegram.New()
	t.Cleanup(tg.Close)
	w := newStoppedWorld(t)
	w.Configure(harness.Agent(w.model.URL, "max_concurrent = 1"), fmt.Sprintf(`[[channels]]
name = "telegram"
plugin = "telegram"
settings = { token = %q, api_url = %q }
bindings = [{ direct = true, agent = "assistant", default_role = "operator" }]`, faketelegram.Token, tg.URL))
	w.open()
	channel := w.Channel("telegram")
	channel.Await("connected")
	w.Connect(w.token).Send("first", "hold one")
	w.model.Await(1)

	tg.Say(faketelegram.Message{Chat: 7, From: 7, Text: "hello"})
	shows := func(text string) func() bool {
		return func() bool {
			shown := tg.Shown(7)
			return len(shown) == 1 && strings.HasPrefix(shown[0].Text, text)
		}
	}
	harness.Eventually(t, "the notice", shows("Waiting for the model"))
	w.release()
	harness.Eventually(t, "the reply in its place", shows("re: hello"))
}
