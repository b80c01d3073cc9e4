package e2e_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/overload"
)

func TestRetriesFallbacksAndCooldown(t *testing.T) {
	t.Parallel()
	times := make(chan time.Time, 2)
	down := func(_ *fakemodel.Request, s *fakemodel.Stream) { s.Fail(503, "down") }
	primary := fakemodel.New(t, fakemodel.Sequence(
		func(_ *fakemodel.Request, s *fakemodel.Stream) {
			times <- time.Now()
			s.Header().Set("Retry-After", "1")
			s.Fail(429, "slow down")
		},
		func(_ *fakemodel.Request, s *fakemodel.Stream) {
			times <- time.Now()
			s.Text("primary")
		},
		down, down, fakemodel.Reply("primary again")))
	spare := fakemodel.New(t, fakemodel.Sequence(fakemodel.Reply("spare"), fakemodel.Reply("spare"), down))
	g := harness.Start(t, `
providers = [
  { name = "primary", kind = "openai", base_url = "`+primary.URL+`", retries = 1, cooldown = "1h" },
  { name = "spare", kind = "anthropic", base_url = "`+spare.URL+`", retries = 0 },
]
agents = [{ id = "a", model = "primary/m", fallbacks = ["spare/m"] }]`)
	client := g.Connect(g.AddUser(ada))

	completed(t, client.Ask("c", "limited"), "primary")
	if first, second := <-times, <-times; second.Sub(first) < time.Second {
		t.Errorf("the retry came after %v, before Retry-After", second.Sub(first))
	}
	completed(t, client.Ask("c", "falls back"), "spare")
	completed(t, client.Ask("c", "skips the primary"), "spare")
	equal(t, "calls to the primary", len(primary.Requests()), 4)
	completed(t, client.Ask("c", "the primary is the last"), "primary again")
}

func TestSecretsAreMaskedAcrossDeltas(t *testing.T) {
	t.Parallel()
	shaped, rest := "ghp_"+strings.Repeat("a1", 18), make(chan struct{})
	model := fakemodel.New(t, fakemodel.Sequence(
		func(_ *fakemodel.Request, s *fakemodel.Stream) {
			s.Text("it is " + harness.APIKey[:9])
			s.Wait(rest)
			s.Text(strings.Split(harness.APIKey[9:]+" or "+shaped+", says "+harness.APIKey[:4], "")...)
		},
		func(_ *fakemodel.Request, s *fakemodel.Stream) { s.Fail(400, "bad: "+harness.APIKey+" "+shaped) }))
	g := harness.Start(t, harness.Agent(model.URL))
	token := g.AddUser(ada)
	client := g.Connect(token)
	client.Send("c", "the key?")
	equal(t, "what is not held back", client.Next("agent:text").Text, "it is ")
	close(rest)
	completed(t, client.Turn("c"), "[redacted] or [redacted], says prov")
	equal(t, "history", history(g.API(token), "c")[1], "assistant: it is [redacted] or [redacted], says prov")

	failed(t, client.Ask("c", "again"), "provider_error")
	g.AwaitOutput("bad: ")
	if logs := g.Logs(); strings.Contains(logs, harness.APIKey) || strings.Contains(logs, shaped) {
		t.Errorf("a secret is in the log: %s", logs)
	}
}

func TestTurnsAtOnceLeaveAModelThatAsksForALongWait(t *testing.T) {
	t.Parallel()
	const turns = 4
	var arrived sync.WaitGroup
	arrived.Add(turns)
	primary := fakemodel.New(t, func(_ *fakemodel.Request, s *fakemodel.Stream) {
		arrived.Done()
		arrived.Wait()
		s.Header().Set("Retry-After", "120")
		s.Fail(429, "slow down")
	})
	spare := fakemodel.New(t, fakemodel.Reply("spare"))
	g := harness.Start(t, `
providers = [{ name = "primary", kind = "openai", base_url = "`+primary.URL+`" }, { name = "spare", kind = "openai", base_url = "`+spare.URL+`" }]
agents = [{ id = "a", model = "primary/m", fallbacks = ["spare/m"] }]`)
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	must(t, overload.Member{Addr: g.Addr, Token: g.AddUser(ada), Prompt: "hello"}.Turns(ctx, turns))
	equal(t, "calls to the fallback", len(spare.Requests()), turns)
}
