package status

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podprelude.io/podprelude/injector/hints"
)

func (p podView) terminal() bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

// work is how far the app's containers have come, helpers aside.
type work struct {
	// done means that none is left to run.
	done bool
	// failure is the first to have failed for good.
	failure    container
	finishedAt time.Time
}

func (p podView) work() work {
	var (
		w       work
		ended   int
		helpers int
	)
	for c := range p.containers {
		if !p.done(c) || p.helper(c) || c.init && c.State.Terminated.ExitCode == 0 {
			continue
		}
		exit := c.State.Terminated
		w.finishedAt = latest(w.finishedAt, exit.FinishedAt.Time)
		if exit.ExitCode != 0 && (w.failure.ContainerStatus == nil || !w.failure.init && earlier(exit, w.failure.State.Terminated)) {
			w.failure = c
		}
		if c.init {
			w.done = true
		} else {
			ended++
		}
	}
	if ended > 0 {
		for i := range p.Spec.Containers {
			if p.meshes.IsProxy(p.Pod, p.Spec.Containers[i].Name) {
				helpers++
			}
		}
		w.done = w.done || ended+helpers >= max(len(p.Spec.Containers), len(p.Status.ContainerStatuses))
	}
	return w
}

// A container that the kubelet lost or never started has no finishing time, and is the last to blame.
func earlier(a, b *corev1.ContainerStateTerminated) bool {
	return !a.FinishedAt.IsZero() && (b.FinishedAt.IsZero() || a.FinishedAt.Before(&b.FinishedAt))
}

func (p podView) finished() bool {
	return p.terminal() || p.work().done
}

// ending gives the verdict of a pod whose fate is settled. An app that is told to stop may exit with any code,
// 0 included, so whatever cut it short counts before its exit code does.
func (p podView) ending() (Verdict, bool) {
	w := p.work()
	if v, found := p.stoppedByUs(w); found {
		return v, true
	}
	if p.Status.Phase == corev1.PodFailed && p.Status.Reason != "" && !p.outlivedByProxy(w) {
		return p.failure(p.Status.Reason, "", p.Status.Message, w.finishedAt), true
	}
	if v, found := p.interruption(w); found {
		return v, true
	}
	switch {
	case p.Status.Phase == corev1.PodSucceeded:
		return Verdict{State: Succeeded, Since: w.finishedAt}, true
	case w.failure.ContainerStatus != nil:
		exit := w.failure.State.Terminated
		return p.failure(cmp.Or(exit.Reason, reasonExit), w.failure.Name, describeExit(exit), exit.FinishedAt.Time), true
	case w.done:
		return p.success(w), true
	case p.Status.Phase == corev1.PodFailed:
		return p.failure("PodFailed", "", p.Status.Message, w.finishedAt), true
	}
	return Verdict{}, false
}

func (p podView) failure(reason, container, message string, at time.Time) Verdict {
	r := endRule(reason, message)
	v := Verdict{State: Failed, Reason: reason, Container: container, Message: message, Advice: r.advice, Retryable: r.retryable, Since: at}
	if _, known := findRule(endRules, reason); !known && p.holds(corev1.DisruptionTarget) {
		v.Retryable, v.Advice = true, adviceRerun
	}
	if at.IsZero() {
		v.Since = p.latestProgress()
	}
	return v
}

func (p podView) success(w work) Verdict {
	v := Verdict{State: Succeeded, Since: w.finishedAt}
	for c := range p.containers {
		if !c.init && c.State.Running != nil {
			v.Reason, v.Container, v.Message = "ProxyStillRunning", c.Name, "the app is done, but the mesh's proxy keeps the pod running"
			v.Advice = "Make the proxy a native sidecar, as podprelude's webhook does, so that it ends with the app."
		}
	}
	return v
}

// outlivedByProxy reports whether the app had ended by itself before the kubelet began to kill what was left.
func (p podView) outlivedByProxy(w work) bool {
	if !w.done || w.finishedAt.IsZero() {
		return false
	}
	for c := range p.containers {
		if exit := c.State.Terminated; exit != nil && p.helper(c) && exit.FinishedAt.Sub(w.finishedAt) > p.terminationGrace() {
			return true
		}
	}
	return false
}

func (p podView) terminationGrace() time.Duration {
	if seconds := p.Spec.TerminationGracePeriodSeconds; seconds != nil {
		return time.Duration(*seconds) * time.Second
	}
	return corev1.DefaultTerminationGracePeriodSeconds * time.Second
}

// interruption covers a pod that was deleted or disrupted before its work had ended.
func (p podView) interruption(w work) (Verdict, bool) {
	// The condition alone is only an intention, and is withdrawn if no deletion follows.
	disruption := Condition(p.Pod, corev1.DisruptionTarget)
	if disruption != nil && (p.DeletionTimestamp != nil || p.Status.Phase == corev1.PodFailed || p.terminal() && disruption.Reason == corev1.PodReasonTerminationByKubelet) {
		if at := disruption.LastTransitionTime.Time; !w.done || w.finishedAt.IsZero() || !w.finishedAt.Before(at) {
			return p.failure(cmp.Or(disruption.Reason, string(corev1.DisruptionTarget)), "", disruption.Message, at), true
		}
	}
	if p.DeletionTimestamp == nil {
		return Verdict{}, false
	}
	asked := p.DeletionTimestamp.Time
	if seconds := p.DeletionGracePeriodSeconds; seconds != nil {
		asked = asked.Add(-time.Duration(*seconds) * time.Second)
	}
	if p.endedBeforeDeletion(w, asked) {
		return Verdict{}, false
	}
	if p.Status.Reason == reasonNodeLost {
		return p.failure(reasonNodeLost, "", p.Status.Message, asked), true
	}
	return deletedVerdict("pod", asked), true
}

func (p podView) endedBeforeDeletion(w work, asked time.Time) bool {
	switch {
	case !w.done && !p.terminal():
		return false
	case p.vanished:
		return true
	case asked.Before(p.DeletionTimestamp.Time):
		// Only a pod that is still live is given time to stop.
		return !w.finishedAt.IsZero() && w.finishedAt.Before(asked)
	case w.failure.ContainerStatus != nil && killed(w.failure.State.Terminated):
		// The kubelet's own, final deletion can move the timestamp to just after the kill.
		const finalDeletionLag = 10 * time.Second
		return asked.Sub(latest(w.finishedAt, p.latestProgress())) > finalDeletionLag
	}
	return !w.finishedAt.After(asked)
}

func killed(exit *corev1.ContainerStateTerminated) bool {
	const bySIGKILL, bySIGTERM = 137, 143
	return exit.Reason != reasonOOMKilled && (exit.ExitCode == bySIGKILL || exit.ExitCode == bySIGTERM)
}

func deletedVerdict(kind string, at time.Time) Verdict {
	return Verdict{State: Aborted, Reason: reasonDeleted, Message: "the " + kind + " was deleted before it ended", Since: at,
		Advice: "Find out who deleted it, and create it again if the work is still wanted."}
}

// recordedFailure gives the verdict that the controller acted on, which the stop has since wiped from the status.
func (p podView) recordedFailure(failed *corev1.PodCondition) Verdict {
	_, container, message := recorded(failed)
	stalled := Condition(p.Pod, StalledCondition)
	if _, isError := findRule(errorRules, failed.Reason); stalled == nil && !isError {
		return p.failure(failed.Reason, container, message, failed.LastTransitionTime.Time)
	}
	r := errorRule(failed.Reason, message)
	v := Verdict{State: Failed, Reason: failed.Reason, Class: r.class, Container: container, Message: message,
		Advice: r.advice, Retryable: r.retryable, Since: failed.LastTransitionTime.Time}
	if stalled != nil {
		v.Class, v.Since = hints.Class(stalled.Reason), stalled.LastTransitionTime.Time
		if !r.hopeless {
			v.Deadline = failed.LastTransitionTime.Time
		}
	}
	return v
}
