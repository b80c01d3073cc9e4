//go:build peers

package chaos

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/crashcheck"
)

// replyWait outlasts a frozen node, so that a caller meets what that sends when it thaws.
const replyWait = 30 * time.Second

// retryable are the codes after which docs/clients.md says to send a message again.
var retryable = []string{"overloaded", "unavailable", "storage_unavailable"}

// caller follows docs/rest.md: it repeats POST /api/chat, on any node, until it has the turn's outcome.
type caller struct {
	*run
	partner
	seen    *crashcheck.Conversation
	streams bool
}

func (r *run) newCaller(name string, streams bool) *caller {
	return &caller{run: r, seen: &crashcheck.Conversation{Name: name, Surface: crashcheck.REST, Answers: map[string]crashcheck.Answer{}}, streams: streams}
}

func (c *caller) conversation() *crashcheck.Conversation { return c.seen }

// await has nothing to wait for, since say returns with the outcome.
func (c *caller) await(context.Context, int) {}

func (c *caller) say(ctx context.Context, message string) {
	ctx, cancel := context.WithCancel(ctx)
	var deciding sync.WaitGroup
	defer deciding.Wait()
	defer cancel()
	if scriptOf(message).decision != "" {
		deciding.Go(func() { c.decideWhenListed(ctx, message) })
	}

	body, _ := json.Marshal(c.compose(ctx, c.seen.Name, message)) // It holds only strings.
	acknowledged := false
	for streams := c.streams; ctx.Err() == nil; {
		stored, answer := c.post(ctx, body, streams)
		if stored && !acknowledged {
			acknowledged = true
			c.seen.Acknowledged = append(c.seen.Acknowledged, message)
		}
		if answer.Status != "" {
			c.seen.Answers[message] = answer
			return
		}
		// Only a stream tells a turn that failed with a retryable code from a request that did.
		streams = streams || stored
		_ = backoff.Sleep(ctx, retryPause)
	}
}

// post makes one try. The answer has no status unless it is the turn's outcome.
func (c *caller) post(ctx context.Context, body []byte, streams bool) (stored bool, answer crashcheck.Answer) {
	ctx, cancel := context.WithTimeout(ctx, replyWait)
	defer cancel()
	accept := "application/json"
	if streams {
		accept = "text/event-stream"
	}
	response, err := c.open(ctx, http.MethodPost, c.anyNode()+"/api/chat", accept, body)
	if err != nil {
		return false, answer
	}
	defer response.Body.Close()
	if streams && response.StatusCode == http.StatusOK {
		return readStream(response.Body)
	}
	var whole struct {
		crashcheck.Answer
		MessageID   string
		Attachments []struct{}
	}
	err = json.NewDecoder(response.Body).Decode(&whole)
	stored = whole.MessageID != ""
	switch {
	case err != nil, slices.Contains(retryable, whole.Code):
		return stored, answer
	case !stored:
		c.t.Errorf("%s was refused with %d %s", body, response.StatusCode, whole.Code)
	}
	if whole.Code != "" {
		whole.Status = "failed"
	}
	whole.Files = len(whole.Attachments)
	return stored, whole.Answer
}

func readStream(body io.Reader) (stored bool, answer crashcheck.Answer) {
	var name string
	for lines := bufio.NewScanner(body); lines.Scan(); {
		field, content, _ := strings.Cut(lines.Text(), ":")
		var event crashcheck.Answer
		if field == "event" {
			name = strings.TrimSpace(content)
		}
		if field != "data" || json.Unmarshal([]byte(content), &event) != nil {
			continue
		}
		switch {
		case name == "message:ack":
			stored = true
		case name == "agent:text":
			answer.Text += event.Text
		case name == "agent:file":
			answer.Files++
		case name == "error":
			answer.Code = event.Code
		case name == "agent:end" && event.Status == "retrying":
			answer = crashcheck.Answer{}
		case name == "agent:end":
			answer.Status = event.Status
			return stored, answer
		}
	}
	return stored, answer
}

// decideWhenListed looks for the message's request in the list, since a request that does not stream shows none.
// It goes on until ctx ends, so that a build which runs the message twice is judged, and does not hang.
func (c *caller) decideWhenListed(ctx context.Context, message string) {
	for backoff.Sleep(ctx, retryPause) == nil {
		for _, open := range fetch[[]struct{ ID, Arguments string }](ctx, c.run, http.MethodGet, "/api/approvals?limit=1000", nil) {
			if slices.Contains(crashcheck.MessagesIn(open.Arguments), message) {
				c.decide(ctx, approvalRequest{open.ID, open.Arguments})
			}
		}
	}
}
