//go:build peers

package e2e_test

import (
	"fmt"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/samples"
)

func TestEachNodeIndexesItsKnowledge(t *testing.T) {
	t.Parallel()
	harness.UseCluster(t)
	first := newLibrary(t)
	first.Start()
	second := first.AddNode()
	samples.WriteFiles(t, second.Dir, map[string]string{"leave.md": "# Leave\n## Holidays\nEveryone has 28 days.\n"})
	for i, node := range []*harness.Gateway{first, second} {
		client := node.Connect(first.AddUser(fmt.Sprint("user", i, "@example.com")))
		awaitAnswer(t, client, "holiday", `"handbook/leave.md", at "Leave > Holidays"`)
	}
}
