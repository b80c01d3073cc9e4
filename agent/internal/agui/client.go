// Package agui is the client of an AG-UI agent: protocol 1.0 over server-sent events, and the older events that frameworks still send.
//
// Guarantees:
//   - A session is one thread. Each run gets the thread's messages under the IDs that the agent knows, and the state that it last sent.
//   - A turn's message is in one run as a new message, and a decision is in one run.
//   - Only a decision approves an interrupt. A message never does.
//   - A run that has not ended with RUN_FINISHED is never taken for a whole answer.
package agui

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/parley/parley/agent/internal/oncehttp"
	"github.com/parley/parley/internal/outside"
)

// maxCancelRuns bounds the runs that are spent on an agent that answers each cancellation with another interrupt.
const maxCancelRuns = 3

type client struct {
	endpoint                 *oncehttp.Endpoint
	eventBytes, historyBytes int
}

// New opens nothing until a turn needs it.
func New(options outside.Options) outside.Client {
	return &client{endpoint: oncehttp.NewEndpoint(options.URL, options.Headers.HTTP()), eventBytes: options.EventBytes(), historyBytes: options.HistoryBytes}
}

func (c *client) Check(ctx context.Context) (string, error) { return c.endpoint.Probe(ctx) }

func (c *client) Close() { c.endpoint.Close() }

// exchange is one call of Answer.
type exchange struct {
	client  *client
	turn    outside.Turn
	host    outside.Host
	session session
	runs    int
}

func (c *client) Answer(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
	x := &exchange{client: c, turn: turn, host: host, session: decodeSession(turn.State)}
	if len(turn.Decisions) > 0 {
		return x.sendDecisions(ctx)
	}
	x.session.withdrawUnsettled()
	// A turn that is sent again still asks.
	x.session.forgetWithdrawn(turn.Message.ID)
	if x.session.Awaits == awaitsAnswer && !anyExpired(x.session.Open, time.Now()) {
		return x.sendAnswer(ctx)
	}
	return x.sendMessage(ctx)
}

// sendMessage cancels whatever an earlier turn has left open.
func (x *exchange) sendMessage(ctx context.Context) (outside.Result, error) {
	if x.session.Awaits == awaitsAnswer {
		if err := x.host.Notice("The agent's question had expired, so your message was sent as a new one."); err != nil {
			return outside.Result{}, err
		}
	}
	x.session.Awaits = awaitsNothing
	if err := x.cancelApart(ctx); err != nil {
		return outside.Result{}, err
	}
	if err := x.addMessage(ctx); err != nil {
		return outside.Result{}, err
	}
	if len(x.session.Open) == 0 {
		return x.dispatch(ctx, nil)
	}
	// An agent refuses a run that leaves an interrupt open, and also one that names an interrupt that it has closed.
	// After a lost connection nobody knows which it is, so the two are tried in turn until a run gets going.
	if x.session.MayBeClosed {
		return x.dispatch(ctx, nil)
	}
	return x.dispatch(ctx, cancelAll(x.session.Open))
}

// cancelApart spends a run of its own on the cancellations, for agents that would overlook a message beside them.
func (x *exchange) cancelApart(ctx context.Context) error {
	for tries := 0; len(x.session.Open) > 0 && x.session.Open[0].ResumesAlone; tries++ {
		if tries == maxCancelRuns {
			return cmp.Or(x.keep(), error(outside.Errorf(outside.Refused, "it answered each cancellation with another interrupt, so the message was not sent")))
		}
		request, err := x.encodeInput(ctx, cancelAll(x.session.Open))
		if err != nil {
			return err
		}
		r, err := x.run(ctx, request)
		if r.reportedError {
			// Most likely it has closed them already. If not, it asks again.
			x.session.Open = nil
		} else if err != nil {
			return err
		}
		if err := x.keep(); err != nil {
			return err
		}
		x.host.Paragraph()
	}
	return nil
}

// sendAnswer answers the open questions with the turn's message. One run must settle every interrupt, so any approvals come first.
func (x *exchange) sendAnswer(ctx context.Context) (outside.Result, error) {
	if err := x.addMessage(ctx); err != nil {
		return outside.Result{}, err
	}
	if requests := requestsOf(x.session.Open); len(requests) > 0 {
		x.session.Awaits = awaitsDecisions
		return outside.Result{Requests: requests}, x.keep()
	}
	return x.dispatch(ctx, resolveAll(x.session.Open, x.answerText(), nil))
}

func (x *exchange) answerText() string { return cmp.Or(x.turn.Typed, x.turn.Message.Text) }

func (x *exchange) sendDecisions(ctx context.Context) (outside.Result, error) {
	if x.session.Awaits != awaitsDecisions {
		return outside.Result{}, outside.Errorf(outside.Refused, "a decision is never sent twice")
	}
	if !anyExpired(x.session.Open, time.Now()) {
		return x.dispatch(ctx, resolveAll(x.session.Open, x.answerText(), x.turn.Decisions))
	}
	if err := x.host.Notice("The agent's request had expired before it was decided, so it was cancelled."); err != nil {
		return outside.Result{}, err
	}
	return x.dispatch(ctx, cancelAll(x.session.Open))
}

// addMessage adds the turn's message to the thread, after whatever else the agent has missed.
func (x *exchange) addMessage(ctx context.Context) error {
	x.session.Messages = before(x.session.Messages, x.turn.Message.ID)
	read := x.host.Unseen
	if len(x.session.Messages) == 0 && !x.session.Finished {
		read = x.host.History
	}
	missed, err := read(ctx)
	if err != nil {
		return err
	}
	x.session.Messages = appendNew(x.session.Messages, x.session.withdrawUnanswered(missed)...)
	// An agent that keeps no thread gives its model all that it is sent. An open interrupt may need the last call, however large.
	if limit := x.client.historyBytes; limit > 0 && !x.session.Snapshots && len(x.session.Open) == 0 {
		x.session.Messages = newest(x.session.Messages, limit)
	}
	x.session.Messages = appendNew(x.session.Messages, x.turn.Message)
	x.session.Unsettled = x.turn.Message.ID
	return nil
}

// dispatch makes the run that carries the turn's message or its decisions.
func (x *exchange) dispatch(ctx context.Context, resume []resumeEntry) (outside.Result, error) {
	request, err := x.encodeInput(ctx, resume)
	if err != nil {
		return outside.Result{}, err
	}
	awaited := x.session.Awaits
	x.session.Awaits = awaitsNothing
	x.session.MayBeClosed = resume != nil
	state, err := x.session.encode()
	if err != nil {
		return outside.Result{}, err
	}
	if err := x.host.Dispatch(ctx, state); err != nil {
		return outside.Result{}, err
	}
	r, err := x.run(ctx, request)
	if err != nil {
		return outside.Result{}, x.recordFailure(err, awaited, resume != nil)
	}
	x.session.Unsettled = ""
	x.session.Withdrawn = nil
	if resume == nil && r.onlyAskedAgain() && x.session.Snapshots {
		x.withdrawMessage()
		if err := x.host.Notice("The agent was still waiting for an answer, and has not read your message."); err != nil {
			return outside.Result{}, err
		}
	}
	result, err := x.conclude(r)
	return result, cmp.Or(err, x.keep())
}

// recordFailure stores what a failed run has changed, and returns its error.
func (x *exchange) recordFailure(err error, awaited awaits, resumed bool) error {
	if failure, ok := errors.AsType[*outside.Error](err); ok {
		switch failure.Fault {
		case outside.Unreachable:
			x.session.Awaits = awaited
			x.session.MayBeClosed = awaited == awaitsNothing && len(x.session.Open) > 0 && !resumed
			x.withdrawMessage()
		case outside.Refused:
			// An answer that was refused has closed nothing. A cancellation is refused because its interrupt is closed.
			x.session.MayBeClosed = x.session.MayBeClosed && awaited == awaitsNothing
			x.withdrawMessage()
		case outside.Failed:
			// A file that the agent cannot take would otherwise fail every later run.
			retireFiles(x.session.Messages, x.turn.Message.ID)
		case outside.Lost:
		}
	}
	// The run's error says more than a failure to keep its remains would.
	_ = x.keep()
	return err
}

// withdrawMessage takes a message that the agent has not taken out of the thread again.
func (x *exchange) withdrawMessage() {
	if len(x.turn.Decisions) == 0 {
		x.session.Messages = before(x.session.Messages, x.turn.Message.ID)
	}
}

// conclude shows the questions of a run that has finished, or else returns its requests for approval.
func (x *exchange) conclude(r *run) (outside.Result, error) {
	for _, open := range x.session.Open {
		if open.isApproval() {
			continue
		}
		if err := r.ask(open); err != nil {
			return outside.Result{}, err
		}
		x.session.Awaits = awaitsAnswer
	}
	if x.session.Awaits == awaitsAnswer || len(x.session.Open) == 0 {
		return outside.Result{}, nil
	}
	x.session.Awaits = awaitsDecisions
	return outside.Result{Requests: requestsOf(x.session.Open)}, nil
}

func (x *exchange) keep() error {
	state, err := x.session.encode()
	if err != nil {
		return err
	}
	return x.host.Keep(state)
}
