package auth

import (
	"context"
	"net/netip"

	"github.com/parley/parley/internal/keyedqueue"
	"github.com/parley/parley/internal/panics"
	"github.com/parley/parley/wire"
)

// waitingGuesses bounds the passwords that wait to be checked, from one source and from all.
var waitingGuesses = keyedqueue.Limits{JobsPerKey: 100, Jobs: 1000}

// guess is a password to be checked against a hash.
type guess struct {
	// source is who sent it. The guesses of one source are checked in order, and sources take turns.
	source string
	// hash is empty if no password is right.
	hash, password string
	// limits are what a wrong guess counts against.
	limits []rateLimit
}

// networkOf is the source that an address belongs to. One IPv6 host usually has a whole /64.
func networkOf(addr string) string {
	ip, err := netip.ParseAddr(addr)
	if err != nil || ip.Unmap().Is4() {
		return addr
	}
	return netip.PrefixFrom(ip, 64).Masked().String()
}

// checkGuess returns nil for the right password, and ErrWrongPassword for a wrong one. It refuses with CodeRateLimited,
// without looking at the password, if a limit is used up or too many guesses are waiting.
func (s *Service) checkGuess(ctx context.Context, g guess) error {
	checked := make(chan error, 1)
	err := s.guesses.Add(g.source, 0, func() {
		checked <- panics.Catch(func() error { return s.countAndCheck(ctx, g) })
	})
	if err != nil {
		return wire.Errorf(wire.CodeRateLimited, "too many passwords are waiting to be checked (the limit is %d from one address, and %d in all): try again shortly",
			waitingGuesses.JobsPerKey, waitingGuesses.Jobs)
	}
	select {
	case err := <-checked:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// countAndCheck counts a guess only once its turn to be hashed has come. So a right password holds an allowance only for
// the time of its own check, and those that wait behind it hold none.
func (s *Service) countAndCheck(ctx context.Context, g guess) error {
	if err := hashing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer hashing.Release(1)
	// A caller who hangs up now must still be counted where all nodes see it.
	ctx = context.WithoutCancel(ctx)
	refund, err := s.throttle(ctx, g.limits...)
	if err != nil {
		return err
	}
	if !passwordMatches(g.hash, g.password) {
		return ErrWrongPassword
	}
	refund()
	return nil
}

type rateLimit struct {
	key       string
	perMinute int
}

// throttle counts one attempt against each limit, or refuses with CodeRateLimited. Call it before checking a password, so that
// simultaneous guesses all count, and call refund if the attempt should not count.
func (s *Service) throttle(ctx context.Context, limits ...rateLimit) (refund func(), err error) {
	spent := 0
	refund = func() {
		for _, a := range limits[:spent] {
			s.bus.Refund(ctx, a.key, a.perMinute)
		}
	}
	for _, a := range limits {
		if !s.bus.Allow(ctx, a.key, a.perMinute) {
			refund()
			return nil, wire.Errorf(wire.CodeRateLimited, "too many attempts (the limit is %d a minute): try again shortly", a.perMinute)
		}
		spent++
	}
	return refund, nil
}
