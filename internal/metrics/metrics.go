// Package metrics counts what this process does, for Prometheus.
//
// A label's value comes from the configuration or from a closed set, never from a sender, so the number of series is bounded.
package metrics

import (
	"io"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/parley/parley/wire"
)

var registry = sync.OnceValue(func() *metrics.Set {
	metrics.ExposeMetadata(true)
	set := metrics.NewSet()
	// A rate needs the zero before the first event.
	for _, status := range []wire.TurnStatus{wire.StatusCompleted, wire.StatusFailed, wire.StatusAborted} {
		set.NewCounter(series("parley_turns_total", "status", string(status)))
	}
	for _, result := range []string{"applied", "refused"} {
		set.NewCounter(series("parley_reloads_total", "result", result))
	}
	return set
})

var bucketSeconds = []float64{0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 30, 60, 120, 300}

func count(name string, labels ...string) {
	registry().GetOrCreateCounter(series(name, labels...)).Inc()
}

func observe(took time.Duration, name string, labels ...string) {
	registry().GetOrCreatePrometheusHistogramExt(series(name, labels...), bucketSeconds).Update(took.Seconds())
}

// TurnEnded counts a turn that this node ran. It took so long from the storing of its message.
func TurnEnded(status wire.TurnStatus, took time.Duration) {
	count("parley_turns_total", "status", string(status))
	observe(took, "parley_turn_duration_seconds")
}

// ModelCalled counts one request to a configured model.
func ModelCalled(model string, failed bool) {
	count("parley_model_calls_total", "model", model, "result", either(failed, "failed", "ok"))
}

// FirstToken records how long a configured model took to begin its answer.
func FirstToken(model string, took time.Duration) {
	observe(took, "parley_time_to_first_token_seconds", "model", model)
}

// ToolsUnavailable counts a turn that went on without the tools of a configured server.
func ToolsUnavailable(server string) {
	count("parley_tools_unavailable_total", "server", server)
}

// Refused counts a refusal on a configured channel, or on "api". A plugin may make codes up.
func Refused(channel string, code wire.Code) {
	if code.HTTPStatus() == wire.CodeInternal.HTTPStatus() {
		code = "other"
	}
	count("parley_refusals_total", "channel", channel, "code", string(code))
}

// Reloaded counts a try at replacing the configuration.
func Reloaded(refused bool) {
	count("parley_reloads_total", "result", either(refused, "refused", "applied"))
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// Reading is the values that are looked up for one scrape.
type Reading struct{ set *metrics.Set }

// NewReading returns an empty Reading.
func NewReading() Reading { return Reading{metrics.NewSet()} }

// Gauge adds a value that rises and falls. Labels are names and values in turn.
func (r Reading) Gauge(name string, value float64, labels ...string) {
	r.set.GetOrCreateGauge(series(name, labels...), nil).Set(value)
}

// Counter adds a total that is kept elsewhere.
func (r Reading) Counter(name string, value int, labels ...string) {
	r.set.GetOrCreateCounter(series(name, labels...)).Set(uint64(value))
}

// Write writes the reading, the counts, and the metrics of the runtime and the process, in Prometheus's text format.
func (r Reading) Write(w io.Writer) {
	registry().WritePrometheus(w)
	r.set.WritePrometheus(w)
	metrics.WriteGoMetrics(w)
	metrics.WriteProcMetrics(w)
	metrics.WriteFDMetrics(w)
}

var labelEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

func series(name string, labels ...string) string {
	if len(labels) == 0 {
		return name
	}
	pairs := make([]string, 0, len(labels)/2)
	for i := 0; i < len(labels); i += 2 {
		pairs = append(pairs, labels[i]+`="`+labelEscaper.Replace(labels[i+1])+`"`)
	}
	return name + "{" + strings.Join(pairs, ",") + "}"
}
