package turn_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/agent"
	"github.com/parley/parley/internal/backoff"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

// poison is a turn that brings its node down soon after it starts.
type poison struct {
	mu     sync.Mutex
	struck bool
}

func (p *poison) run(ctx context.Context, _ agent.Input, _ agent.Events) error {
	p.mu.Lock()
	p.struck = true
	p.mu.Unlock()
	<-ctx.Done()
	return ctx.Err()
}

// crashAsOftenAsItStrikes lets time pass, and counts the crashes.
func (p *poison) crashAsOftenAsItStrikes(g *chattest.Gateway, span time.Duration) (crashes int) {
	const step = 250 * time.Millisecond
	for range span / step {
		chattest.Pass(step)
		p.mu.Lock()
		struck := p.struck
		p.struck = false
		p.mu.Unlock()
		if struck {
			crashes++
			g.Crash()
		}
	}
	return crashes
}

func TestACrashIsNotChargedToBystanders(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		var p poison
		g.Agent.Declared = agent.AskAgain
		g.Agent.OnRun = p.run
		for i := range 5 {
			g.Send(g.Bob, fmt.Sprint("bystander", i), "slow")
		}
		chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: "c", AgentID: "scripted", Content: "go"}))
		expect.Equal(t, "crashes", p.crashAsOftenAsItStrikes(g, 10*time.Second), 3)
		expect.Equal(t, "the cause", g.History(g.Ada, "c"), []string{"go", "failed: interrupted"})
		for i := range 5 {
			expect.Equal(t, "a bystander", g.History(g.Bob, fmt.Sprint("bystander", i)), []string{"slow", "re: slow"})
		}
	})
}

func TestALongSuspectHoldsUpOthersOnlyForAWhile(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Agent.Declared = agent.AskAgain
		g.Agent.OnRun = func(ctx context.Context, in agent.Input, events agent.Events) error {
			if err := backoff.Sleep(ctx, 25*time.Second); err != nil {
				return err
			}
			return chattest.Says("done")(ctx, in, events)
		}
		names := []string{"a", "b", "c"}
		for _, name := range names {
			chattest.Must(g.Request(g.Ada, wire.MessageRequest{ConversationID: name, AgentID: "scripted", Content: "go"}))
		}
		g.Crash()
		g.Crash()
		chattest.Pass(time.Second)
		waiting := 0
		for _, name := range names {
			if slices.Contains(g.Watch(g.Ada, name, "").Seen(), "waiting recovery") {
				waiting++
			}
		}
		expect.Equal(t, "suspects that wait", waiting, 2)
		g.Send(g.Bob, "new", "hello")
		expect.Equal(t, "a new turn", g.History(g.Bob, "new"), []string{"hello", "re: hello"})

		// All three run together by now, so this crash is pinned on none.
		chattest.Pass(20 * time.Second)
		g.Crash()
		chattest.Pass(80 * time.Second)
		for _, name := range names {
			expect.Equal(t, "history", g.History(g.Ada, name), []string{"go", "done"})
		}
	})
}
