//go:build peers

package e2e_test

import (
	"testing"

	"github.com/parley/parley/internal/testing/fakemodel"
	"github.com/parley/parley/internal/testing/harness"
)

func TestRemindersOfAClientOnTwoNodes(t *testing.T) {
	t.Parallel()
	harness.UseCluster(t)
	g := harness.Start(t, remindingAgent(fakemodel.New(t, setReminders)))
	remindsAClient(t, g, g.AddNode())
}
