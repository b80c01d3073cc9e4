package search

import (
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/expect"
)

func TestTheIndexersRestIsBounded(t *testing.T) {
	expect.Equal(t, "after a quick step", restAfter(100*time.Millisecond), 900*time.Millisecond)
	expect.Equal(t, "after a slow one", restAfter(time.Minute), 5*time.Second)
}
