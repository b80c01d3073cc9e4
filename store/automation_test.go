package store

import (
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// race runs the attempts at once, and counts those that succeed. Any other must be refused with lost.
func (f fixture) race(attempts int, lost error, attempt func(i int) error) int {
	var won atomic.Int64
	var rivals sync.WaitGroup
	for i := range attempts {
		rivals.Go(func() {
			if err := attempt(i); err == nil {
				won.Add(1)
			} else {
				f.refused("a rival", err, lost)
			}
		})
	}
	rivals.Wait()
	return int(won.Load())
}

func aTickHasOneTaker(f fixture) {
	f.open()
	ctx, tick := f.t.Context(), time.UnixMilli(1000)
	job := Schedule{ID: "job", Tenant: "default", Spec: "{}", NextAt: tick}
	f.must(f.CreateSchedule(ctx, job, 1))
	fire := func(manual bool) func(int) error {
		return func(i int) error {
			sub := submission(strconv.Itoa(i), "", "prompt")
			sub.Firing = &Firing{Schedule: job, Run: Run{ID: NewID[string](), Manual: manual}, NextAt: tick.Add(time.Hour), Timeout: time.Hour, SkipIfRunning: true}
			_, err := f.Accept(ctx, sub)
			return err
		}
	}
	f.equal("takers of the tick", f.race(8, errScheduleChanged, fire(false)), 1)
	f.equal("runs beside it", f.race(8, ErrStillRunning, fire(true)), 0)
	f.equal("turns and runs", []int{f.count("turns"), f.count("schedule_runs")}, []int{1, 1})

	stopped, err := f.SettleRuns(ctx, time.Now().Add(2*time.Hour))
	f.must(err)
	f.equal("stopped at its deadline", []any{stopped, f.count("turns WHERE stop_requested")}, []any{true, 1})
	_, next, err := f.Agenda(ctx)
	f.must(err)
	f.equal("what is next", next, tick.Add(time.Hour).UTC())
}

func aCooldownHasOneTaker(f fixture) {
	f.open()
	resting := errors.New("resting")
	spend := func(key string, uses int, rest time.Duration) func(int) error {
		return func(i int) error {
			_, err := f.Apply(f.t.Context(), Change{ReplayKey: key + strconv.Itoa(i), Cooldowns: []Cooldown{{key, uses, rest, resting}}})
			return err
		}
	}
	f.equal("takers of one use", f.race(8, resting, spend("one", 1, time.Hour)), 1)
	f.equal("takers of three", f.race(8, resting, spend("three", 3, time.Hour)), 3)
	f.equal("takers once it has rested", f.race(8, resting, spend("rested", 1, -time.Hour)), 8)
	f.equal("receipts", f.count("receipts"), 12)
}

func aBucketDisplacesOnlyItsOwn(f fixture) {
	f.open()
	ctx := f.t.Context()
	for _, e := range []AuditEntry{{Tenant: "a"}, {Tenant: "a", Bucket: "ada"}, {Tenant: "b", Bucket: "strangers"}} {
		f.must(f.AddAudit(ctx, e))
	}
	f.must(f.write(ctx, func(q querier) error {
		_, err := q.exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
			INSERT INTO audit SELECT '00' || i, 'a', 'strangers', '', '', 'old', 0, '{}' FROM n`, auditBucketSize)
		return err
	}))
	f.must(f.AddAudit(ctx, AuditEntry{Tenant: "a", Bucket: "strangers"}))
	f.equal("all entries, and old ones", []int{f.count("audit"), f.count("audit WHERE actor = 'old'")}, []int{auditBucketSize + 3, auditBucketSize - 1})
}

func runsIgnoreTheClock(f fixture) {
	f.open()
	ctx, job := f.t.Context(), Schedule{ID: "job", Tenant: "t"}
	f.must(f.CreateSchedule(ctx, job, 1))
	for _, id := range []string{"9", "8", "7"} {
		f.must(f.PassRun(ctx, Firing{Schedule: job, Run: Run{ID: id}}, RunMissed, ""))
		f.stepClockBack("schedule_runs")
	}
	f.equal("the runs, newest first", f.runIDs(job.ID), []string{"7", "8", "9"})
}

func (f fixture) runIDs(scheduleID string) (ids []string) {
	f.t.Helper()
	runs, err := f.Runs(f.t.Context(), scheduleID, RunsKept)
	f.must(err)
	for _, run := range runs {
		ids = append(ids, run.ID)
	}
	return ids
}
