// Package footprint keeps the process small. Nothing in it changes what the program does.
package footprint

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// A second with less than quietBytes of allocation is quiet, and trimBytes since the last trim are worth another.
	quietBytes = 1 << 20
	trimBytes  = 64 << 20
)

// Keep paces the collector, and returns memory to the system when a busy spell is over, until ctx ends.
// It does neither if the operator has set GOGC.
func Keep(ctx context.Context) {
	if os.Getenv("GOGC") != "" {
		return
	}
	var pace pacer
	pace.follow()
	var earlier, trimmed uint64
	for tick := time.Tick(time.Second); ctx.Err() == nil; <-tick {
		allocated := read("/gc/heap/allocs:bytes")
		pace.set()
		if allocated-earlier < quietBytes && allocated-trimmed > trimBytes {
			debug.FreeOSMemory()
			trimmed = allocated
		}
		earlier = allocated
	}
}

func read(metric string) uint64 {
	sample := []metrics.Sample{{Name: metric}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
