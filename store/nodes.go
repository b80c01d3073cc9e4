package store

import (
	"context"
	"time"
)

// Node is a running gateway.
type Node struct {
	ID string
	// Fingerprint is equal on nodes whose configurations agree.
	Fingerprint string
}

// RenewNode registers a node, or renews it, so that it counts as alive for ttl from now by the database's clock.
func (s *Store) RenewNode(ctx context.Context, n Node, ttl time.Duration) error {
	return s.writeOne(ctx, `INSERT INTO nodes (id, fingerprint, expires_at) VALUES ($1, $2, now_ms() + $3)
		ON CONFLICT (id) DO UPDATE SET fingerprint = excluded.fingerprint, expires_at = excluded.expires_at`, n.ID, n.Fingerprint, ttl.Milliseconds())
}

// RemoveNode frees the node's turns, leases and places at once, and clears away nodes that have expired.
func (s *Store) RemoveNode(ctx context.Context, id string) error {
	return s.write(ctx, func(q querier) error {
		if _, err := q.exec(`DELETE FROM nodes WHERE id = $1 OR expires_at < now_ms()`, id); err != nil {
			return err
		}
		_, err := q.exec(`DELETE FROM provider_places WHERE node_id <> '' AND node_id NOT IN (SELECT id FROM nodes)`)
		return err
	})
}

// RemoveAllNodes deletes every node's record. Call it only while holding the data folder's lock, which proves that no other node
// is alive.
func (s *Store) RemoveAllNodes(ctx context.Context) error {
	return s.writeOne(ctx, `DELETE FROM nodes`)
}

const liveNodes = `(SELECT id FROM nodes WHERE expires_at > now_ms())`

// Nodes lists the live nodes.
func (s *Store) Nodes(ctx context.Context) ([]Node, error) {
	return all(s.read(ctx), func(n *Node) []any { return []any{&n.ID, &n.Fingerprint} },
		`SELECT id, fingerprint FROM nodes WHERE id IN `+liveNodes+` ORDER BY id`)
}
