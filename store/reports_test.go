package store

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/parley/parley/internal/fair"
	"github.com/parley/parley/wire"
)

// heldReport is a report that runs until it is released or its context ends.
type heldReport struct {
	started, release chan struct{}
	ended            chan error
}

func holdReport(ctx context.Context, s *Store, asker string) heldReport {
	r := heldReport{make(chan struct{}), make(chan struct{}), make(chan error, 1)}
	go func() {
		_, err := Report(ctx, s, asker, func(ctx context.Context) (int, error) {
			close(r.started)
			select {
			case <-r.release:
				return 0, nil
			case <-ctx.Done():
				return 0, ctx.Err()
			}
		})
		r.ended <- err
	}()
	synctest.Wait()
	return r
}

func (r heldReport) hasStarted() bool {
	synctest.Wait()
	select {
	case <-r.started:
		return true
	default:
		return false
	}
}

func TestOnePersonHoldsOneReportReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{t: t, Store: &Store{reports: newReportReaders()}}
		ctx, hangUp := context.WithCancel(t.Context())
		first, second := holdReport(ctx, f.Store, "ada"), holdReport(ctx, f.Store, "ada")
		f.equal("her two reports run", []bool{first.hasStarted(), second.hasStarted()}, []bool{true, false})
		for i := range reportReaders - 1 {
			f.equal("another's report runs", holdReport(ctx, f.Store, strconv.Itoa(i)).hasStarted(), true)
		}
		bobs := holdReport(ctx, f.Store, "bob")
		f.equal("a report beyond the readers runs", bobs.hasStarted(), false)
		// On the test's own clock, so that he has waited longer than she has.
		time.Sleep(time.Millisecond)
		close(first.release)
		f.equal("his first runs, and her second", []bool{bobs.hasStarted(), second.hasStarted()}, []bool{true, false})

		hangUp()
		f.refused("a running report", <-bobs.ended, context.Canceled)
		f.refused("a waiting report", <-second.ended, context.Canceled)
		synctest.Wait()
		f.equal("readers held, and reports that wait", f.reports.Load(), fair.Load{})
	})
}

func TestAReportHasDeadlines(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := fixture{t: t, Store: &Store{reports: newReportReaders()}}
		began := time.Now()
		first := holdReport(t.Context(), f.Store, "ada")
		holdReport(t.Context(), f.Store, "ada")
		time.Sleep(3 * time.Second)
		third, fourth := holdReport(t.Context(), f.Store, "ada"), holdReport(t.Context(), f.Store, "ada")
		f.refused("the first", <-first.ended, ErrReportTimeout)
		f.equal("its time", time.Since(began), ReportTimeout)
		f.refused("the last in line", <-fourth.ended, ErrReportsBusy)
		f.equal("its wait", time.Since(began), 3*time.Second+ReportWait)
		f.refused("one that waited and then ran", <-third.ended, ErrReportTimeout)
		time.Sleep(time.Second)
		synctest.Wait()
		f.equal("readers held", f.reports.Load(), fair.Load{})
	})
}

func TestAReaderRestsAfterALongReport(t *testing.T) {
	for ran, rest := range map[time.Duration]time.Duration{time.Millisecond: 0, 50 * time.Millisecond: 150 * time.Millisecond, 5 * time.Second: time.Second} {
		synctest.Test(t, func(t *testing.T) {
			f := fixture{t: t, Store: &Store{reports: newReportReaders()}}
			first, second := holdReport(t.Context(), f.Store, "ada"), holdReport(t.Context(), f.Store, "ada")
			time.Sleep(ran)
			close(first.release)
			f.must(<-first.ended)
			answered := time.Now()
			<-second.started
			f.equal("her next report's wait", time.Since(answered), rest)
			close(second.release)
		})
	}
}

func reportsHoldUpNothing(f fixture) {
	f.open()
	ctx := f.t.Context()
	var holding, ended sync.WaitGroup
	release := make(chan struct{})
	for i := range reportReaders {
		holding.Add(1)
		ended.Go(func() {
			_, err := Report(ctx, f.Store, strconv.Itoa(i), func(ctx context.Context) (int, error) {
				return 0, each(f.read(ctx), scalar[string], func(string) bool {
					holding.Done()
					<-release
					return false
				}, `SELECT id FROM installation`)
			})
			f.refused("a report", err, nil)
		})
	}
	holding.Wait()
	inUse := 0
	switch db := f.backend.(type) {
	case *sqliteDB:
		inUse = db.readPool.Stats().InUse
	case *postgres:
		inUse = db.db.Stats().InUse
	}
	f.equal("connections that the reports took from turns", inUse, 0)
	f.must(f.Ping(ctx))
	_, err := f.finish(*f.accept("c", "", "hello").Claimed)
	f.must(err)
	close(release)
	ended.Wait()
}

func aReportEndsWithItsCaller(f fixture) {
	f.open()
	// Its first row comes at once and its second never, unless the result is materialized as a search's is.
	const endless = `WITH RECURSIVE n (i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n),
		matches AS MATERIALIZED (SELECT i FROM n WHERE i = 1) SELECT * FROM matches ORDER BY i DESC`
	running := func() bool {
		if db, local := f.backend.(*sqliteDB); local {
			return db.reportPool.Stats().InUse > 0
		}
		return f.count(`pg_stat_activity WHERE datname = current_database() AND state = 'active' AND query LIKE 'WITH RECURSIVE n%'`) > 0
	}
	ctx, hangUp := context.WithCancel(f.t.Context())
	defer hangUp()
	ended := make(chan error, 1)
	go func() {
		_, err := Report(ctx, f.Store, "ada", func(ctx context.Context) ([]int64, error) { return all(f.read(ctx), scalar[int64], endless) })
		ended <- err
	}()
	f.eventually("the query runs", running)
	hangUp()
	f.refused("the report", <-ended, context.Canceled)
	f.eventually("the query has stopped", func() bool { return !running() })
}

// eventually gives up before a report's own deadline could have done the work.
func (f fixture) eventually(what string, holds func() bool) {
	f.t.Helper()
	poll := time.NewTicker(5 * time.Millisecond)
	defer poll.Stop()
	giveUp := time.After(ReportTimeout - 2*time.Second)
	for !holds() {
		select {
		case <-poll.C:
		case <-giveUp:
			f.t.Fatal("it never came true that ", what)
		}
	}
}

func aSearchFindsWhatLikeFinds(f fixture) {
	f.open()
	ctx, random := f.t.Context(), rand.New(rand.NewPCG(1, 2))
	letters := []rune(`aAéÉ-%_\.*(?=[^$ 🙂` + "\n")
	text := func(length int) string {
		runes := make([]rune, length)
		for i := range runes {
			runes[i] = letters[random.IntN(len(letters))]
		}
		return string(runes)
	}
	for i := range 30 {
		f.accept(strconv.Itoa(i%3), "", text(60))
	}
	escape := strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace
	for i := range 90 {
		part, offset := text(1+i%3), i%4
		want, err := all(f.read(ctx), scalar[wire.MessageID], `SELECT id FROM messages WHERE fold(content) LIKE fold($1) ESCAPE '\'
			ORDER BY id DESC LIMIT 5 OFFSET $2`, "%"+escape(part)+"%", offset)
		f.must(err)
		hits, err := f.Search(ctx, "ada", part, 5, offset)
		f.must(err)
		f.equal("the same hits for "+strconv.Quote(part), slices.EqualFunc(hits, want, func(h SearchHit, id wire.MessageID) bool { return h.ID == id }), true)
	}
}

// Neither database counts the steps inside a function, so this compares two searches of the same text. A quadratic one takes
// about 50 times as long for the longer pattern.
func aSearchIsLinear(f fixture) {
	f.open()
	for range 3 {
		f.accept("c", "", strings.Repeat("-", 1<<20))
	}
	fastest := func(part string) time.Duration {
		best := time.Hour
		for range 3 {
			began := time.Now()
			hits, err := f.Search(f.t.Context(), "ada", part, 10, 0)
			f.must(err)
			f.equal("hits", len(hits), 0)
			best = min(best, time.Since(began))
		}
		return best
	}
	short := fastest("----x----")
	dashes := strings.Repeat("-", 499)
	for _, part := range []string{dashes + "x", "x" + dashes, dashes[:250] + "x" + dashes[250:]} {
		if long := fastest(part); long > 10*short {
			f.t.Errorf("a pattern of 500 characters took %s, and one of 9 took %s", long, short)
		}
	}
}
