package audit

import (
	"log/slog"
	"time"

	"github.com/codemode-lambda/codemode/shared/errcode"
)

// Metric is the name of a CloudWatch metric.
type Metric string

// The metrics. All have the dimension Function, and Outcomes also Code.
// ApiSuccesses and ApiErrors are written a second time for each named API, with the dimension Api too.
const (
	Runs         Metric = "Runs"
	RunErrors    Metric = "RunErrors"
	RunLatency   Metric = "RunLatency"
	Outcomes     Metric = "Outcomes"
	Requests     Metric = "Requests"
	Refusals     Metric = "Refusals"
	Pauses       Metric = "Pauses"
	Plans        Metric = "Plans"
	Decisions    Metric = "Decisions"
	APISuccesses Metric = "ApiSuccesses"
	APIErrors    Metric = "ApiErrors"
	Unavailable  Metric = "Unavailable"
	Searches     Metric = "Searches"
	AuthFailures Metric = "AuthFailures"
	Panics       Metric = "Panics"
)

// The types below are CloudWatch's embedded metric format.

type metadata struct {
	Timestamp         int64
	CloudWatchMetrics []directive
}

type directive struct {
	Namespace  string
	Dimensions [][]string
	Metrics    []definition
}

type definition struct {
	Name Metric
	Unit string
}

type sample struct {
	metric Metric
	value  float64
}

// Count adds one to a metric.
func (l *Log) Count(metric Metric) { l.measure("", sample{metric, 1}) }

// Direct measures a call on the direct API.
func (l *Log) Direct(counters Counters) { l.measure("", counters.samples()...) }

// APIs measures the requests to each named API.
func (l *Log) APIs(countersByAPI map[string]APICounters) {
	if l.Namespace == "" {
		return
	}
	for name, counters := range countersByAPI {
		record := slog.NewRecord(time.Now(), slog.LevelInfo, "metrics", 0)
		directives := []directive{{l.Namespace, [][]string{{"Function", "Api"}}, []definition{{APISuccesses, "Count"}, {APIErrors, "Count"}}}}
		record.AddAttrs(slog.String("Function", l.Function), slog.String("Api", name), slog.Int(string(APISuccesses), counters.APISuccesses),
			slog.Int(string(APIErrors), counters.APIErrors), slog.Any("_aws", metadata{record.Time.UnixMilli(), directives}))
		l.write(record, nil)
	}
}

func (l *Log) runMetrics(r Run) {
	var failed, paused float64
	if r.Paused {
		paused = 1
	} else if r.Outcome != OK {
		failed = 1
	}
	l.measure(r.Outcome, append(r.Counters.samples(), sample{Runs, 1}, sample{RunErrors, failed}, sample{Pauses, paused}, sample{RunLatency, milliseconds(r.Duration)})...)
}

func (t Counters) samples() []sample {
	return []sample{
		{Requests, float64(t.Sent)}, {Refusals, float64(t.Refused)}, {APISuccesses, float64(t.APISuccesses)},
		{APIErrors, float64(t.APIErrors)}, {Unavailable, float64(t.Unavailable)},
	}
}

func (l *Log) measure(outcome errcode.Code, samples ...sample) {
	if l.Namespace == "" {
		return
	}
	record := slog.NewRecord(time.Now(), slog.LevelInfo, "metrics", 0)
	record.AddAttrs(slog.String("Function", l.Function))
	directives := []directive{{Namespace: l.Namespace, Dimensions: [][]string{{"Function"}}}}
	for _, s := range samples {
		unit := "Count"
		if s.metric == RunLatency {
			unit = "Milliseconds"
		}
		directives[0].Metrics = append(directives[0].Metrics, definition{s.metric, unit})
		record.AddAttrs(slog.Float64(string(s.metric), s.value))
	}
	if outcome != "" {
		directives = append(directives, directive{l.Namespace, [][]string{{"Function", "Code"}}, []definition{{Outcomes, "Count"}}})
		record.AddAttrs(slog.String("Code", string(outcome)), slog.Int(string(Outcomes), 1))
	}
	record.AddAttrs(slog.Any("_aws", metadata{record.Time.UnixMilli(), directives}))
	l.write(record, nil)
}
