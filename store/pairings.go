package store

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/wire"
)

// PairingState is where a pairing stands.
type PairingState string

// A pairing that is not approved expires.
const (
	PairingPending  PairingState = "pending"
	PairingApproved PairingState = "approved"
	PairingDenied   PairingState = "denied"
)

// Pairing is a direct sender whom no binding admits, and an admin's decision on them.
type Pairing struct {
	ID, Code, Tenant     string
	Chat                 Chat
	State                PairingState
	Role                 wire.Role
	DecidedBy            string
	CreatedAt, ExpiresAt time.Time
}

const (
	pairingColumns = `id, code, tenant, chat, state, role, decided_by, created_at, expires_at`
	unexpired      = `(expires_at IS NULL OR expires_at > now_ms())`
	// pairingsOf matches the pairings of tenant $1, or all if that is empty.
	pairingsOf = ` WHERE (tenant = $1 OR $1 = '') AND ` + unexpired
)

func (p *Pairing) columns() []any {
	return []any{&p.ID, &p.Code, &p.Tenant, asJSON{&p.Chat}, &p.State, &p.Role, &p.DecidedBy, millis{&p.CreatedAt}, millis{&p.ExpiresAt}}
}

// ErrTooManyPairings says that the channel has as many pending pairings as it may.
var ErrTooManyPairings = errors.New("the channel has too many pending pairings")

// PairingOffer is an unknown sender's message.
type PairingOffer struct {
	Tenant string
	Chat   Chat
	// Code is used unless the sender has one.
	Code string
	// Quiet is the least time between two notices to one sender.
	TTL, Quiet time.Duration
	MaxPending int
	Notice     func(code string) wire.Egress
}

// OfferPairing creates a pending pairing if the sender has none, and queues a notice with its code. It does nothing if they are
// approved or denied, or had a notice within o.Quiet. It refuses with ErrTooManyPairings.
func (s *Store) OfferPairing(ctx context.Context, o PairingOffer) error {
	const ofSender = ` WHERE channel = $1 AND sender_id = $2`
	channel, sender := o.Chat.Channel, o.Chat.Source.SenderID
	// These two reads keep a flood from costing commits.
	check := func(q querier) (due bool, err error) {
		due, err = one(q, scalar[bool], `SELECT state = 'pending' AND told_at < now_ms() - $3 FROM pairings`+ofSender+` AND tenant = $4 AND `+unexpired,
			channel, sender, o.Quiet.Milliseconds(), o.Tenant)
		if !IsNotFound(err) {
			return due, err
		}
		pending, err := one(q, scalar[int], `SELECT COUNT(*) FROM pairings WHERE channel = $1 AND state = 'pending' AND expires_at > now_ms()`, channel)
		if err == nil && pending >= o.MaxPending {
			err = ErrTooManyPairings
		}
		return true, err
	}
	if due, err := check(s.read(ctx)); !due || err != nil {
		return err
	}
	return s.write(ctx, func(q querier) error {
		if _, err := q.exec(`UPDATE channels SET people = people WHERE name = $1`, channel); err != nil {
			return err
		}
		if due, err := check(q); !due || err != nil {
			return err
		}
		if _, err := q.exec(`DELETE FROM pairings`+ofSender+` AND (tenant <> $3 OR expires_at <= now_ms())`, channel, sender, o.Tenant); err != nil {
			return err
		}
		code, err := one(q, scalar[string], `INSERT INTO pairings (id, code, tenant, channel, sender_id, chat, state, told_at, created_at, expires_at)
			VALUES ($1, $2, $3, $4, $5, $6, 'pending', now_ms(), now_ms(), now_ms() + $7)
			ON CONFLICT (channel, sender_id) DO UPDATE SET told_at = excluded.told_at RETURNING code`,
			NewID[string](), o.Code, o.Tenant, channel, sender, asJSON{o.Chat}, o.TTL.Milliseconds())
		if err != nil {
			return err
		}
		return enqueue(q, []wire.Egress{o.Notice(code)})
	})
}

// Pairings lists a tenant's pairings, oldest first. An empty tenant stands for all.
func (s *Store) Pairings(ctx context.Context, tenant, after string, limit int) ([]Pairing, error) {
	const query = `SELECT ` + pairingColumns + ` FROM pairings WHERE ` + unexpired
	if tenant == "" {
		return all(s.read(ctx), (*Pairing).columns, query+` AND id > $1 ORDER BY id LIMIT $2`, after, limit)
	}
	return all(s.read(ctx), (*Pairing).columns, query+` AND `+tenantAfter+` LIMIT $3`, tenant, after, limit)
}

// Pairing returns the tenant's unexpired pairing with that ID or that code, or NotFound. An empty tenant matches all.
func (s *Store) Pairing(ctx context.Context, tenant, id, code string) (Pairing, error) {
	return one(s.read(ctx), (*Pairing).columns, `SELECT `+pairingColumns+` FROM pairings`+pairingsOf+` AND (id = $2 OR code = $3)`, tenant, id, code)
}

// ApprovePairing lets the sender in with p.Role, and sends them the welcome unless they were in already. It returns the updated
// pairing, or NotFound.
func (s *Store) ApprovePairing(ctx context.Context, p Pairing, welcome wire.Egress) (Pairing, error) {
	return writeResult(ctx, s, func(q querier) (Pairing, error) {
		if err := peopleChanged(q, p.Chat.Channel); err != nil {
			return p, err
		}
		was, err := one(q, scalar[PairingState], `SELECT state FROM pairings WHERE id = $1`, p.ID)
		if err == nil && was != PairingApproved {
			err = Guard{Chat: p.Chat}.enqueue(q, welcome)
		}
		if err != nil {
			return p, err
		}
		return one(q, (*Pairing).columns, `UPDATE pairings SET state = 'approved', role = $2, decided_by = $3, expires_at = NULL
			WHERE id = $1 RETURNING `+pairingColumns, p.ID, p.Role, p.DecidedBy)
	})
}

// DenyPairing keeps the sender out, with no new code, for the time quiet, and detaches their direct chat. It returns the updated
// pairing, or NotFound.
func (s *Store) DenyPairing(ctx context.Context, p Pairing, quiet time.Duration) (Pairing, error) {
	return writeResult(ctx, s, func(q querier) (Pairing, error) {
		if err := endPairing(q, p); err != nil {
			return p, err
		}
		return one(q, (*Pairing).columns, `UPDATE pairings SET state = 'denied', role = '', decided_by = $2, expires_at = now_ms() + $3
			WHERE id = $1 RETURNING `+pairingColumns, p.ID, p.DecidedBy, quiet.Milliseconds())
	})
}

// DeletePairing makes the sender unknown again, and detaches their direct chat. It returns NotFound if the pairing is gone.
func (s *Store) DeletePairing(ctx context.Context, p Pairing) error {
	return s.write(ctx, func(q querier) error {
		if err := endPairing(q, p); err != nil {
			return err
		}
		return q.change(errNotFound, `DELETE FROM pairings WHERE id = $1`, p.ID)
	})
}

// endPairing detaches the direct chat, so that a later approval does not resume it. It deletes the guest's tool accounts too.
func endPairing(q querier, p Pairing) error {
	if err := peopleChanged(q, p.Chat.Channel); err != nil {
		return err
	}
	guest := p.Chat.Channel + ":" + string(p.Chat.Source.SenderID)
	if err := deleteToolRows(q, ` WHERE tenant = $1 AND person = $2`, p.Tenant, guest); err != nil {
		return err
	}
	_, err := q.exec(`DELETE FROM surfaces WHERE chat_id = $3 AND link_id IN (SELECT id FROM links WHERE channel = $1 AND sender_id = $2)`,
		p.Chat.Channel, p.Chat.Source.SenderID, p.Chat.Source.ChannelID)
	return err
}
