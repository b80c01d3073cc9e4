//go:build peers && linux

package bench

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// These agents answer each message at once, with one token. Like the mock model they check and keep nothing.
const (
	oneToken = "0:0 "
	// asACPAgent is the variable that makes the test binary an agent on its stdio.
	asACPAgent = "BENCH_ACP_AGENT"
)

func answerHTTP(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"text":%q}`, oneToken)
}

func writeEvents(w http.ResponseWriter, events ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		fmt.Fprintf(w, "data: %s\n\n", event)
	}
}

func answerAGUI(w http.ResponseWriter, r *http.Request) {
	var input struct{ ThreadID, RunID string }
	if err := json.NewDecoder(r.Body).Decode(&input); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	run := fmt.Sprintf(`"threadId":%q,"runId":%q`, input.ThreadID, input.RunID)
	message := fmt.Sprintf(`"messageId":%q`, rand.Text())
	writeEvents(w,
		`{"type":"RUN_STARTED",`+run+`}`,
		`{"type":"TEXT_MESSAGE_START","role":"assistant",`+message+`}`,
		`{"type":"TEXT_MESSAGE_CONTENT","delta":"`+oneToken+`",`+message+`}`,
		`{"type":"TEXT_MESSAGE_END",`+message+`}`,
		`{"type":"RUN_FINISHED",`+run+`}`)
}

// call is a request of JSON-RPC, with what A2A and ACP agents read of it.
type call struct {
	ID     json.RawMessage
	Method string
	Params struct {
		SessionID string
		Message   struct{ ContextID string }
	}
}

func (c call) result(format string, args ...any) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, c.ID, fmt.Sprintf(format, args...))
}

// answerA2A streams a task, which costs the gateway more than a bare message: it stores the task's ID.
func answerA2A(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet {
		fmt.Fprintf(w, `{"supportedInterfaces":[{"url":"http://%s/","protocolBinding":"JSONRPC","protocolVersion":"1.0"}],"capabilities":{"streaming":true}}`, r.Host)
		return
	}
	var c call
	if err := json.NewDecoder(r.Body).Decode(&c); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	task, context := rand.Text(), c.Params.Message.ContextID
	if context == "" {
		context = rand.Text()
	}
	writeEvents(w,
		c.result(`{"task":{"id":%q,"contextId":%q,"status":{"state":"TASK_STATE_WORKING"}}}`, task, context),
		c.result(`{"artifactUpdate":{"taskId":%q,"contextId":%q,"artifact":{"artifactId":"a","parts":[{"text":%q}]}}}`, task, context, oneToken),
		c.result(`{"statusUpdate":{"taskId":%q,"contextId":%q,"status":{"state":"TASK_STATE_COMPLETED"}}}`, task, context))
}

func serveACP(in io.Reader, out io.Writer) {
	const chunk = `{"jsonrpc":"2.0","method":"session/update","params":{"sessionId":%q,` +
		`"update":{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}}}`
	for requests := json.NewDecoder(in); ; {
		var c call
		if requests.Decode(&c) != nil {
			return
		}
		switch c.Method {
		case "initialize":
			fmt.Fprintln(out, c.result(`{"protocolVersion":1}`))
		case "session/new":
			fmt.Fprintln(out, c.result(`{"sessionId":%q}`, rand.Text()))
		case "session/prompt":
			fmt.Fprintf(out, chunk+"\n%s\n", c.Params.SessionID, oneToken, c.result(`{"stopReason":"end_turn"}`))
		}
	}
}
