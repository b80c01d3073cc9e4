//go:build peers

package chaos

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/crashcheck"
)

const (
	// answerWait is how long a client waits on a node before it tries another.
	answerWait = 5 * time.Second
	retryPause = 100 * time.Millisecond
)

type object = map[string]any

// anyNode may return one that is down or frozen.
func (r *run) anyNode() string { return r.nodes[rand.N(len(r.nodes))].URL }

// open makes one request as the owner. Unlike the harness, it takes a node that is away for no failure of the test.
func (r *run) open(ctx context.Context, method, url, accept string, body []byte) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Close = true
	req.Header.Set("Authorization", "Bearer "+r.token)
	req.Header.Set("Accept", accept)
	req.Header.Set("Content-Type", "text/plain")
	if json.Valid(body) {
		req.Header.Set("Content-Type", "application/json")
	}
	return http.DefaultClient.Do(req)
}

func (r *run) try(ctx context.Context, method, url string, body []byte) (status int, answer []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	response, err := r.open(ctx, method, url, "*/*", body)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}

// insist repeats a request, on the nodes that pick returns, until one is able to answer. It returns nil once ctx has ended.
// A status of 400 or more fails the test unless it is tolerated.
func (r *run) insist(ctx context.Context, pick func() string, method, path string, body []byte, tolerated ...int) []byte {
	for ctx.Err() == nil {
		status, answer, err := r.try(ctx, method, pick()+path, body)
		if err != nil || status == http.StatusServiceUnavailable {
			_ = backoff.Sleep(ctx, retryPause)
			continue
		}
		if status >= http.StatusBadRequest && !slices.Contains(tolerated, status) {
			r.t.Errorf("%s %s: %d %s", method, path, status, answer)
		}
		return answer
	}
	return nil
}

// fetch returns the zero value once ctx has ended.
func fetch[T any](ctx context.Context, r *run, method, path string, body []byte) (value T) {
	answer := r.insist(ctx, r.anyNode, method, path, body)
	if err := json.Unmarshal(answer, &value); answer != nil && err != nil {
		r.t.Errorf("%s %s: %v", method, path, err)
	}
	return value
}

// compose returns a client's request for a message, once its file is uploaded.
func (r *run) compose(ctx context.Context, conversation, message string) object {
	script := scriptOf(message)
	request := object{"conversationId": conversation, "content": message, "clientMessageId": message, "agentId": cmp.Or(script.agent, usualAgent)}
	if script.fileName != "" {
		file := fetch[struct{ ID string }](ctx, r, http.MethodPost, "/api/attachments?name="+script.fileName, []byte(crashcheck.FileFor(message)))
		request["attachments"] = []object{{"id": file.ID}}
	}
	return request
}

// approvalRequest is a tool call that waits for its sender.
type approvalRequest struct{ ApprovalID, Arguments string }

// decision returns what the script has the sender say to a request, and notes the moment of a yes. It is called just before that is said.
func (r *run) decision(request approvalRequest) string {
	message := crashcheck.MessagesIn(request.Arguments)[0]
	decision := scriptOf(message).decision
	if decision == "approve" {
		r.approvals.Add(crashcheck.Act{Message: message, At: time.Now()})
	}
	return decision
}

// decide answers a request over REST. A conflict means that an earlier try got through.
func (r *run) decide(ctx context.Context, request approvalRequest) {
	r.insist(ctx, r.anyNode, http.MethodPost, "/api/approvals/"+request.ApprovalID+"/"+r.decision(request), nil, http.StatusConflict)
}
