//go:build peers

package chaos

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/crashcheck"
	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/harness"
)

const (
	outsideAgentID = "flow"
	// The first few of the clients, the callers and each platform's chats talk to the outside agent alone.
	outsideClients = 3
	outsideCallers = 2
	outsideChats   = 1
	// outsidePause follows each word. It keeps the few who talk to this agent from using up the run's messages.
	outsidePause = 3 * deltaPause
)

// outsideAgent is of kind http, and not idempotent: it takes each request for a new one, whatever its Idempotency-Key.
type outsideAgent struct {
	url    string
	calls  fakeplatform.Log[crashcheck.ModelCall]
	number atomic.Int64
	// holds has a taker while a fault wants a call that is under way.
	holds chan heldCall
}

// heldCall has sent the first word of its reply, and goes on once release is closed.
type heldCall struct {
	// node is the address of the node that made it.
	node    string
	release chan struct{}
}

func (r *run) startOutsideAgent() *outsideAgent {
	a := &outsideAgent{holds: make(chan heldCall)}
	server := httptest.NewServer(a)
	r.t.Cleanup(server.Close)
	a.url = server.URL
	return a
}

// config has each node send its revision, so that a reload makes it a new client, and its own address.
func (a *outsideAgent) config(revision int) string {
	return fmt.Sprintf(`
[[agents]]
id = %q
kind = "http"
url = %q
headers = { Revision = "%d", Node = "${PARLEY_LISTEN}" }
context_tokens = 2000
`, outsideAgentID, a.url, revision)
}

func (a *outsideAgent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call, whole := a.read(r)
	if !whole {
		http.Error(w, "the request holds no message", http.StatusBadRequest)
		return
	}
	call.Broken = crashcheck.KindOf(call.Message) == crashcheck.Dropped
	a.calls.Add(call)
	// With no byte of an answer, on a kept connection, this is what makes net/http send a request again.
	if call.Broken && call.Number%4 != 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "text/plain")
	for i, word := range crashcheck.Reply(call.Message, call.Number) {
		// Each fails only once the node has gone.
		_, _ = io.WriteString(w, word)
		_ = http.NewResponseController(w).Flush()
		if call.Broken {
			panic(http.ErrAbortHandler)
		}
		if i == 0 {
			a.holdIfWanted(r)
		}
		if backoff.Sleep(r.Context(), outsidePause) != nil {
			return
		}
	}
}

// read fails for a request that a crash has cut short.
func (a *outsideAgent) read(r *http.Request) (call crashcheck.ModelCall, whole bool) {
	var request struct {
		Content string
		History []struct{ Content string }
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &request) != nil {
		return call, false
	}
	named := crashcheck.MessagesIn(request.Content)
	if len(named) == 0 {
		return call, false
	}
	call.Message = named[len(named)-1]
	call.Number = int(a.number.Add(1))
	call.Revision, _ = strconv.Atoi(r.Header.Get("Revision")) // Without one it stays 0, which the checker finds outdated.
	for _, earlier := range request.History {
		call.History = append(call.History, crashcheck.MessagesIn(earlier.Content)...)
	}
	call.History = append(call.History, named...)
	return call, true
}

func (a *outsideAgent) holdIfWanted(r *http.Request) {
	held := heldCall{node: r.Header.Get("Node"), release: make(chan struct{})}
	select {
	case a.holds <- held:
		<-held.release
	default:
	}
}

// killNodeMidAnswer kills a node whose turn the outside agent is answering, which a kill at a random time may miss.
func (r *run) killNodeMidAnswer() {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	for killed := false; !killed; {
		select {
		case held := <-r.outside.holds:
			killed = r.killNodeOf(held)
		case <-ctx.Done():
			return
		}
	}
}

// killNodeOf spares a node that was frozen just after its call.
func (r *run) killNodeOf(held heldCall) (killed bool) {
	defer close(held.release)
	node := r.nodes[slices.IndexFunc(r.nodes, func(node *harness.Gateway) bool { return node.Addr == held.node })]
	if r.isFrozen(node) {
		return false
	}
	// The wait for a call is no part of the fault, and must excuse no failure.
	r.disruption().From = time.Now()
	node.Kill()
	node.Start()
	return true
}
