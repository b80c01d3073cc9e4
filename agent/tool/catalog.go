package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/parley/parley/agent/provider"
	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/metrics"
	"github.com/parley/parley/internal/panics"
)

// Offer is a tool as a model sees it.
type Offer struct {
	provider.Tool
	Ref      Ref
	Approval config.Approval
}

// Catalog is what some sources have for one caller, at one moment.
type Catalog struct {
	// Offers each have a name that no other has.
	Offers []Offer
	// Instructions are what sources say about the use of their tools, by the source's name. They are bounded and masked.
	Instructions map[string]string
	// Unavailable names the sources that could not be asked.
	Unavailable []string
	// Withheld has a sentence for the model about each source that offers nothing until an account is connected, or only in private.
	Withheld []string
}

// listing is one source's part of a Catalog.
type listing struct {
	offers       []Offer
	instructions string
	// withheld is set beside err, unless that is an outage.
	withheld string
	err      error
}

// Catalog asks the named sources for their tools, all at once.
func (b *Box) Catalog(ctx context.Context, caller Caller, sources []string) Catalog {
	listings := make([]listing, len(sources))
	var asking sync.WaitGroup
	for i, name := range sources {
		asking.Go(func() { listings[i] = b.listOne(ctx, caller, name) })
	}
	asking.Wait()
	catalog := Catalog{Instructions: map[string]string{}}
	for i, l := range listings {
		catalog.Offers = append(catalog.Offers, l.offers...)
		if l.instructions != "" {
			catalog.Instructions[sources[i]] = l.instructions
		}
		if l.withheld != "" {
			catalog.Withheld = append(catalog.Withheld, l.withheld)
		} else if l.err != nil {
			catalog.Unavailable = append(catalog.Unavailable, sources[i])
		}
	}
	assignNames(catalog.Offers)
	return catalog
}

// Add puts further tools in the catalog, and gives each tool a name that no other has.
func (c *Catalog) Add(offers ...Offer) {
	c.Offers = append(c.Offers, offers...)
	assignNames(c.Offers)
}

// List is the offers of Catalog, and the sources that could not be asked. It counts each of those in the metrics.
func (b *Box) List(ctx context.Context, caller Caller, sources []string) (offers []Offer, unavailable []string) {
	catalog := b.Catalog(ctx, caller, sources)
	for _, name := range catalog.Unavailable {
		metrics.ToolsUnavailable(name)
	}
	return catalog.Offers, catalog.Unavailable
}

// Refresh follows calls to the named sources. Those whose tools can change are asked for them again, since a server may
// announce the change that a call has made only after its result. It waits for them as Catalog does for an announced change.
func (b *Box) Refresh(ctx context.Context, caller Caller, sources []string) {
	var asking sync.WaitGroup
	for _, name := range slices.Compact(slices.Sorted(slices.Values(sources))) {
		asking.Go(func() {
			source, _, _ := b.sourceFor(ctx, caller, name) // Catalog reports a failure.
			if s, isMCP := source.(*mcpServer); isMCP {
				s.refresh(ctx)
			}
		})
	}
	asking.Wait()
}

// Names lists the tools that one configured source offers, or says why it cannot be asked. Unlike List, it waits for the whole of a first start.
// A shared account is the default tenant's.
func (b *Box) Names(ctx context.Context, server string) (names []string, err error) {
	caller := Caller{Tenant: config.DefaultTenant}
	source, _, err := b.sourceFor(ctx, caller, server)
	if err != nil {
		return nil, err
	}
	if s, isMCP := source.(*mcpServer); isMCP {
		if _, err := s.listWithin(ctx, noLimit); err != nil {
			return nil, err
		}
	}
	l := b.listOne(ctx, caller, server)
	for _, offer := range l.offers {
		names = append(names, offer.Ref.Tool)
	}
	return names, l.err
}

func (b *Box) listOne(ctx context.Context, caller Caller, name string) (l listing) {
	source, entry, err := b.sourceFor(ctx, caller, name)
	if err != nil {
		return listing{err: err, withheld: whyWithheld(entry, err)}
	}
	var tools []provider.Tool
	panicked := panics.Catch(func() error {
		tools, l.err = source.List(ctx, caller)
		return nil
	})
	if panicked != nil {
		b.logger.Error("could not list a server's tools", "event", "tool.unavailable", "server", name, "error", panicked)
		return listing{err: panicked}
	}
	l.withheld = whyWithheld(entry, l.err)
	for _, t := range tools {
		if entry.Offers(t.Name) {
			l.offers = append(l.offers, Offer{Tool: t, Ref: Ref{Server: name, Tool: t.Name}, Approval: approvalOf(entry, t.Name)})
		}
	}
	if s, isMCP := source.(*mcpServer); isMCP {
		l.instructions = s.instructions()
	}
	return l
}

// whyWithheld is empty unless the failure is one that a person can mend.
func whyWithheld(entry config.Tool, err error) string {
	switch {
	case errors.Is(err, errNotPrivate):
		return fmt.Sprintf("The tools of %q use a person's own account, so they work only in a conversation that nobody else can read.", entry.Name)
	case entry.OAuth != "" && needsConnecting(err):
		return fmt.Sprintf("The tools of %q are missing until an account is connected. %s", entry.Name, howToConnect(entry))
	}
	return ""
}
