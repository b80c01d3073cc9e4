package footprint

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"
)

// Only Keep collects here, once the test has gone quiet.
func TestAQuietProcessIsPacedTightlyAndReturnsItsGarbage(t *testing.T) {
	t.Setenv("GOGC", "")
	live, garbage := make([]byte, trimBytes), make([]byte, trimBytes)
	runtime.KeepAlive(garbage)
	go Keep(t.Context())
	deadline := time.Now().Add(30 * time.Second)
	for tick := time.Tick(10 * time.Millisecond); read("/gc/gogc:percent") != 6 || read("/memory/classes/heap/released:bytes") < trimBytes/2; {
		if (<-tick).After(deadline) {
			t.Fatalf("GOGC is %d, and %d bytes were returned", read("/gc/gogc:percent"), read("/memory/classes/heap/released:bytes"))
		}
	}
	runtime.KeepAlive(live)
}

func TestHeadroomFollowsTheLoad(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		live, rate float64
		busy       time.Duration
		want       int
	}{
		"before the first collection": {0, 0, 0, mostPercent},
		"a small heap":                {8 * mib, mib, 0, 100},
		"open streams":                {20 * mib, mib, 0, 10},
		"a burst":                     {40 * mib, 32 * mib, time.Second, 25},
		"a flood":                     {40 * mib, 900 * mib, time.Second, 100},
		"lasting work":                {40 * mib, 32 * mib, time.Minute, mostPercent},
	} {
		if got := gcPercent(c.live, c.rate, c.busy); got != c.want {
			t.Errorf("%s: GOGC is %d, want %d", name, got, c.want)
		}
	}
}

func TestAPanicAsideReachesTheCallerWithItsStack(t *testing.T) {
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "broken") || !strings.Contains(cause, "footprint.breakDown") {
			t.Fatalf("recovered %q", cause)
		}
	}()
	_, _ = Aside(breakDown)
}

func breakDown() (int, error) { panic("broken") }
