package store

import (
	"context"
	"errors"
	"sync"
	"time"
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
	leave, err := s.reports.enter(ctx, asker)
	if err != nil {
		return zero, err
	}
	defer leave()
	ctx, cancel := context.WithTimeoutCause(ctx, ReportTimeout, ErrReportTimeout)
	defer cancel()
	result, err := run(context.WithValue(ctx, reportKey{}, true))
	if err != nil && ctx.Err() != nil {
		// Each driver has its own words for a statement that was stopped.
		return zero, context.Cause(ctx)
	}
	return result, err
}

func inReport(ctx context.Context) bool { return ctx.Value(reportKey{}) != nil }

// reportQueue hands out the readers in order of arrival. Only an asker's first report is in that line, and their others wait
// behind it, so a flood from one asker delays another by one report at most.
type reportQueue struct {
	readers chan struct{}

	mu     sync.Mutex
	askers map[string]*askerLine
}

type askerLine struct {
	first chan struct{}
	// reports counts those that wait or run.
	reports int
}

func newReportQueue() *reportQueue {
	return &reportQueue{readers: make(chan struct{}, reportReaders), askers: map[string]*askerLine{}}
}

// enter waits for a reader, which leave gives back.
func (r *reportQueue) enter(ctx context.Context, asker string) (leave func(), err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, ReportWait, ErrReportsBusy)
	defer cancel()
	line := r.join(asker)
	if err := occupy(ctx, line.first); err != nil {
		r.part(asker)
		return nil, err
	}
	if err := occupy(ctx, r.readers); err != nil {
		<-line.first
		r.part(asker)
		return nil, err
	}
	return func() {
		<-r.readers
		<-line.first
		r.part(asker)
	}, nil
}

func occupy(ctx context.Context, places chan<- struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (r *reportQueue) join(asker string) *askerLine {
	r.mu.Lock()
	defer r.mu.Unlock()
	line := r.askers[asker]
	if line == nil {
		line = &askerLine{first: make(chan struct{}, 1)}
		r.askers[asker] = line
	}
	line.reports++
	return line
}

func (r *reportQueue) part(asker string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	line := r.askers[asker]
	line.reports--
	if line.reports == 0 {
		delete(r.askers, asker)
	}
}
