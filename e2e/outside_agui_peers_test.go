//go:build peers

package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/agentpeer"
	"github.com/parley/parley/internal/testing/harness"
)

// The peer fails any run that the SDK's schema refuses, that leaves an interrupt open, or that lacks the call which it approves.
func TestAnAGUIThreadKeepsTheRulesOfInterrupts(t *testing.T) {
	peer := agentpeer.Start(t, "agui", func(call agentpeer.Call, reply *agentpeer.Reply) {
		switch {
		case call.Allowed != nil:
			reply.Text(fmt.Sprint("approved: ", *call.Allowed))
		case call.Text == "fly":
			reply.Question("Which city?")
		case call.Text == "refund":
			reply.Thought("It needs approval.")
			reply.Ask("call_0", "refund", object{"order": 7})
		default:
			reply.Text("re: " + call.Text)
		}
	})
	g := harness.Start(t, peer.Config("shop", `approval = "requester"`))
	token := g.AddUser(ada)
	client := g.Connect(token)
	crash := func() {
		g.Kill()
		g.Start()
		client = g.Connect(token)
	}

	completed(t, client.Ask("c", "fly"), "Which city?")
	crash()
	completed(t, client.Ask("c", "Oslo"), "re: Oslo")

	request(t, client, "c", "refund")
	client.Accepted("abort", object{"conversationId": "c"})
	equal(t, "the stopped turn", client.Turn("c").End.Status, "aborted")
	completed(t, client.Ask("c", "yes"), "re: yes")

	id := request(t, client, "c", "refund")
	crash()
	decide(g.API(token), id, "approve").OK()
	harness.Eventually(t, "the reply", func() bool {
		messages := g.API(token).Messages("c")
		return strings.HasSuffix(messages[len(messages)-1].Content, "approved: true")
	})

	completed(t, client.Ask("c", "thanks"), "re: thanks")
	calls := peer.Calls()
	equal(t, "calls", len(calls), 7)
	equal(t, "the thread", calls[6].History, []string{"fly", "Which city?", "Oslo", "re: Oslo", "refund", "yes", "re: yes", "refund", "approved: true"})
	equal(t, "the thread's ID", calls[6].Session, calls[0].Session)
}

func TestAnAGUIAgentGetsEarlierFilesAgain(t *testing.T) {
	peer := agentpeer.Start(t, "agui", func(call agentpeer.Call, reply *agentpeer.Reply) { reply.Text("re: " + call.Text) })
	g := harness.Start(t, peer.Config("shop"))
	token := g.AddUser(ada)
	client := g.Connect(token)
	client.Accepted("message", withFiles("look", uploadFile(g.API(token), "a.txt", "text/plain", "hi")))
	completed(t, client.Turn("c"), "re: look")
	completed(t, client.Ask("c", "and now?"), "re: and now?")
	calls := peer.Calls()
	equal(t, "the files", calls[0].Files, []agentpeer.File{{Name: "a.txt", MimeType: "text/plain", Data: []byte("hi")}})
	// Without its file, the message would say that it had lost it.
	equal(t, "the thread", calls[1].History, []string{"look", "re: look"})
}
