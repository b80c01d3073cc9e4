package large

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/internal/testing/expect"
)

func TestOnlyLargeMessagesWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		places := NewPlaces()
		alive := make(chan struct{}, 100)
		read := func(ctx context.Context, bytes int) (*Claim, error) {
			claim := places.Claim(func() { alive <- struct{}{} })
			_, err := io.ReadAll(claim.Reader(ctx, strings.NewReader(strings.Repeat("x", bytes))))
			return claim, err
		}
		var first *Claim
		for _, bytes := range []int{3 * Bytes, 3 * Bytes, Bytes} {
			claim, err := read(t.Context(), bytes)
			expect.NoError(t, err)
			first = cmp.Or(first, claim)
		}

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := read(ctx, Bytes+1)
		expect.Equal(t, "the third ended with its context", errors.Is(err, context.DeadlineExceeded), true, err)
		expect.Equal(t, "it gave signs of life", len(alive) > 0, true)

		time.AfterFunc(time.Second, first.Release)
		_, err = read(t.Context(), Bytes+1)
		expect.NoError(t, err)
	})
}
