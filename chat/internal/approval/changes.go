package approval

import (
	"github.com/parley/parley/bus"
	"github.com/parley/parley/chat/internal/people"
	"github.com/parley/parley/chat/internal/text"
)

// topic is that of one person's requests or, with no person, of the whole tenant's.
func topic(tenant, person string) bus.Topic {
	return bus.Topic(text.JoinKey("approvals", tenant, person))
}

// Announce says on every node that one of the requester's approvals has opened or closed. Call it after the commit.
func Announce(b *bus.Bus, tenant, requester string) {
	b.Wake(topic(tenant, ""))
	b.Wake(topic(tenant, requester))
}

// Changes signals when what List gives the viewer may have changed, until stop is called.
func (s *Service) Changes(viewer people.Sender) (changed <-chan struct{}, stop func()) {
	return s.Bus.Listen(topic(viewer.Tenant, visibleTo(viewer)))
}

// ChangesOf signals when one of the requester's approvals may have opened or closed, until stop is called.
func ChangesOf(b *bus.Bus, tenant, requester string) (changed <-chan struct{}, stop func()) {
	return b.Listen(topic(tenant, requester))
}

// visibleTo is the person whose requests the viewer sees, or empty for everyone's.
func visibleTo(viewer people.Sender) string {
	if viewer.IsGatewayAdmin() {
		return ""
	}
	return viewer.Person
}
