package document

import "sync"

const (
	// maxFailures keeps a file for which the machine has too little memory from being read by every turn.
	maxFailures = 3
	// maxFailedFiles are remembered at once.
	maxFailedFiles = 1024
)

// fileKey stands for a file, whose bytes the gateway's own process does not hold.
type fileKey struct {
	owner, name string
	size        int64
}

// failures counts the children that each file has lost. The zero value is ready, and safe for concurrent use.
type failures struct {
	mu     sync.Mutex
	counts map[fileKey]int
}

func (f *failures) count(key fileKey) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.counts[key]
}

func (f *failures) add(key fileKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.counts == nil || len(f.counts) >= maxFailedFiles {
		f.counts = map[fileKey]int{}
	}
	f.counts[key]++
}

func (f *failures) forget(key fileKey) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.counts, key)
}
