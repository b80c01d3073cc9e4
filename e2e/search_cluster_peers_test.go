//go:build peers

package e2e_test

import (
	"testing"

	"github.com/parley/parley/internal/testing/harness"
)

func TestSearchByWordsInACluster(t *testing.T) {
	t.Parallel()
	harness.UseCluster(t)
	searchesByWords(t, func(g *harness.Gateway) *harness.Gateway { return g.AddNode() })
}
