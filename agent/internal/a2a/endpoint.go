package a2a

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
)

const (
	// A history repeats the files that were sent, so it is asked for only where it is read.
	noHistory     = 0
	recentHistory = 100
	// listedTasks is how many of a context's latest tasks are searched for a message, and listedOfAll how many if it has no context yet.
	listedTasks = 5
	listedOfAll = 50
)

// endpoint is an agent as its card describes it. The errors of its calls are *outside.Error, and quote nothing but in Said.
type endpoint struct {
	calls      a2aclient.Transport
	discovered time.Time
	binding    sdk.TransportProtocol
	tenant     string
	// address is where requests go, and declared is what the card has in its place.
	address  *url.URL
	declared string

	streams, takesOnlyText, needsExtension bool
	// keepsTasks says whether the agent still knows a task after its end. It is nil until that has been tried.
	keepsTasks atomic.Pointer[bool]
}

type events = iter.Seq2[sdk.Event, error]

var version = a2aclient.ServiceParams{sdk.SvcParamVersion: {string(sdk.Version)}}

func (c *Client) newEndpoint(card *card, offered sdk.AgentInterface, address *url.URL) *endpoint {
	client := &http.Client{Transport: &responseFilter{next: c.transport, limit: c.options.EventBytes()}}
	calls := a2aclient.NewJSONRPCTransport(address.String(), client)
	if offered.ProtocolBinding == sdk.TransportProtocolHTTPJSON {
		calls = a2aclient.NewRESTTransport(address, client)
	}
	return &endpoint{
		calls:          calls,
		discovered:     time.Now(),
		binding:        offered.ProtocolBinding,
		tenant:         offered.Tenant,
		address:        address,
		declared:       offered.URL,
		streams:        card.Capabilities.Streaming,
		takesOnlyText:  card.takesOnlyText(),
		needsExtension: slices.ContainsFunc(card.Capabilities.Extensions, func(e extension) bool { return e.Required }),
	}
}

// send yields the answer's events. Without streaming that is one event, most often a task that has just begun.
func (e *endpoint) send(ctx context.Context, message *sdk.Message) events {
	config := &sdk.SendMessageConfig{HistoryLength: new(noHistory), ReturnImmediately: !e.streams}
	request := &sdk.SendMessageRequest{Tenant: e.tenant, Config: config, Message: message}
	if e.streams {
		return translated(ctx, e.calls.SendStreamingMessage(ctx, version, request))
	}
	return func(yield func(sdk.Event, error) bool) {
		result, err := e.calls.SendMessage(ctx, version, request)
		yield(result, translate(err))
	}
}

func (e *endpoint) subscribe(ctx context.Context, id sdk.TaskID) events {
	return translated(ctx, e.calls.SubscribeToTask(ctx, version, &sdk.SubscribeToTaskRequest{Tenant: e.tenant, ID: id}))
}

func translated(ctx context.Context, stream events) events {
	return func(yield func(sdk.Event, error) bool) {
		for event, err := range stream {
			if !yield(incomingOf(ctx).restore(event), translate(err)) {
				return
			}
		}
	}
}

func (e *endpoint) get(ctx context.Context, id sdk.TaskID, history int) (*sdk.Task, error) {
	task, err := e.calls.GetTask(ctx, version, &sdk.GetTaskRequest{Tenant: e.tenant, ID: id, HistoryLength: &history})
	if err == nil && task.ID != id {
		err = errNonsense
	}
	if err != nil {
		return nil, translate(err)
	}
	return task, nil
}

func (e *endpoint) cancel(ctx context.Context, id sdk.TaskID) error {
	_, err := e.calls.CancelTask(ctx, version, &sdk.CancelTaskRequest{Tenant: e.tenant, ID: id})
	return translate(err)
}

// find returns the task that has the message, or nothing if the agent lists none. The context may be empty.
func (e *endpoint) find(ctx context.Context, contextID, messageID string) (sdk.TaskInfo, error) {
	request := &sdk.ListTasksRequest{Tenant: e.tenant, ContextID: contextID, PageSize: listedTasks, HistoryLength: new(recentHistory)}
	if contextID == "" {
		request.PageSize = listedOfAll
	}
	listed, err := e.calls.ListTasks(ctx, version, request)
	if err != nil {
		return sdk.TaskInfo{}, translate(err)
	}
	for _, task := range listed.Tasks {
		if task != nil && hasMessage(task, messageID) {
			return task.TaskInfo(), nil
		}
	}
	return sdk.TaskInfo{}, nil
}

func hasMessage(task *sdk.Task, id string) bool {
	return slices.ContainsFunc(task.History, func(m *sdk.Message) bool { return m != nil && m.ID == id })
}
