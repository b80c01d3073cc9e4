//go:build unix

package document

import (
	"os"
	"syscall"
)

// limitProcess ends a child that still computes after its gateway has died. On Linux it also offers the child first to the
// kernel, should the machine run out of memory. The other limits hold without either.
func limitProcess() {
	const seconds = 3 * 60
	_ = syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: seconds, Max: seconds})
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
