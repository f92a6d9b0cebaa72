package controller

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podprelude.io/podprelude/injector/hints"
	"podprelude.io/podprelude/injector/settings"
	"podprelude.io/podprelude/internal/record"
	"podprelude.io/podprelude/internal/stop"
	"podprelude.io/podprelude/status"
)

// The reasons of the events about conditions. The kubelet's own events already use Failed.
const (
	eventStalled       = "Stalled"
	eventFailed        = "PodFailed"
	eventRecovered     = "Recovered"
	eventGraceExtended = "GraceExtended"
	eventRecordRefused = "ConditionRefused"
)

// planner decides what a pod needs. It does no I/O.
type planner struct {
	interpreter status.Interpreter
	slowAfter   time.Duration
}

// plan is what a pod needs.
type plan struct {
	verdict status.Verdict
	// wanted is the pod with the conditions that it should have. It is the pod itself if they are right.
	wanted *corev1.Pod
	// events and tallies follow once the conditions are written.
	events  []record.Event
	tallies []tally
	// abort is to be carried out; stoppable is, if on-failure says so.
	abort, stoppable bool
	// whyNot is why an abort is refused.
	whyNot string
	wakeAt time.Time
}

func (pl planner) plan(pod *corev1.Pod, events []corev1.Event, now time.Time) plan {
	p := plan{wanted: pod}
	if pod.DeletionTimestamp != nil || stop.PodStopped(pod) && pod.Status.Phase != corev1.PodSucceeded {
		return p
	}
	p.verdict = pl.interpreter.Pod(pod, events, now)
	p.wakeAt = p.verdict.RecheckAt
	if _, asked := pod.Annotations[settings.AbortKey]; asked && !pl.interpreter.Finished(pod) {
		p.whyNot = stop.WhyNot(pod)
	}
	switch v := p.verdict; {
	case v.State == status.Aborted:
		p.abort = true
	case v.State != status.Recovering && v.State != status.Failed:
		// With a class, the pod is well but a crash loop's clock still stands.
		if v.Class == "" {
			p.recover()
		}
	case v.Class == "":
		pl.planExit(&p, now)
	default:
		pl.planError(&p, events, now)
	}
	return p
}

// planExit leaves alone a pod whose app has just failed, since the kubelet is about to end it. Our condition
// would make a podFailurePolicy take an ordinary failure for a hopeless one.
func (pl planner) planExit(p *plan, now time.Time) {
	grace := int64(corev1.DefaultTerminationGracePeriodSeconds)
	if seconds := p.wanted.Spec.TerminationGracePeriodSeconds; seconds != nil {
		grace = *seconds
	}
	if lingers := p.verdict.Since.Add(time.Duration(grace)*time.Second + pl.slowAfter); now.Before(lingers) {
		p.wakeAt = lingers
		return
	}
	if status.Condition(p.wanted, status.StalledCondition) != nil {
		p.wanted = record.Without(record.Without(p.wanted, status.StalledCondition), status.FailedCondition)
	}
	p.fail(now)
}

func (pl planner) planError(p *plan, events []corev1.Event, now time.Time) {
	v := p.verdict
	stalled := status.Condition(p.wanted, status.StalledCondition)
	if stalled == nil || stalled.Reason != string(v.Class) || !stalled.LastTransitionTime.Time.Equal(v.Since) {
		// Every pod with a precheck waits for it a little.
		if slowAt := v.Since.Add(pl.patience(p.wanted, v.Class)); v.Class == hints.Precheck && now.Before(slowAt) {
			// The check may be blamed only because a container in a crash loop is running just now.
			if stalledClass(p.wanted) != hints.Crash {
				p.recover()
			}
			p.wakeAt = slowAt
			return
		}
		pl.stall(p, events, now)
	}
	failed := status.Condition(p.wanted, status.FailedCondition)
	switch {
	case p.verdict.State == status.Failed:
		p.fail(now)
	case failed != nil:
		p.wanted = record.Without(p.wanted, status.FailedCondition)
		if failed.Reason != status.ReasonAborted {
			p.tell(corev1.EventTypeNormal, eventGraceExtended, "Within its grace again: "+p.verdict.Summary())
		}
	}
}

// patience is the time before a wait counts as slow. A short grace shortens it.
func (pl planner) patience(pod *corev1.Pod, classes ...hints.Class) time.Duration {
	patience := pl.slowAfter
	for _, class := range classes {
		patience = min(patience, hints.For(pod, class)/2)
	}
	return patience
}

// stall starts a clock, and never in the past: anyone who may create events can backdate one.
func (pl planner) stall(p *plan, events []corev1.Event, now time.Time) {
	v := p.verdict
	if old := status.Condition(p.wanted, status.StalledCondition); old != nil && old.Reason != string(v.Class) {
		p.tallyRecovery()
	}
	at := clockStart(p.wanted, now)
	p.wanted = record.With(record.Without(p.wanted, status.FailedCondition), record.Condition(status.StalledCondition, string(v.Class), v, at))
	p.verdict = pl.interpreter.Pod(p.wanted, events, now)
	p.wakeAt = p.verdict.RecheckAt
	p.tallies = append(p.tallies, tally{stalls, v.Class})
	if p.verdict.State != status.Failed {
		grace := hints.FormatDuration(hints.For(p.wanted, v.Class))
		p.tell(corev1.EventTypeWarning, eventStalled, fmt.Sprintf("%s (grace %s=%s). %s", v.Summary(), v.Class, grace, v.Advice))
	}
}

// clockStart rounds up, because a condition keeps whole seconds. If the node's clock is ahead of ours
// it goes by the node's, or the condition would read as that of an earlier error.
func clockStart(pod *corev1.Pod, now time.Time) time.Time {
	times := []time.Time{now.Truncate(time.Second).Add(time.Second), pod.CreationTimestamp.Time}
	if pod.Status.StartTime != nil {
		times = append(times, pod.Status.StartTime.Time)
	}
	for _, c := range pod.Status.Conditions {
		times = append(times, c.LastTransitionTime.Time)
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		for _, state := range []corev1.ContainerState{c.State, c.LastTerminationState} {
			if state.Running != nil {
				times = append(times, state.Running.StartedAt.Time)
			}
			if state.Terminated != nil {
				times = append(times, state.Terminated.FinishedAt.Time)
			}
		}
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

func (p *plan) fail(now time.Time) {
	v := p.verdict
	if failed := status.Condition(p.wanted, status.FailedCondition); failed == nil || failed.Reason == status.ReasonAborted {
		p.wanted = record.With(p.wanted, record.Condition(status.FailedCondition, v.Reason, v, now))
		p.tallies = append(p.tallies, tally{failures, v.Class})
		p.tell(corev1.EventTypeWarning, eventFailed, v.Summary()+". "+v.Advice)
	}
	// A container that is running again may be about to do its work. If not, its next crash will do.
	trying := v.Class != hints.Precheck && slices.ContainsFunc(
		slices.Concat(p.wanted.Status.InitContainerStatuses, p.wanted.Status.ContainerStatuses),
		func(c corev1.ContainerStatus) bool { return c.Name == v.Container && c.State.Running != nil })
	p.stoppable = p.wanted.Spec.RestartPolicy != corev1.RestartPolicyAlways && !trying
}

func (p *plan) recover() {
	stalled := status.Condition(p.wanted, status.StalledCondition)
	if stalled == nil && status.Condition(p.wanted, status.FailedCondition) == nil {
		return
	}
	if stalled != nil {
		p.tallyRecovery()
		p.tell(corev1.EventTypeNormal, eventRecovered, "Recovered from "+stalled.Message)
	}
	p.wanted = record.Without(record.Without(p.wanted, status.StalledCondition), status.FailedCondition)
}

func (p *plan) tallyRecovery() {
	if status.Condition(p.wanted, status.FailedCondition) == nil {
		p.tallies = append(p.tallies, tally{recoveries, stalledClass(p.wanted)})
	}
}

func (p *plan) tell(kind, reason, message string) {
	p.events = append(p.events, record.Event{Type: kind, Reason: reason, Message: message, Occasion: p.wanted.ResourceVersion})
}

// slowAt is when to begin reading the events of a pod that waits for its sandbox.
func (pl planner) slowAt(pod *corev1.Pod) time.Time {
	scheduled := pod.CreationTimestamp.Time
	if c := status.Condition(pod, corev1.PodScheduled); c != nil && c.LastTransitionTime.After(scheduled) {
		scheduled = c.LastTransitionTime.Time
	}
	return scheduled.Add(pl.patience(pod, hints.Mount, hints.Sandbox))
}

// stalledClass never gives a class that we don't know, so that whoever writes a pod's status can't add a metric's series.
func stalledClass(pod *corev1.Pod) hints.Class {
	stalled := status.Condition(pod, status.StalledCondition)
	if stalled == nil {
		return ""
	}
	if _, known := hints.Default(hints.Class(stalled.Reason)); !known {
		return hints.Other
	}
	return hints.Class(stalled.Reason)
}
