package store

import (
	"context"
	"fmt"
	"slices"
)

// Amount is a number of tokens, and a cost in billionths.
type Amount struct {
	Tokens, Cost int64
}

// Tally asks what an account has used since the start of a day.
type Tally struct {
	Account
	Since string
}

// Balance answers a Tally: what is booked, and what running model calls have reserved.
type Balance struct {
	Booked, Reserved Amount
}

// Reservation is the most that a model call can consume.
type Reservation struct {
	Amount
	// Forfeit is charged if the run is lost before it settles.
	Forfeit Charge
}

// Reserve books what the run has spent, reads the balance of each tally, and stores the reservation that grant returns for them.
// Calls that tally the same account run one at a time across all nodes, so each sees the earlier reservations. It refuses with
// ErrStopRequested or ErrFenced, and returns an error from grant unchanged.
func (s *Store) Reserve(ctx context.Context, t Turn, spent Spent, tallies []Tally, grant func([]Balance) (Reservation, error)) error {
	return s.write(ctx, func(q querier) error {
		if err := lockUnstoppedTurn(q, t); err != nil {
			return err
		}
		if err := lockAccounts(q, tallies); err != nil {
			return err
		}
		forfeits, err := takeForfeits(q, t.Tenant)
		if err != nil {
			return err
		}
		if err := settle(q, t, Spent{Charges: append(forfeits, spent.Charges...), Reserved: true}); err != nil {
			return err
		}
		balances := make([]Balance, len(tallies))
		for i, tally := range tallies {
			if balances[i], err = balanceOf(q, tally); err != nil {
				return err
			}
		}
		r, err := grant(balances)
		if err != nil {
			return err
		}
		_, err = q.exec(`INSERT INTO reservations (conversation_id, seq, fence, tenant, person, agent_id, channel, tokens, cost, forfeit)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)`,
			t.ConversationID, t.Seq, t.Fence, t.Tenant, t.Person, t.AgentID, t.Channel(), r.Tokens, r.Cost, asJSON{r.Forfeit})
		return err
	})
}

// lockAccounts takes its locks in one order, so that two calls cannot deadlock.
func lockAccounts(q querier, tallies []Tally) error {
	names := make([]string, len(tallies))
	for i, tally := range tallies {
		names[i] = fmt.Sprintf("budget of %q", tally.Account)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if err := q.lockName(name); err != nil {
			return err
		}
	}
	return nil
}

// takeForfeits deletes the reservations of the tenant's lost runs, and returns what they are charged.
func takeForfeits(q querier, tenant string) ([]Charge, error) {
	lost := ` WHERE tenant = $1 AND NOT EXISTS (
		SELECT 1 FROM turns WHERE turns.conversation_id = reservations.conversation_id AND turns.seq = reservations.seq
			AND turns.fence = reservations.fence AND state = 'running')`
	if q.shared() {
		// One that another call is taking is left to it, and counts as reserved until that call commits.
		lost = ` WHERE (conversation_id, seq, fence) IN (SELECT conversation_id, seq, fence FROM reservations` + lost + ` FOR UPDATE SKIP LOCKED)`
	}
	return all(q, func(c *Charge) []any { return []any{asJSON{c}} }, `DELETE FROM reservations`+lost+` RETURNING forfeit`, tenant)
}

// Balance returns what an account has used and reserved, or zeros. It takes no lock: use Reserve to enforce a budget.
func (s *Store) Balance(ctx context.Context, tally Tally) (Balance, error) {
	return balanceOf(s.read(ctx), tally)
}

// balanceOf is one statement, so that it sees a reservation that is being settled exactly once.
func balanceOf(q querier, tally Tally) (Balance, error) {
	var args arguments
	query := `SELECT * FROM
		(SELECT COALESCE(SUM(` + allTokens + `), 0), COALESCE(SUM(cost), 0) FROM ` + tally.ledger() + tally.where(&args) + ` AND day >= ` + args.add(tally.Since) + `) AS booked,
		(SELECT COALESCE(SUM(tokens), 0), COALESCE(SUM(cost), 0) FROM reservations` + tally.where(&args) + `) AS reserved`
	return one(q, func(b *Balance) []any {
		return []any{&b.Booked.Tokens, &b.Booked.Cost, &b.Reserved.Tokens, &b.Reserved.Cost}
	}, query, args...)
}
