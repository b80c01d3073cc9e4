package turn_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/internal/outside"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

var removal = outside.Request{ToolCall: outside.ToolCall{ID: "1", Name: "execute", Title: "rm x"}, Arguments: json.RawMessage(`{"command": "rm x"}`)}

// asksAndWaits asks as an ACP agent does, and replies with the decision.
var asksAndWaits = chattest.Does(func(ctx context.Context, _ outside.Turn, host outside.Host) error {
	allowed, err := host.Permit(ctx, removal)
	if err != nil {
		return err
	}
	return errors.Join(host.ToolEnded(removal.ID, !allowed), host.Text(fmt.Sprint("allowed: ", allowed)))
})

// asksAndEnds asks as an AG-UI agent does, and replies with the decision.
func asksAndEnds(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
	if err := host.Dispatch(ctx, nil); err != nil {
		return outside.Result{}, err
	}
	if turn.Round == 0 {
		return outside.Result{Requests: []outside.Request{removal}}, host.Keep(json.RawMessage(`"asked"`))
	}
	if string(turn.State) != `"asked"` || turn.Decisions[0].ID != removal.ID {
		return outside.Result{}, outside.Errorf(outside.Failed, "it was not told what it had asked")
	}
	return outside.Result{}, host.Text(fmt.Sprint("allowed: ", turn.Decisions[0].Allowed))
}

func TestARequestForPermissionIsAnApproval(t *testing.T) {
	decides := func(approve bool) func(*testing.T, *chattest.Gateway) {
		return func(t *testing.T, g *chattest.Gateway) {
			chattest.Refused(t, g.Decide(g.Ada, g.OpenApproval(), true), wire.CodeForbidden, "admin")
			// The turn's timeout stands still meanwhile.
			chattest.Pass(2 * time.Minute)
			expect.NoError(t, g.Decide(g.Root, g.OpenApproval(), approve))
		}
	}
	nothing := func(*testing.T, *chattest.Gateway) {}
	for style, answer := range map[string]chattest.OutsideAnswer{"waiting": asksAndWaits, "ending": asksAndEnds} {
		for _, c := range []struct {
			name, keys string
			then       func(*testing.T, *chattest.Gateway)
			reply      string
			state      wire.CallState
		}{
			{"approved", `timeout = "1m"`, decides(true), "allowed: true", wire.CallDone},
			{"denied", `timeout = "1m"`, decides(false), "allowed: false", wire.CallDenied},
			{"expired", "", func(*testing.T, *chattest.Gateway) { chattest.Pass(6 * time.Minute) }, "allowed: false", wire.CallExpired},
			{"stopped", "", func(_ *testing.T, g *chattest.Gateway) { g.Command(g.Ada, "c", "/stop") }, "aborted: ", wire.CallPending},
			{"steered", `while_busy = "steer"`, func(_ *testing.T, g *chattest.Gateway) {
				g.Send(g.Ada, "c", "no, wait")
				chattest.Pass(time.Second)
			}, "aborted: ", wire.CallPending},
			{"needing none", `approval = "none"`, nothing, "allowed: true", wire.CallDone},
			{"against a rule", rule("deny", "actions = ['call']\ntools = ['outside/exec*']"), nothing, "allowed: false", wire.CallDone},
		} {
			t.Run(style+", "+c.name, func(t *testing.T) {
				chattest.RunOutside(t, "agui", "silence_timeout = '1h'\n"+c.keys, func(t *testing.T, g *chattest.Gateway) {
					g.Outside.Answers = answer
					accepted := g.Send(g.Ada, "c", "tidy up")
					c.then(t, g)
					expect.Equal(t, "the reply", g.History(g.Ada, "c")[1], c.reply)
					calls := chattest.Must(g.Chat.ToolCalls(t.Context(), g.Ada, "c", string(accepted.MessageID)))
					expect.Equal(t, "calls", len(calls), 1)
					expect.Equal(t, "the call", []any{calls[0].State, calls[0].Arguments}, []any{c.state, `{"input":{"command":"rm x"},"title":"rm x"}`})
				})
			})
		}
	}
}

func TestARequestIsVoidOnceItsAgentNoLongerWaits(t *testing.T) {
	for name, interrupt := range map[string]func(g *chattest.Gateway, kill func()){
		"the node crashes":  func(g *chattest.Gateway, _ func()) { g.Crash() },
		"the node restarts": func(g *chattest.Gateway, _ func()) { g.Restart(time.Second) },
		"the process dies":  func(_ *chattest.Gateway, kill func()) { kill() },
	} {
		t.Run(name, func(t *testing.T) {
			chattest.RunOutside(t, "acp", "", func(t *testing.T, g *chattest.Gateway) {
				process, kill := context.WithCancel(t.Context())
				defer kill()
				g.Outside.Answers = chattest.Does(func(_ context.Context, _ outside.Turn, host outside.Host) error {
					allowed, _ := host.Permit(process, removal)
					expect.Equal(t, "allowed", allowed, false)
					return outside.Errorf(outside.Lost, "its process ended")
				})
				eve := g.Direct("work", "eve")
				expect.Contains(t, eve.Say("tidy up"), "wants to call `execute` on `outside`", "rm x")
				id := g.OpenApproval()
				interrupt(g, kill)
				chattest.Pass(2 * time.Second)
				expect.Contains(t, eve.Hear(), "outcome is unknown", "can no longer be approved")
				chattest.Refused(t, g.Decide(g.Root, id, true), wire.CodeConflict)
				chattest.Pass(time.Hour)
				expect.Equal(t, "the outcome", chattest.Must(g.Chat.Approval(t.Context(), g.Root, id)).Outcome, "void")
				expect.Equal(t, "calls of the client", len(g.Outside.Turns()), 1)
			})
		})
	}
}

func TestARequestThatEndedItsRunOutlivesARestartAndItsDecisionIsSentOnce(t *testing.T) {
	chattest.RunOutside(t, "agui", "", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = asksAndEnds
		g.Send(g.Ada, "c", "tidy up")
		g.Restart(time.Minute)
		expect.NoError(t, g.Decide(g.Root, g.OpenApproval(), true))
		expect.Equal(t, "the reply", g.History(g.Ada, "c")[1], "allowed: true")

		accepted := g.Send(g.Ada, "c", "again")
		g.Outside.Answers = hangs
		expect.NoError(t, g.Decide(g.Root, g.OpenApproval(), true))
		g.Restart(time.Second)
		expect.Equal(t, "the second reply", g.History(g.Ada, "c")[3], "failed: agent_outcome_unknown")
		expect.Equal(t, "calls of the client", len(g.Outside.Turns()), 4)
		expect.Equal(t, "the call", chattest.Must(g.Chat.ToolCalls(t.Context(), g.Ada, "c", string(accepted.MessageID)))[0].State, wire.CallDispatched)
	})
}

func TestSeveralRequestsMayWaitWhileTheAgentWrites(t *testing.T) {
	chattest.RunOutside(t, "acp", "", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = chattest.Does(func(ctx context.Context, _ outside.Turn, host outside.Host) error {
			ended := make(chan error)
			for _, id := range []string{"a", "b"} {
				go func() {
					allowed, err := host.Permit(ctx, outside.Request{ToolCall: outside.ToolCall{ID: id, Name: id}})
					ended <- errors.Join(err, host.Text(fmt.Sprint(id, " ", allowed, ". ")))
				}()
			}
			return errors.Join(<-ended, <-ended)
		})
		g.Send(g.Ada, "c", "both")
		ids := map[string]string{}
		for _, open := range chattest.Must(g.Chat.Approvals(t.Context(), g.Root, "", 10)) {
			ids[open.ToolName] = open.ID
		}
		expect.NoError(t, g.Decide(g.Root, ids["b"], false))
		expect.NoError(t, g.Decide(g.Root, ids["a"], true))
		expect.Equal(t, "the reply", g.History(g.Ada, "c")[1], "b false. a true. ")
	})
}

func TestAnAgentThatKeepsAskingIsStopped(t *testing.T) {
	chattest.RunOutside(t, "http", "approval = 'none'\nmax_steps = 3", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = func(ctx context.Context, _ outside.Turn, host outside.Host) (outside.Result, error) {
			return outside.Result{Requests: []outside.Request{removal}}, host.Dispatch(ctx, nil)
		}
		accepted := g.Send(g.Ada, "c", "tidy up")
		expect.Equal(t, "the reply", g.History(g.Ada, "c")[1], "failed: step_limit")
		for _, call := range chattest.Must(g.Chat.ToolCalls(t.Context(), g.Ada, "c", string(accepted.MessageID))) {
			expect.Equal(t, "a call whose ID the next one has too", call.State, wire.CallDone)
		}
		expect.Equal(t, "calls of the client", len(g.Outside.Turns()), 4)
	})
}

func TestARequestMeetsTheRulesAsTheyAreNowUnderItsOwnName(t *testing.T) {
	chattest.RunOutside(t, "acp", "approval = 'none'\nmax_steps = 9\n"+rule("deny", "actions = ['call']\ntools = ['outside/orders:refund']"), func(t *testing.T, g *chattest.Gateway) {
		reloaded := make(chan struct{})
		g.Outside.Answers = chattest.Does(func(ctx context.Context, _ outside.Turn, host outside.Host) error {
			refunds, err := host.Permit(ctx, outside.Request{ToolCall: outside.ToolCall{ID: "a", Name: "orders:refund"}})
			expect.Equal(t, "a call against a rule", refunds, false, err)
			<-reloaded
			_, err = host.Permit(ctx, removal)
			return errors.Join(err, host.Text("done"))
		})
		cursor := g.Send(g.Ada, "c", "tidy up").Ack().Cursor
		g.EditConfig("approval = 'none'\nmax_steps = 9", "")
		close(reloaded)
		chattest.Pass(0)
		expect.NoError(t, g.Decide(g.Root, g.OpenApproval(), false))
		expect.Equal(t, "the end", lastOf(g.Watch(g.Ada, "c", cursor).Seen()), "end completed")
		reply := chattest.Must(g.Chat.Messages(t.Context(), g.Ada, "c", "", 10))[1]
		for _, aside := range reply.Asides {
			expect.Equal(t, "a refused call ends as a success", aside.Part.Kind == wire.PartToolEnd && !aside.Part.IsError, false)
		}
	})
}

func TestADecisionIsSentWhateverIsLeftOfTheBudget(t *testing.T) {
	chattest.RunOutside(t, "http", "[[budgets]]\nper = 'user'\ndaily_tokens = 100", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = func(ctx context.Context, turn outside.Turn, host outside.Host) (outside.Result, error) {
			host.Used(provider.Usage{Input: 500})
			return asksAndEnds(ctx, turn, host)
		}
		g.Send(g.Ada, "c", "tidy up")
		expect.NoError(t, g.Decide(g.Root, g.OpenApproval(), true))
		expect.Equal(t, "the reply", g.History(g.Ada, "c")[1], "allowed: true")
	})
}

func TestACallWhoseDecisionNeverArrivedWasNotMade(t *testing.T) {
	chattest.RunOutside(t, "http", "", func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = asksAndEnds
		accepted := g.Send(g.Ada, "c", "tidy up")
		g.Outside.Answers = failsWith(outside.Unreachable)
		expect.NoError(t, g.Decide(g.Root, g.OpenApproval(), true))
		chattest.Pass(time.Minute)
		expect.Equal(t, "the outcome", g.History(g.Ada, "c")[1], "failed: provider_unreachable")
		expect.Contains(t, chattest.Must(g.Chat.ToolCalls(t.Context(), g.Ada, "c", string(accepted.MessageID)))[0].Result.Text, "was not made")
	})
}

func TestASteerRefusesAnOpenRequestAndWaitsForTheCallThatRuns(t *testing.T) {
	chattest.RunOutside(t, "acp", `while_busy = "steer"`, func(t *testing.T, g *chattest.Gateway) {
		g.Outside.Answers = chattest.Does(func(ctx context.Context, _ outside.Turn, host outside.Host) error {
			err := host.ToolStarted(outside.ToolCall{ID: "running"})
			allowed, permitErr := host.Permit(ctx, removal)
			time.Sleep(time.Minute)
			err = errors.Join(err, permitErr, ctx.Err(), host.Text(fmt.Sprint("allowed: ", allowed)), host.ToolEnded("running", false))
			<-ctx.Done()
			return errors.Join(err, ctx.Err())
		})
		g.Send(g.Ada, "c", "tidy up")
		g.Outside.Answers = nil
		g.Send(g.Ada, "c", "no, wait")
		chattest.Pass(2 * time.Minute)
		expect.Equal(t, "history", g.History(g.Ada, "c"), []string{"tidy up", "aborted: allowed: false", "no, wait", "re: no, wait"})
	})
}
