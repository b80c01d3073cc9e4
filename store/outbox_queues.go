package store

// queueKey names the queue of one chat's pending deliveries. Its row in outbox_queues points at the first of them, so finding
// what to send costs the same however many wait.
type queueKey struct{ channel, destination string }

const oneQueue = ` WHERE channel = $1 AND destination = $2`

// join returns the place of a delivery that is about to become pending. The queue stays locked until the commit, so places are in
// the order of commits.
func (k queueKey) join(q querier, id string) (place int64, err error) {
	return one(q, scalar[int64], `INSERT INTO outbox_queues (channel, destination, last_place, head_id, head_due_at, head_since)
		VALUES ($1, $2, 1, $3, 0, now_ms())
		ON CONFLICT (channel, destination) DO UPDATE SET last_place = outbox_queues.last_place + 1 RETURNING last_place`,
		k.channel, k.destination, id)
}

// leave moves the queue on if the delivery, which is no longer pending, was its first. The chat then goes behind the others that
// wait, so a long queue holds up no short one.
func (k queueKey) leave(q querier, id string, place int64) error {
	// This takes the lock, after which the next statement sees every delivery that has joined.
	wasFirst, err := q.exec(`UPDATE outbox_queues SET last_place = last_place`+oneQueue+` AND head_id = $3`, k.channel, k.destination, id)
	if err != nil || wasFirst == 0 {
		return err
	}
	type head struct {
		id    string
		dueAt int64
	}
	next, err := one(q, func(h *head) []any { return []any{&h.id, &h.dueAt} },
		`SELECT id, due_at FROM outbox`+oneQueue+` AND state = 'pending' AND place > $3 ORDER BY place LIMIT 1`, k.channel, k.destination, place)
	if IsNotFound(err) {
		_, err = q.exec(`DELETE FROM outbox_queues`+oneQueue, k.channel, k.destination)
		return err
	}
	if err != nil {
		return err
	}
	_, err = q.exec(`UPDATE outbox_queues SET head_id = $3, head_due_at = $4, head_since = now_ms()`+oneQueue, k.channel, k.destination, next.id, next.dueAt)
	return err
}

// changeDelivery runs an UPDATE of one row in the outbox, and keeps the row's queue in step with it. It returns NotFound if the
// statement matches no row.
func changeDelivery(q querier, update string, args ...any) error {
	type row struct {
		queue        queueKey
		id           string
		pending      bool
		place, dueAt int64
	}
	changed, err := one(q, func(r *row) []any {
		return []any{&r.queue.channel, &r.queue.destination, &r.id, &r.pending, &r.place, &r.dueAt}
	}, update+` RETURNING channel, destination, id, state = 'pending', place, due_at`, args...)
	if err != nil {
		return err
	}
	if !changed.pending {
		return changed.queue.leave(q, changed.id, changed.place)
	}
	_, err = q.exec(`UPDATE outbox_queues SET head_due_at = $4`+oneQueue+` AND head_id = $3 AND head_due_at <> $4`,
		changed.queue.channel, changed.queue.destination, changed.id, changed.dueAt)
	return err
}
