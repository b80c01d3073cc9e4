package agentpeer

import (
	"encoding/json"
	"net/http"
)

// Reply makes the agent act. A kind skips what its protocol cannot say.
type Reply struct {
	// Cancelled is closed when the agent has been told to stop, or has ended.
	Cancelled <-chan struct{}
	writer    http.ResponseWriter
}

type object = map[string]any

func (r *Reply) send(action string, detail any) {
	// Each fails only once the agent has gone.
	_ = json.NewEncoder(r.writer).Encode(object{action: detail})
	_ = http.NewResponseController(r.writer).Flush()
}

// Text streams each piece by itself.
func (r *Reply) Text(pieces ...string) {
	for _, piece := range pieces {
		r.send("text", piece)
	}
}

// Thought streams reasoning.
func (r *Reply) Thought(text string) { r.send("thought", text) }

// ToolStart reports a call of one of the agent's own tools.
func (r *Reply) ToolStart(id, name string) { r.send("toolStart", object{"id": id, "name": name}) }

// ToolEnd reports that call's end.
func (r *Reply) ToolEnd(id string, failed bool) {
	r.send("toolEnd", object{"id": id, "failed": failed})
}

// File adds a file to the answer.
func (r *Reply) File(file File) { r.send("file", file) }

// Usage reports tokens.
func (r *Reply) Usage(input, output int) { r.send("usage", object{"input": input, "output": output}) }

// Ask requests permission for a call. The Handler must then return, and is called again with the answer.
func (r *Reply) Ask(id, name string, arguments map[string]any) {
	r.send("ask", object{"id": id, "name": name, "arguments": arguments})
}

// Question ends the answer with a question, which the next message answers.
func (r *Reply) Question(text string) { r.send("question", text) }

// Fail ends the answer with the protocol's own kind of failure.
func (r *Reply) Fail(text string) { r.send("fail", text) }

// Crash drops the gateway's connection, or ends the process of kind acp.
func (r *Reply) Crash() { r.send("crash", true) }

// Wait reports whether signal came before the answer was cancelled.
func (r *Reply) Wait(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	case <-r.Cancelled:
		return false
	}
}
