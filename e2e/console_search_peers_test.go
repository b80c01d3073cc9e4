//go:build peers

package e2e_test

import "testing"

func TestConsoleSearchesByWords(t *testing.T) {
	t.Parallel()
	newStage(t).play("suites/search")
}
