package store

import (
	"cmp"
	"context"
)

// PlaceDemand is what one node holds and wants of the places at a model provider. A place is the right to one call.
type PlaceDemand struct {
	Provider, NodeID string
	Held             int
	// Learnt is the limit that the node has found from the provider's refusals, or 0.
	Learnt int
	// Waiting says that a turn wants a place. Its person holds NextHeld, and was last served at NextSince, in Unix microseconds.
	Waiting   bool
	NextHeld  int
	NextSince int64
}

func (d PlaceDemand) before(other PlaceDemand) bool {
	return cmp.Or(cmp.Compare(d.NextHeld, other.NextHeld), cmp.Compare(d.NextSince, other.NextSince), cmp.Compare(d.NodeID, other.NodeID)) < 0
}

// PlaceSupply answers a PlaceDemand.
type PlaceSupply struct {
	// Granted says that the node now holds one more place than it said.
	Granted bool
	// Held is the sum of the other nodes' places, and Learnt the lowest limit that one of them has found, or 0.
	Held, Learnt int
	// OthersMayTake says that another node waits, and that a place is free.
	OthersMayTake bool
}

// SharePlaces stores a node's demand. It grants the node a place if one is left once the nodes with a better claim have
// theirs. The places are limit, unless that is 0 or a node has learnt a lower one. A dead node holds none.
func (s *Store) SharePlaces(ctx context.Context, d PlaceDemand, limit int) (PlaceSupply, error) {
	return writeResult(ctx, s, func(q querier) (PlaceSupply, error) {
		// The row without a node is the provider's lock.
		if err := savePlaceDemand(q, PlaceDemand{Provider: d.Provider}); err != nil {
			return PlaceSupply{}, err
		}
		columns := func(o *PlaceDemand) []any {
			return []any{&o.NodeID, &o.Held, &o.Learnt, &o.Waiting, &o.NextHeld, &o.NextSince}
		}
		others, err := all(q, columns, `SELECT node_id, held, learnt, waiting, next_held, next_since FROM provider_places
			WHERE provider = $1 AND node_id <> $2 AND node_id IN `+liveNodes, d.Provider, d.NodeID)
		if err != nil {
			return PlaceSupply{}, err
		}
		supply := supplyFor(d, others, limit)
		if supply.Granted {
			d.Held++
		}
		return supply, savePlaceDemand(q, d)
	})
}

func supplyFor(d PlaceDemand, others []PlaceDemand, limit int) (supply PlaceSupply) {
	waiting, ahead := 0, 0
	for _, other := range others {
		supply.Held += other.Held
		supply.Learnt = lowerLimit(supply.Learnt, other.Learnt)
		if other.Waiting {
			waiting++
		}
		if other.Waiting && other.before(d) {
			ahead++
		}
	}
	limit = lowerLimit(limit, lowerLimit(d.Learnt, supply.Learnt))
	free := limit - supply.Held - d.Held
	supply.Granted = d.Waiting && (limit == 0 || free > ahead)
	supply.OthersMayTake = waiting > 0 && (limit == 0 || free > 0)
	return supply
}

// lowerLimit takes 0 to be no limit.
func lowerLimit(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }

func savePlaceDemand(q querier, d PlaceDemand) error {
	_, err := q.exec(`INSERT INTO provider_places (provider, node_id, held, learnt, waiting, next_held, next_since)
		VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (provider, node_id) DO UPDATE SET held = $3, learnt = $4, waiting = $5, next_held = $6, next_since = $7`,
		d.Provider, d.NodeID, d.Held, d.Learnt, d.Waiting, d.NextHeld, d.NextSince)
	return err
}
