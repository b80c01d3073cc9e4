package store

import (
	"context"
	"errors"
	"time"

	"github.com/parley/parley/internal/fair"
)

const (
	// reportReaders is how many reports run at once on a node. Each has a connection that nothing else uses.
	reportReaders = 4
	// ReportWait is how long a report waits for a reader.
	ReportWait = 20 * time.Second
	// ReportTimeout is how long a report runs.
	ReportTimeout = 10 * time.Second
)

// The refusals of Report.
var (
	ErrReportsBusy   = errors.New("no reader for reports came free in time")
	ErrReportTimeout = errors.New("the report ran out of time")
)

// reportKey marks the context of a running report.
type reportKey struct{}

// Report runs a read whose cost its asker can make large, such as a search. The reads that run makes with the context it is given
// use readers of their own, so no turn waits for them, and they stop when that context ends. An asker's reports run one at a time.
// A report inside another is part of it. Report refuses with ErrReportsBusy or ErrReportTimeout.
func Report[T any](ctx context.Context, s *Store, asker string, run func(context.Context) (T, error)) (T, error) {
	if inReport(ctx) {
		return run(ctx)
	}
	var zero T
	reader, err := s.awaitReportReader(ctx, asker)
	if err != nil {
		return zero, err
	}
	defer releaseAfterRest(reader, time.Now())
	ctx, cancel := context.WithTimeoutCause(ctx, ReportTimeout, ErrReportTimeout)
	defer cancel()
	result, err := run(context.WithValue(ctx, reportKey{}, true))
	if err != nil && ctx.Err() != nil {
		// Each driver has its own words for a statement that was stopped.
		return zero, context.Cause(ctx)
	}
	return result, err
}

// releaseAfterRest keeps a reader idle after a long report, so that one asker's reports cannot keep a processor busy.
func releaseAfterRest(reader *fair.Hold, began time.Time) {
	const longReport, maxRest = 10 * time.Millisecond, time.Second
	ran := time.Since(began)
	if ran < longReport {
		reader.Release()
		return
	}
	time.AfterFunc(min(3*ran, maxRest), reader.Release)
}

func inReport(ctx context.Context) bool { return ctx.Value(reportKey{}) != nil }

// newReportReaders gives each asker one reader at most, so a flood from one asker delays another by one report at most.
func newReportReaders() *fair.Pool {
	return fair.NewPool(func(_, held, used int) bool { return held == 0 && used < reportReaders })
}

func (s *Store) awaitReportReader(ctx context.Context, asker string) (*fair.Hold, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, ReportWait, ErrReportsBusy)
	defer cancel()
	return s.reports.Acquire(ctx, asker, 1)
}
