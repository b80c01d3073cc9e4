// Package httpagent is the client of an agent that answers one plain HTTP request for each turn.
//
// Guarantees:
//   - A turn is one POST, and so is each decision on an approval that it asks for. Each has an Idempotency-Key of its own.
//   - An answer that is cut short is never taken for a whole one, wherever HTTP or the answer's format can tell.
//   - No URL in an answer is fetched.
package httpagent

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/internal/outside"
)

type client struct {
	endpoint   *oncehttp.Endpoint
	secret     string
	eventBytes int
}

// New opens nothing until a turn needs it.
func New(options outside.Options) outside.Client {
	return &client{endpoint: oncehttp.NewEndpoint(options.URL, options.Headers.HTTP()), secret: options.Secret, eventBytes: options.EventBytes()}
}

// session is what is kept between an answer that asks for approval and the decision.
type session struct {
	Asked *approval `json:"asked,omitempty"`
}

func (c *client) Answer(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
	history, err := host.History(ctx)
	if err != nil {
		return outside.Result{}, err
	}
	body, err := encodeRequest(turn, history)
	if err != nil {
		return outside.Result{}, err
	}
	header, err := c.header(turn, body)
	if err != nil {
		return outside.Result{}, err
	}
	if err := host.Dispatch(ctx, nil); err != nil {
		return outside.Result{}, err
	}
	answer, err := c.endpoint.Post(oncehttp.WithAlive(ctx, host.Alive), header, body)
	if err != nil {
		return outside.Result{}, err
	}
	defer answer.Close()

	reply := &reply{host: host, limit: c.eventBytes}
	err = reply.read(ctx, answer)
	if reply.usage != nil {
		host.Used(*reply.usage)
	}
	if err != nil {
		return outside.Result{}, err
	}
	return conclude(turn, host, reply.asked)
}

// conclude keeps the approval that the answer asked for, or forgets an earlier one.
func conclude(turn outside.Turn, host outside.Host, asked *approval) (result outside.Result, err error) {
	if asked == nil && turn.State == nil {
		return result, nil
	}
	state, err := json.Marshal(session{Asked: asked})
	if err != nil {
		return result, err
	}
	if asked != nil {
		call := outside.ToolCall{ID: asked.ID, Name: asked.Name, Title: asked.Title}
		result.Requests = []outside.Request{{ToolCall: call, Arguments: asked.Arguments}}
	}
	return result, host.Keep(state)
}

func (c *client) header(turn outside.Turn, body []byte) (http.Header, error) {
	key := string(turn.ID)
	if turn.Round > 0 {
		// No dot, which separates the signed parts of a Standard Webhook.
		key = fmt.Sprintf("%s-%d", turn.ID, turn.Round)
	}
	header := http.Header{"Idempotency-Key": {key}, "Accept": {"application/json, text/event-stream, text/plain"}}
	if c.secret == "" {
		return header, nil
	}
	signer, err := standardwebhooks.NewWebhook(c.secret)
	if err != nil {
		return nil, outside.Errorf(outside.Refused, "its secret is not whsec_ followed by base64")
	}
	now := time.Now()
	signature, err := signer.Sign(key, now, body)
	if err != nil {
		return nil, err
	}
	header.Set(standardwebhooks.HeaderWebhookID, key)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return header, nil
}

func (c *client) Check(ctx context.Context) (string, error) { return c.endpoint.Probe(ctx) }

func (c *client) Close() { c.endpoint.Close() }
