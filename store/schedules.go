package store

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/internal/batch"
	"github.com/parley/parley/wire"
)

// Schedule is a job that recurs.
type Schedule struct {
	ID, Tenant string
	// OwnerID is empty for a schedule from the configuration file.
	OwnerID wire.UserID
	// Spec is JSON that the store does not look into.
	Spec string
	// NextAt is zero while the schedule is not enabled.
	NextAt, CreatedAt time.Time
}

const scheduleColumns = `id, tenant, owner_id, spec, NULLIF(next_at, 0), created_at`

func (s *Schedule) columns() []any {
	return []any{&s.ID, &s.Tenant, &s.OwnerID, &s.Spec, millis{&s.NextAt}, millis{&s.CreatedAt}}
}

// millisOrZero keeps the zero time as 0.
func millisOrZero(t time.Time) int64 { return max(t.UnixMilli(), 0) }

// ErrTooManySchedules says that the tenant is at its limit.
var ErrTooManySchedules = errors.New("the tenant has too many schedules")

// CreateSchedule stores a schedule, unless its ID exists already. It refuses with ErrTooManySchedules if the tenant has
// maxPerTenant.
func (s *Store) CreateSchedule(ctx context.Context, job Schedule, maxPerTenant int) error {
	return s.write(ctx, func(q querier) error {
		if err := q.lockName("schedules of " + job.Tenant); err != nil {
			return err
		}
		count, err := one(q, scalar[int], `SELECT COUNT(*) FROM schedules WHERE tenant = $1`, job.Tenant)
		if err != nil {
			return err
		}
		if count >= maxPerTenant {
			return ErrTooManySchedules
		}
		_, err = q.exec(`INSERT INTO schedules (id, tenant, owner_id, spec, next_at, created_at) VALUES ($1, $2, $3, $4, $5, now_ms()) ON CONFLICT DO NOTHING`,
			job.ID, job.Tenant, job.OwnerID, job.Spec, millisOrZero(job.NextAt))
		return err
	})
}

// UpdateSchedule sets the owner and the spec. It sets NextAt only if retime is true, so that a stale value cannot repeat a run. It
// returns Conflict unless the stored spec equals was.
func (s *Store) UpdateSchedule(ctx context.Context, job Schedule, was string, retime bool) error {
	return s.write(ctx, func(q querier) error {
		return q.change(errScheduleChanged, `UPDATE schedules SET owner_id = $3, spec = $4, next_at = CASE WHEN $5 THEN $6 ELSE next_at END
			WHERE id = $1 AND spec = $2`, job.ID, was, job.OwnerID, job.Spec, retime, millisOrZero(job.NextAt))
	})
}

var errScheduleChanged = &Error{Kind: Conflict, Err: errors.New("the schedule has changed, or its tick is taken")}

// DeleteSchedule removes a schedule and its history. Its unfinished turns are asked to stop, since no timeout is left to end them.
func (s *Store) DeleteSchedule(ctx context.Context, id string) error {
	return s.write(ctx, func(q querier) error {
		if _, err := q.exec(`UPDATE schedules SET next_at = 0 WHERE id = $1`, id); err != nil {
			return err
		}
		if _, err := q.exec(`UPDATE turns SET stop_requested = TRUE WHERE ended_at IS NULL
			AND (conversation_id, seq) IN (SELECT conversation_id, seq FROM schedule_runs WHERE schedule_id = $1)`, id); err != nil {
			return err
		}
		_, err := q.exec(`DELETE FROM schedules WHERE id = $1`, id)
		return err
	})
}

// Schedule returns one of the tenant's schedules, or NotFound.
func (s *Store) Schedule(ctx context.Context, tenant, id string) (Schedule, error) {
	return one(s.read(ctx), (*Schedule).columns, `SELECT `+scheduleColumns+` FROM schedules WHERE tenant = $1 AND id = $2`, tenant, id)
}

// Schedules lists a page of the tenant's schedules, in the order of their IDs.
func (s *Store) Schedules(ctx context.Context, tenant, after string, limit int) ([]Schedule, error) {
	list, err := s.ScheduleBatches(ctx, tenant, after, limit)
	if err != nil {
		return nil, err
	}
	return list.ReadAll(ctx)
}

// ScheduleBatches is Schedules, to be read a batch at a time.
func (s *Store) ScheduleBatches(ctx context.Context, tenant, after string, limit int) (batch.List[Schedule], error) {
	rows, err := all(s.read(ctx), sizedKey, `SELECT id, octet_length(spec) FROM schedules WHERE `+tenantAfter+` LIMIT $3`, tenant, after, limit)
	return batchesOf(s, rows, (*Schedule).columns, `SELECT `+scheduleColumns+` FROM schedules WHERE id`+inKeys+` ORDER BY id`), err
}

// FileSchedules lists the schedules that came from the configuration file, in all tenants.
func (s *Store) FileSchedules(ctx context.Context) ([]Schedule, error) {
	return all(s.read(ctx), (*Schedule).columns, `SELECT `+scheduleColumns+` FROM schedules WHERE owner_id = ''`)
}

// DueSchedules lists the enabled schedules that are due at now, the most overdue first.
func (s *Store) DueSchedules(ctx context.Context, now time.Time) ([]Schedule, error) {
	return all(s.read(ctx), (*Schedule).columns,
		`SELECT `+scheduleColumns+` FROM schedules WHERE next_at > 0 AND next_at <= $1 ORDER BY next_at`, now.UnixMilli())
}

// Agenda returns the database's time, and when the scheduler next has work: the earliest due time of a schedule or a reminder, or
// deadline of a run. next is zero if there is none.
func (s *Store) Agenda(ctx context.Context) (now, next time.Time, err error) {
	times, err := one(s.read(ctx), func(t *[2]time.Time) []any { return []any{millis{&t[0]}, millis{&t[1]}} }, `
		SELECT now_ms(), MIN(moment) FROM (
			SELECT MIN(next_at) AS moment FROM schedules WHERE next_at > 0
			UNION ALL
			SELECT MIN(deadline) FROM schedule_runs WHERE status = ''
			UNION ALL
			SELECT MIN(try_at) FROM reminders
		) AS moments`)
	return times[0], times[1], err
}
