//go:build peers && linux

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// stream has each sender begin one turn, at even steps over a second, and returns every token's delay at its watcher.
func stream(t *testing.T, senders, watchers []*client, tokens int) []float64 {
	delays := make([][]float64, len(senders))
	inParallel(t, len(senders), -1, func(i int) (err error) {
		time.Sleep(size(time.Second, 0) * time.Duration(i) / time.Duration(len(senders)))
		err = senders[i].send(fmt.Sprint("c", i), tokens)
		if err == nil {
			delays[i], err = watchers[i].receive(tokens, make([]float64, 0, tokens))
		}
		if err == nil && senders[i] != watchers[i] {
			_, err = senders[i].receive(tokens, nil)
		}
		return err
	})
	return slices.Concat(delays...)
}

func TestStreamingOverTLS(t *testing.T)    { compareStreaming(t, tlsModel) }
func TestStreamingWithoutTLS(t *testing.T) { compareStreaming(t, plainModel) }

func compareStreaming(t *testing.T, startModel func(*testing.T) model) {
	parley := func(t *testing.T) *target {
		s := newParley(t, startModel(t))
		s.Start()
		return s
	}
	node := func(t *testing.T) *target { return startNode(t, startModel(t)) }
	measure := func(t *testing.T, s *target) figures {
		clients := s.connect(t, size(1000, 5))
		s.profile(t, 15)
		before := s.cpu(t)
		delays := stream(t, clients, clients, size(400, 3))
		return figures{
			"CPU per token, µs":         (s.cpu(t) - before) / float64(len(delays)),
			"delay p50, ms":             quantile(delays, 0.5),
			"delay p99, ms":             quantile(delays, 0.99),
			"peak resident memory, MiB": memory(t, s.PID(), "status", "VmHWM"),
			"of that from files, MiB":   memory(t, s.PID(), "status", "RssFile"),
		}
	}
	compare(t, on("Parley", parley, measure), on("Node", node, measure))
}

func TestConnections(t *testing.T) {
	measure := func(t *testing.T, s *target) figures {
		count := size(10_000, 20)
		settle()
		resident, cpu, began := s.resident(t), s.cpu(t), time.Now()
		clients := s.connect(t, count)
		result := figures{
			"connections per second": float64(count) / time.Since(began).Seconds(),
			"CPU per connection, µs": (s.cpu(t) - cpu) / float64(count),
		}
		for _, c := range clients {
			c.idle()
		}
		settle()
		result["memory per idle connection, KiB"] = (s.resident(t) - resident) * 1024 / float64(count)
		return result
	}
	compare(t, on("Parley", plainParley, measure), on("Node", plainNode, measure))
}
