package chat

import (
	"context"

	"github.com/parley/parley/chat/internal/admission"
)

func newAdmission(d Deps) *admission.Control {
	deps := admission.Deps{MemoryBytes: d.Config.Limits().MemoryBytes, NodeID: d.Node.ID, Bus: d.Bus, Logger: d.Logger}
	if d.Store.Shared() {
		deps.Cluster = d.Store
	}
	return admission.New(deps)
}

// HoldMemory counts bytes of a request against the node's memory budget, until release is called. Owner names whose share
// they come from. It waits a while for room, and then refuses as overloaded. To avoid waiting for itself, a request that
// holds memory already must ask for more under another name.
func (s *Service) HoldMemory(ctx context.Context, owner string, bytes int) (release func(), err error) {
	return s.admission.HoldMemory(ctx, owner, bytes)
}

// Load is what this node's queues hold at one moment.
type Load = admission.Load

// Load returns the use of this node's memory budget, and its calls to each provider.
func (s *Service) Load() Load { return s.admission.Load() }
