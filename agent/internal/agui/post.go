package agui

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/google/uuid"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/internal/outside"
)

const protocolVersion = "1.0"

// input is a RunAgentInput. Servers from before 1.0 require state, tools, context and forwardedProps.
type input struct {
	ThreadID        string          `json:"threadId"`
	RunID           string          `json:"runId"`
	ProtocolVersion string          `json:"protocolVersion"`
	State           json.RawMessage `json:"state"`
	Messages        []message       `json:"messages"`
	Tools           []struct{}      `json:"tools"`
	Context         []contextEntry  `json:"context"`
	ForwardedProps  map[string]any  `json:"forwardedProps"`
	Resume          []resumeEntry   `json:"resume,omitempty"`
}

type contextEntry struct {
	Description string `json:"description"`
	Value       string `json:"value"`
}

// encodeInput returns the body of the next run.
func (x *exchange) encodeInput(ctx context.Context, resume []resumeEntry) ([]byte, error) {
	// Calls that have no result may stay only while this run settles them.
	var settled []interrupt
	if resume != nil {
		settled = x.session.Open
	}
	messages, err := x.withFiles(ctx, paired(x.session.Messages, settled))
	if err != nil {
		return nil, err
	}
	if !x.session.Snapshots {
		messages = withGapsMarked(messages)
	}
	sender := x.turn.Message.Sender
	in := input{
		ThreadID:        x.turn.SessionID,
		RunID:           x.runID(),
		ProtocolVersion: protocolVersion,
		State:           orEmpty(x.session.State),
		Messages:        messages,
		Tools:           []struct{}{},
		Context:         []contextEntry{},
		ForwardedProps: map[string]any{"parley": map[string]any{
			"turnId":         x.turn.ID,
			"conversationId": x.turn.ConversationID,
			"channel":        x.turn.Channel,
			"sender":         map[string]string{"id": sender.ID, "name": sender.Name},
		}},
		Resume: resume,
	}
	if x.turn.Context != "" {
		in.Context = append(in.Context, contextEntry{Description: "When and where the conversation takes place, and with whom", Value: x.turn.Context})
	}
	for _, earlier := range x.session.Withdrawn {
		in.Context = append(in.Context, contextEntry{Description: aboutWithdrawn, Value: earlier.Text})
	}
	if len(resume) > 0 && x.session.Open[0].Legacy {
		in.Resume = nil
		in.ForwardedProps["command"] = legacyCommand(resume)
	}
	return json.Marshal(in)
}

// run posts a request, shows its events, and applies them to the session. It returns the run even beside an error.
func (x *exchange) run(ctx context.Context, request []byte) (*run, error) {
	r := newRun(x.host, &x.session, x.runID())
	x.runs++
	header := http.Header{"Accept": {"text/event-stream"}, "Idempotency-Key": {r.id}}
	answer, err := x.client.endpoint.Post(oncehttp.WithAlive(ctx, x.host.Alive), header, request)
	if err != nil {
		return r, err
	}
	defer answer.Close()
	if err := answer.Check(); err != nil {
		return r, err
	}
	// Starlette and Node.js send a stream with no type, or as text, unless they are told otherwise.
	if media := answer.MediaType; media != "text/event-stream" && media != "text/plain" && media != "" {
		return r, outside.Errorf(outside.Failed, "its answer is not text/event-stream: check that url is the agent's AG-UI endpoint")
	}
	return r, r.read(ctx, answer, x.client.eventBytes)
}

// runID is the ID of the next run. It is the same if the turn is sent again.
func (x *exchange) runID() string {
	name := fmt.Sprintf("%s %d %d", x.turn.ID, x.turn.Round, x.runs)
	return uuid.NewSHA1(uuid.Nil, []byte(name)).String()
}
