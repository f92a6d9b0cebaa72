package controller

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"podprelude.io/podprelude/injector/hints"
	"podprelude.io/podprelude/status"
)

// exitClass labels a failure that has no class: the app ended badly, and its pod lives on.
const exitClass hints.Class = "exit"

const (
	causeAbort   = "abort"
	causeFailure = "failure"
)

var (
	stalls     = counter("podprelude_stalls_total", "Errors that started a pod's grace.", "class")
	recoveries = counter("podprelude_recoveries_total", "Errors that cleared within their grace.", "class")
	failures   = counter("podprelude_failures_total", "Live pods that were hopeless or past their grace.", "class")
	stops      = counter("podprelude_stops_total", "Pods and Jobs that the controller ended.", "kind", "cause")
	refusals   = counter("podprelude_refused_patches_total", "Patches that RBAC, a quota or an admission rule refused.", "kind")

	stalledPods = promauto.With(metrics.Registry).NewGaugeVec(
		prometheus.GaugeOpts{Name: "podprelude_stalled_pods", Help: "Live pods that are Stalled now."}, []string{"class"})
)

func counter(name, help string, labels ...string) *prometheus.CounterVec {
	return promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
}

// Series that exist from the start let increase() see their first step.
func init() {
	for _, class := range hints.Classes() {
		for _, counter := range []*prometheus.CounterVec{stalls, recoveries, failures} {
			counter.WithLabelValues(string(class))
		}
		stalledPods.WithLabelValues(string(class))
	}
	failures.WithLabelValues(string(exitClass))
	stops.WithLabelValues("Pod", causeFailure)
	for _, kind := range []string{"Pod", "Job"} {
		stops.WithLabelValues(kind, causeAbort)
		refusals.WithLabelValues(kind)
	}
}

// tally is a step of a counter that goes by class.
type tally struct {
	counter *prometheus.CounterVec
	class   hints.Class
}

func (t tally) count() {
	t.counter.WithLabelValues(string(cmp.Or(t.class, exitClass))).Inc()
}

func countStalled(class hints.Class, step float64) {
	if class != "" {
		stalledPods.WithLabelValues(string(class)).Add(step)
	}
}

func stopCause(v status.Verdict) string {
	if v.State == status.Aborted {
		return causeAbort
	}
	return causeFailure
}
