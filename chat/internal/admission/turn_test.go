package admission_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/internal/testing/chattest"
	"github.com/parley/parley/internal/testing/expect"
)

func setProvider(g *chattest.Gateway, keys ...string) {
	g.EditConfig(`kind = "echo"`, `kind = "echo"`+"\n"+strings.Join(keys, "\n"))
}

// sendMany sends each message in a conversation of its own.
func sendMany(g *chattest.Gateway, who auth.Principal, count int, text string) {
	for i := range count {
		g.Send(who, fmt.Sprint("c", i), text)
	}
}

// outcomes counts the last lines of sendMany's conversations.
func outcomes(g *chattest.Gateway, who auth.Principal, count int) map[string]int {
	counts := map[string]int{}
	for i := range count {
		history := g.History(who, fmt.Sprint("c", i))
		counts[history[len(history)-1]]++
	}
	return counts
}

func TestTheLimitIsFoundFromRefusals(t *testing.T) {
	chattest.Run(t, "[security]\nmessages_per_minute = 1000", func(t *testing.T, g *chattest.Gateway) {
		g.Model.Serve(10)
		sendMany(g, g.Ada, 100, "slow")
		expect.Equal(t, "the load", g.Chat.Load().Providers["fake"].Limit, 10)
		chattest.Pass(10 * time.Second)
		expect.Equal(t, "outcomes, with every place used all the time", outcomes(g, g.Ada, 100), map[string]int{"re: slow": 100})
		if refused := len(g.Model.Requests()) - 100; refused > 30 {
			t.Errorf("%d calls were refused", refused)
		}
		chattest.Pass(time.Minute)
		expect.Equal(t, "the limit after a quiet minute", g.Chat.Load().Providers["fake"].Limit, 0)
	})
}

func TestALearntLimitRisesWithTheProvider(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Model.Serve(2)
		sendMany(g, g.Ada, 40, "hold")
		expect.Equal(t, "calls at first", g.Model.Busiest(), 2)
		g.Model.Serve(30)
		chattest.Pass(15 * time.Second)
		expect.Equal(t, "calls later", g.Model.Busiest(), 30)
	})
}

func TestAConfiguredLimitIsNeverPassedAndFollowsAReload(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		setProvider(g, "max_concurrent = 3")
		sendMany(g, g.Ada, 12, "slow")
		chattest.Pass(4 * time.Second)
		expect.Equal(t, "outcomes", outcomes(g, g.Ada, 12), map[string]int{"re: slow": 12})
		expect.Equal(t, "calls at once", g.Model.Busiest(), 3)

		g.EditConfig("max_concurrent = 3", "max_concurrent = 5")
		sendMany(g, g.Ada, 12, "slow")
		expect.Equal(t, "calls at once, after the reload", g.Model.Busiest(), 5)
	})
}

func TestManyTurnsOfOnePersonDoNotDelayAnothersFirst(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		setProvider(g, "max_concurrent = 2")
		sendMany(g, g.Ada, 50, "slow")
		g.Send(g.Bob, "mine", "hello")
		chattest.Pass(time.Second)
		expect.Equal(t, "after one call of Ada's", g.History(g.Bob, "mine"), []string{"hello", "re: hello"})
	})
}

func TestAWaitingSenderSeesTheWaitAndCanStop(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		setProvider(g, "max_concurrent = 1")
		g.Send(g.Ada, "c", "hold")
		g.Send(g.Bob, "stopped", "one")
		g.Send(g.Bob, "answered", "two")
		stopped, answered := g.Watch(g.Bob, "stopped", ""), g.Watch(g.Bob, "answered", "")
		chattest.Pass(time.Second)
		expect.NoError(t, g.Chat.Abort(t.Context(), g.Bob, "stopped"))
		chattest.Pass(0)
		expect.Equal(t, "the stopped turn", stopped.Seen(), []string{"message one", "start 1", "waiting model", "end aborted"})
		expect.Equal(t, "turns that wait", g.Chat.Load().Providers["fake"].Waiting, 1)

		g.Model.Release()
		want := []string{"message two", "start 1", "waiting model", "text re: two", "end completed"}
		expect.Equal(t, "the answered turn", answered.Seen(), want)
		expect.Equal(t, "resumed from its start", g.Watch(g.Bob, "answered", answered.Cursors()[1]).Seen(), want[2:])
		g.Send(g.Bob, "answered", "three")
		expect.Equal(t, "the next prompt", g.Model.Prompt(), []string{"two", "re: two", "three"})
	})
}

func TestAWaitingTurnHoldsNoPrompt(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		setProvider(g, "max_concurrent = 1")
		g.Send(g.Ada, "c", "hold")
		before := g.Chat.Load().MemoryBytes
		sendMany(g, g.Bob, 10, strings.Repeat("long ", 10_000))
		expect.Equal(t, "turns that wait", g.Chat.Load().Providers["fake"].Waiting, 10)
		expect.Equal(t, "memory", g.Chat.Load().MemoryBytes, before)
	})
}

func TestATurnThatCallsAToolHoldsNoPlace(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		setProvider(g, "max_concurrent = 1")
		g.Send(g.Ada, "c", "call block")
		g.Send(g.Bob, "c", "hello")
		expect.Equal(t, "history", g.History(g.Bob, "c"), []string{"hello", "re: hello"})
	})
}

func TestAWaitEndsAtQueueTimeout(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		setProvider(g, "max_concurrent = 1", `queue_timeout = "10s"`)
		g.Send(g.Ada, "c", "hold")
		group := g.Group("bob")
		group.Say("hello")
		chattest.Pass(9 * time.Second)
		expect.Equal(t, "before the timeout", group.Hear(), "")
		chattest.Pass(time.Second)
		expect.Contains(t, group.Hear(), "busy", "queue_timeout")
	})
}

func TestARefusalWithNoOtherCallIsAFailure(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		sendMany(g, g.Ada, 5, "busy")
		chattest.Pass(5 * time.Second)
		expect.Equal(t, "outcomes", outcomes(g, g.Ada, 5), map[string]int{"failed: provider_error": 5})
	})
}

func TestALongWaitKeepsItsPlaceInLine(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		g.Model.Serve(2)
		sendMany(g, g.Ada, 40, "hold")
		g.Send(g.Bob, "mine", "hello")
		chattest.Pass(31 * time.Second)
		expect.NoError(t, g.Chat.Abort(t.Context(), g.Ada, "c0"))
		chattest.Pass(0)
		expect.Equal(t, "as soon as a place is free", g.History(g.Bob, "mine"), []string{"hello", "re: hello"})
	})
}

func TestARequestThatIsAlwaysRefusedFailsAfterFewTries(t *testing.T) {
	chattest.Run(t, "", func(t *testing.T, g *chattest.Gateway) {
		setProvider(g, `queue_timeout = "1m"`)
		g.Send(g.Root, "c", "hold")
		g.Send(g.Ada, "c", "busy")
		chattest.Pass(2 * time.Minute)
		expect.Equal(t, "the refused turn", g.History(g.Ada, "c")[1], "failed: provider_error")
		if tries := len(g.Model.Requests()) - 1; tries > 30 {
			t.Errorf("it was sent %d times", tries)
		}
	})
}
