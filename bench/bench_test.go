//go:build peers && linux

// Package bench measures the real binary beside a plain Node relay, on loopback. docs/performance.md gives the method.
// Without -binary it runs at a tiny size, which only shows that it works; `make bench` runs the full one.
package bench

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
)

var (
	binary = flag.String("binary", "", "the release build to measure, at full size")
	runs   = flag.Int("runs", 3, "runs of each measure, at full size")
)

func TestMain(m *testing.M) {
	if os.Getenv(asACPAgent) != "" {
		serveACP(os.Stdin, os.Stdout)
		return
	}
	harness.Main(m)
}

// size picks between the full size and CI's.
func size[T any](full, tiny T) T {
	if *binary == "" {
		return tiny
	}
	return full
}

func useRelease(t *testing.T) {
	if *binary != "" {
		harness.UseBinary(t, *binary)
	}
}

// figures are one run's results, by name.
type figures map[string]float64

// side is one of the things that a measure compares.
type side struct {
	name string
	run  func(*testing.T) figures
}

// compare runs the sides in turn, several times over, and prints each figure's median and range, and the first side's ratio to the last.
func compare(t *testing.T, sides ...side) {
	results := map[string][][]float64{}
	for range size(*runs, 1) {
		for i, s := range sides {
			t.Run(s.name, func(t *testing.T) {
				useRelease(t)
				for name, value := range s.run(t) {
					if results[name] == nil {
						results[name] = make([][]float64, len(sides))
					}
					results[name][i] = append(results[name][i], value)
				}
			})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(results)) {
		var line strings.Builder
		for i, values := range results[name] {
			if values != nil {
				fmt.Fprintf(&line, "  %s %.2f (%.2f–%.2f)", sides[i].name, quantile(values, 0.5), slices.Min(values), slices.Max(values))
			}
		}
		if first, last := results[name][0], results[name][len(sides)-1]; len(sides) > 1 && first != nil && last != nil {
			fmt.Fprintf(&line, "  ratio %.2f", quantile(first, 0.5)/quantile(last, 0.5))
		}
		fmt.Printf("%s: %s:%s\n", t.Name(), name, &line)
	}
}

// on is the side that takes a measure of the server that start starts.
func on(name string, start func(*testing.T) *target, measure func(*testing.T, *target) figures) side {
	return side{name, func(t *testing.T) figures { return measure(t, start(t)) }}
}

func plainParley(t *testing.T) *target { return startParley(t) }

func quantile(values []float64, q float64) float64 {
	slices.Sort(values)
	return values[int(q*float64(len(values)))]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
