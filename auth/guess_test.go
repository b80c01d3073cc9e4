package auth

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"

	"golang.org/x/crypto/bcrypt"

	"github.com/parley/parley/bus"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/wire"
)

const rightPassword = "the right password"

// guessing holds back all checks until release, so that guesses are simultaneous whatever the machine's speed.
// It runs in fake time, where no allowance is regained.
type guessing struct {
	t       *testing.T
	service *Service
	hash    string
	waiting sync.WaitGroup

	mu       sync.Mutex
	outcomes map[string]int
}

func whileGuessing(t *testing.T, test func(*testing.T, *guessing)) {
	hash, err := bcrypt.GenerateFromPassword(bcryptInput(rightPassword), bcrypt.MinCost)
	expect.NoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		b, err := bus.New(bus.Options{})
		expect.NoError(t, err)
		defer b.Close()
		expect.NoError(t, hashing.Acquire(t.Context(), 1))
		service := New(nil, func() config.Security { return config.Security{} }, b, slog.New(slog.DiscardHandler))
		test(t, &guessing{t: t, service: service, hash: string(hash), outcomes: map[string]int{}})
	})
}

// send returns once the guess is waiting, or has been refused. All guesses share one limit of ten.
func (g *guessing) send(source, password string) {
	g.waiting.Go(func() {
		err := g.service.checkGuess(g.t.Context(), guess{source: source, hash: g.hash, password: password, limits: []rateLimit{{"account", 10}}})
		outcome := "passed"
		if refusal, refused := errors.AsType[*wire.Error](err); refused {
			outcome = string(refusal.Code)
		} else if err != nil {
			outcome = err.Error()
		}
		g.mu.Lock()
		defer g.mu.Unlock()
		g.outcomes[outcome]++
	})
	synctest.Wait()
}

func (g *guessing) release() map[string]int {
	hashing.Release(1)
	g.waiting.Wait()
	return g.outcomes
}

func TestRightPasswordsAtOnceAllPass(t *testing.T) {
	whileGuessing(t, func(t *testing.T, g *guessing) {
		for i := range 20 {
			g.send("one address", rightPassword)
			g.send(fmt.Sprint("address ", i), rightPassword)
		}
		expect.Equal(t, "outcomes", g.release(), map[string]int{"passed": 40})
	})
}

func TestWrongGuessesAtOnceStopAtTheLimit(t *testing.T) {
	whileGuessing(t, func(t *testing.T, g *guessing) {
		for i := range 40 {
			g.send(fmt.Sprint("address ", i), "wrong")
		}
		g.send("the last address", rightPassword)
		expect.Equal(t, "outcomes", g.release(), map[string]int{"unauthorized": 10, "rate_limited": 31})
	})
}

func TestAFloodFromOneAddressIsBoundedAndDelaysAnotherByOneCheck(t *testing.T) {
	whileGuessing(t, func(t *testing.T, g *guessing) {
		for range waitingGuesses.JobsPerKey + 5 {
			g.send("flood", rightPassword)
		}
		expect.Equal(t, "outcomes before any check", g.outcomes, map[string]int{"rate_limited": 5})
		g.send("other", "wrong")

		// The test takes the next place in the line, and so sees who was ahead of it.
		go func() { _ = hashing.Acquire(t.Context(), 1) }()
		synctest.Wait()
		hashing.Release(1)
		synctest.Wait()
		expect.Equal(t, "outcomes after one round", g.outcomes, map[string]int{"rate_limited": 5, "passed": 1, "unauthorized": 1})
		expect.Equal(t, "right passwords", g.release()["passed"], waitingGuesses.JobsPerKey)
	})
}

func TestAnIPv6NetworkIsOneSource(t *testing.T) {
	for addr, want := range map[string]string{"192.0.2.1": "192.0.2.1", "2001:db8::1:2:3:4": "2001:db8::/64", "::ffff:192.0.2.1": "::ffff:192.0.2.1", "": ""} {
		expect.Equal(t, addr, networkOf(addr), want)
	}
}
