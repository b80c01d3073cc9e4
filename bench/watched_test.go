//go:build peers && linux

package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/parley/parley/internal/testing/harness"
)

// TestWatched measures two idle nodes, of which one has many watches. The number of sockets is the same on both sides.
func TestWatched(t *testing.T) {
	servers := harness.UseCluster(t)
	measure := func(watched int) func(t *testing.T) figures {
		return func(t *testing.T) figures {
			s := startParley(t)
			other := &target{Gateway: s.AddNode()}
			clients := s.connect(t, size(100, 2))
			inParallel(t, len(clients), -1, func(i int) error {
				// A sender goes on watching its conversation.
				for n := range watched / len(clients) {
					if err := clients[i].turn(fmt.Sprint("c", n)); err != nil {
						return err
					}
				}
				if err := clients[i].SetReadDeadline(time.Time{}); err != nil {
					return err
				}
				clients[i].idle()
				return nil
			})
			time.Sleep(size(10*time.Second, 0))

			// The full length takes in one of the collections that Go's runtime makes every two minutes.
			quiet := size(2*time.Minute, 100*time.Millisecond)
			cpu := s.cpu(t) + other.cpu(t)
			statements, commands := work(t, servers)
			time.Sleep(quiet)
			cpu = s.cpu(t) + other.cpu(t) - cpu
			statementsAfter, commandsAfter := work(t, servers)
			return figures{
				"CPU of both nodes per second, µs": cpu / quiet.Seconds(),
				"SQL statements per second":        (statementsAfter - statements) / quiet.Seconds(),
				"Redis commands per second":        (commandsAfter - commands) / quiet.Seconds(),
				"resident memory, MiB":             s.resident(t),
			}
		}
	}
	many, few := size(100_000, 20), size(1000, 2)
	compare(t, side{fmt.Sprint(many, " watched"), measure(many)}, side{fmt.Sprint(few, " watched"), measure(few)})
}
