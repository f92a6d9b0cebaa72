package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"podprelude.io/podprelude/injector/hints"
)

const pullFailure = "Failed to pull image"

// The kubelet sends these only once the volumes are mounted and the sandbox is up.
var pastSandbox = []string{"Pulling", "Pulled", "Created", "Started"}

// about tells an object's events from those of others, and of an earlier object with the same name.
func about(e *corev1.Event, kind string, object *metav1.ObjectMeta) bool {
	ref := &e.InvolvedObject
	if ref.Kind != "" && ref.Kind != kind {
		return false
	}
	if ref.UID != "" && object.UID != "" {
		return ref.UID == object.UID
	}
	namespace := cmp.Or(ref.Namespace, e.Namespace, object.Namespace)
	return ref.Name == object.Name && (namespace == object.Namespace || object.Namespace == "") &&
		!lastSeen(e).Before(object.CreationTimestamp.Time)
}

// concerns reads a field path such as spec.initContainers{setup}. An event without one may be about any container.
func concerns(e *corev1.Event, container string) bool {
	path := e.InvolvedObject.FieldPath
	return path == "" || strings.HasSuffix(path, "{"+container+"}")
}

// reports tells whether an event is about a container's error. The kubelet gives most of them the reason Failed.
func reports(e *corev1.Event, class hints.Class, waitingMessage string) bool {
	aboutImage := e.Reason == "InspectFailed" || e.Reason == "ErrImageNeverPull" ||
		e.Reason == "BackOff" && strings.HasPrefix(e.Message, "Back-off pulling image") ||
		e.Reason == "Failed" && (strings.HasPrefix(e.Message, pullFailure) || errorRule(strings.TrimPrefix(e.Message, "Error: "), "").class == hints.Image)
	switch {
	case class == hints.Image || aboutImage:
		return class == hints.Image && aboutImage
	case e.Reason == "FailedPostStartHook":
		return class == hints.Create
	case e.Reason != "Failed":
		return false
	}
	if waitingMessage != "" && strings.Contains(e.Message, waitingMessage) {
		return true
	}
	// A runtime's messages hold a new container ID each time, so those match by their cause.
	causes := errorRule(map[hints.Class]string{hints.Config: "CreateContainerConfigError", hints.Create: reasonRunError}[class], "").causes
	was, found := findCause(causes, e.Message)
	is, _ := findCause(causes, waitingMessage)
	return found && was.advice == is.advice
}

// Events from the newer API have eventTime and a series in place of the two timestamps.
func firstSeen(e *corev1.Event) time.Time {
	for _, at := range [...]time.Time{e.FirstTimestamp.Time, e.EventTime.Time, e.LastTimestamp.Time} {
		if !at.IsZero() {
			return at
		}
	}
	return e.CreationTimestamp.Time
}

func lastSeen(e *corev1.Event) time.Time {
	at := latest(firstSeen(e), e.LastTimestamp.Time)
	if e.Series != nil {
		at = latest(at, e.Series.LastObservedTime.Time)
	}
	return at
}

// span gives the first sighting and the newest of an object's matching events, leaving out those over before notBefore.
func span(events []corev1.Event, kind string, object *metav1.ObjectMeta, notBefore time.Time, match func(*corev1.Event) bool) (first time.Time, last *corev1.Event) {
	for i := range events {
		e := &events[i]
		if !about(e, kind, object) || lastSeen(e).Before(notBefore) || !match(e) {
			continue
		}
		if at := firstSeen(e); first.IsZero() || !at.IsZero() && at.Before(first) {
			first = at
		}
		if last == nil || !lastSeen(e).Before(lastSeen(last)) {
			last = e
		}
	}
	return first, last
}

func (p podView) firstEvent(notBefore time.Time, match func(*corev1.Event) bool) time.Time {
	first, _ := span(p.events, "Pod", &p.ObjectMeta, notBefore, match)
	return first
}

func (p podView) lastEvent(notBefore time.Time, match func(*corev1.Event) bool) *corev1.Event {
	_, last := span(p.events, "Pod", &p.ObjectMeta, notBefore, match)
	return last
}

// awaitsSandbox reports whether the pod is on a node that has yet to mount its volumes and make its sandbox.
func (p podView) awaitsSandbox() bool {
	if p.Spec.NodeName == "" && !p.holds(corev1.PodScheduled) || p.holds(corev1.PodReadyToStartContainers) {
		return false
	}
	stated := p.conditionIs(corev1.PodReadyToStartContainers, corev1.ConditionFalse) != nil
	for c := range p.containers {
		if c.State.Running != nil || c.waitingError() != nil || !stated && c.lastExit() != nil {
			return false
		}
	}
	return stated || p.Status.PodIP == "" && p.Status.Phase != corev1.PodRunning
}

// sandboxTrouble covers the errors that show only in events.
func (p podView) sandboxTrouble() (trouble, bool) {
	if !p.awaitsSandbox() {
		return trouble{}, false
	}
	// The sandbox's condition can lag for a whole image pull, and the events don't.
	var lapsedAt time.Time
	for c := range p.containers {
		if exit := c.lastExit(); exit != nil {
			lapsedAt = latest(lapsedAt, exit.FinishedAt.Time)
		}
	}
	if e := p.lastEvent(lapsedAt, func(e *corev1.Event) bool { return slices.Contains(pastSandbox, e.Reason) }); e != nil {
		lapsedAt = lastSeen(e).Add(time.Nanosecond)
	}
	attached := p.lastEvent(lapsedAt, func(e *corev1.Event) bool { return e.Reason == "SuccessfulAttachVolume" })
	stands := func(e *corev1.Event) bool {
		r, _ := findRule(errorRules, e.Reason)
		return r.inEvents && (e.Reason != reasonAttach || attached == nil || lastSeen(e).After(lastSeen(attached)))
	}
	last := p.lastEvent(lapsedAt, stands)
	if last == nil {
		if attached != nil {
			lapsedAt = lastSeen(attached)
		}
		return p.recordedSandboxTrouble(lapsedAt)
	}
	class := errorRule(last.Reason, "").class
	sameClass := func(e *corev1.Event) bool { return stands(e) && errorRule(e.Reason, "").class == class }
	// The kubelet follows a volume's own error with a general time-out, which says less.
	if e := p.lastEvent(lapsedAt, func(e *corev1.Event) bool {
		return sameClass(e) && !strings.HasPrefix(e.Message, "Unable to attach or mount volumes")
	}); e != nil {
		last = e
	}
	return p.timed(newTrouble(last.Reason, "", last.Message), time.Time{}, latest(p.firstEvent(lapsedAt, sameClass), lapsedAt)), true
}

// recordedSandboxTrouble serves a reader who has no events, and a pod whose events have expired.
func (p podView) recordedSandboxTrouble(lapsedAt time.Time) (trouble, bool) {
	stalled := cmp.Or(p.stalledIn(hints.Mount), p.stalledIn(hints.Sandbox))
	if stalled == nil {
		return trouble{}, false
	}
	lapsed := func(e *corev1.Event) bool { r, _ := findRule(errorRules, e.Reason); return r.inEvents }
	if stalled.LastTransitionTime.Time.Before(lapsedAt) || p.lastEvent(time.Time{}, lapsed) != nil {
		return trouble{}, false
	}
	reason, _, message := recorded(stalled)
	if class := hints.Class(stalled.Reason); errorRule(reason, "").class != class {
		reason = map[hints.Class]string{hints.Mount: reasonMount, hints.Sandbox: reasonSandbox}[class]
	}
	return p.timed(newTrouble(reason, "", message), time.Time{}, time.Time{}), true
}
