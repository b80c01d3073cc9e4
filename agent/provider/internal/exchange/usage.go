package exchange

import "github.com/parley/parley/agent/provider"

// UsageOf takes OpenAI's counts, whose prompt includes the cached tokens. It returns nil for zeros:
// no prompt is free, so they are a server's way of not counting.
func UsageOf(prompt, output, cacheRead, cacheWrite int64) *provider.Usage {
	if prompt == 0 && output == 0 {
		return nil
	}
	return &provider.Usage{Input: max(prompt-cacheRead-cacheWrite, 0), Output: output, CacheRead: cacheRead, CacheWrite: cacheWrite}
}
