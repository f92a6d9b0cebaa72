package status

import (
	"cmp"
	"fmt"
	"math/bits"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podprelude.io/podprelude/injector/hints"
)

// The kubelet restarts a container at once, and then after pauses that double. A long run resets them.
const (
	firstBackOff = 10 * time.Second
	maxBackOff   = 5 * time.Minute
	stableAfter  = 10 * time.Minute
)

// maxProbation bounds how long a ready container is doubted for having crashed in a loop before.
const maxProbation = time.Minute

// crashed reports whether a container's last exit was an error. A clean exit is one only as part of a loop.
func (p podView) crashed(c container) bool {
	exit := c.lastExit()
	if exit == nil || c.State.Waiting != nil && (p.awaitsSandbox() || p.behindInit(c)) {
		return false
	}
	return exit.ExitCode != 0 || ranFor(exit) < stableAfter && (c.RestartCount > 1 || p.loopOnRecord(c) != nil)
}

// behindInit reports whether a container waits its turn, as after a reboot, when the init containers run again.
func (p podView) behindInit(target container) bool {
	for c := range p.containers {
		if !c.init || c.ContainerStatus == target.ContainerStatus {
			break
		}
		if !c.sidecar() && !p.done(c) {
			return true
		}
	}
	return false
}

// failsToRestart covers the errors that take turns with CrashLoopBackOff, and so share its clock.
func (p podView) failsToRestart(c container) bool {
	reason := c.State.Waiting.Reason
	return (reason == reasonRunError || reason == reasonPostStart) && c.lastExit() != nil
}

// loopOnRecord gives the Stalled condition if it is the clock of a loop of restarts that the container may be in.
func (p podView) loopOnRecord(c container) *corev1.PodCondition {
	if stalled := p.stalledIn(hints.Create); stalled != nil {
		if reason, container, _ := recorded(stalled); container == c.Name && (reason == reasonPostStart || reason == reasonRunError) {
			return stalled
		}
	}
	return p.stalledIn(hints.Crash)
}

func (p podView) crashTrouble(c container) trouble {
	t := p.describeCrash(c)
	notBefore := p.unblockedAt(c)
	for _, exit := range [...]*corev1.ContainerStateTerminated{c.State.Terminated, c.LastTerminationState.Terminated} {
		if exit != nil && ranFor(exit) >= stableAfter {
			notBefore = latest(notBefore, exit.FinishedAt.Time)
		}
	}
	return p.timed(t, notBefore, loopStart(c))
}

func (p podView) describeCrash(c container) trouble {
	exit, waiting := c.lastExit(), c.waitingError()
	if exit == nil {
		return newTrouble(reasonCrashLoop, c.Name, waiting.Message)
	}
	var t trouble
	switch {
	case waiting != nil && waiting.Reason != reasonCrashLoop:
		t = newTrouble(waiting.Reason, c.Name, waiting.Message)
	case neverRan(exit):
		t = newTrouble(reasonRunError, c.Name, describeExit(exit))
	case p.hookKills(c, exit):
		t = newTrouble(reasonPostStart, c.Name, "")
	case waiting != nil || c.RestartCount > 1:
		t = newTrouble(reasonCrashLoop, c.Name, fmt.Sprintf("%s; restarts: %d", describeExit(exit), c.RestartCount))
	default:
		t = newTrouble(reasonCrashed, c.Name, describeExit(exit))
	}
	if p.stalledIn(hints.Crash) != nil {
		t.class = hints.Crash
	}
	return t
}

// hookKills tells a container that the kubelet kills for its postStart hook from one that crashes.
func (p podView) hookKills(c container, exit *corev1.ContainerStateTerminated) bool {
	if stalled := p.stalledIn(hints.Create); stalled != nil && ranFor(exit) < stableAfter {
		reason, container, _ := recorded(stalled)
		return reason == reasonPostStart && container == c.Name
	}
	return false
}

// loopStart works back from the last exit. The pause tells how many of the restarts belong to this loop,
// until it reaches its limit; from there on only the count does.
func loopStart(c container) time.Time {
	exit := c.lastExit()
	pause, restarts, limit := backOff(c)
	if exit == nil || exit.FinishedAt.IsZero() {
		return time.Time{}
	}
	if pause < limit {
		restarts = min(restarts, 1+bits.Len64(uint64(pause/firstBackOff)))
	}
	// Far more than any grace needs, and small enough not to overflow.
	const enough = 100_000
	elapsed, step := min(ranFor(exit), stableAfter)*time.Duration(min(restarts, enough)), firstBackOff
	for range min(restarts, enough) - 1 {
		elapsed += min(step, limit)
		step = min(2*step, limit)
	}
	return exit.FinishedAt.Add(-elapsed)
}

// backOff gives the pause that came before the last run to have ended, and the restarts up to that run.
func backOff(c container) (pause time.Duration, restarts int, limit time.Duration) {
	restarts, limit = max(int(c.RestartCount), 0), maxBackOff
	previous := c.LastTerminationState.Terminated
	switch {
	case previous == nil:
		return 0, 0, limit
	case c.State.Terminated != nil:
		began := c.State.Terminated.FinishedAt.Add(-ranFor(c.State.Terminated))
		return max(began.Sub(previous.FinishedAt.Time), 0), restarts, limit
	case c.State.Running != nil:
		next := max(c.State.Running.StartedAt.Sub(previous.FinishedAt.Time), 0)
		return halved(next, limit), max(restarts-1, 0), limit
	}
	next, stated := statedBackOff(c.State.Waiting)
	if !stated {
		return limit, restarts, limit
	}
	// A pause that no doubling gives is a limit that the node's operator has set.
	if !doubles(next, firstBackOff) && !doubles(next, time.Second) {
		limit = min(next, limit)
	}
	return halved(next, limit), restarts, limit
}

func halved(pause, limit time.Duration) time.Duration {
	if pause >= limit {
		return limit
	}
	return pause / 2
}

func doubles(pause, first time.Duration) bool {
	return pause%first == 0 && bits.OnesCount64(uint64(pause/first)) == 1
}

// statedBackOff reads "back-off 40s restarting failed container=...".
func statedBackOff(waiting *corev1.ContainerStateWaiting) (time.Duration, bool) {
	if waiting == nil {
		return 0, false
	}
	_, rest, _ := strings.Cut(strings.ToLower(waiting.Message), "back-off ")
	word, _, _ := strings.Cut(rest, " ")
	pause, err := time.ParseDuration(word)
	return pause, err == nil && pause > 0
}

// afterRestarts qualifies the verdict of a pod with no error now, if a container is running again after a crash.
// Such a container stays Failed if it was so when it started, but never turns Failed while it runs.
func (p podView) afterRestarts(v Verdict, now time.Time) Verdict {
	var (
		doubted        container
		doubtEnds, end time.Time
	)
	for c := range p.containers {
		if c.State.Running == nil || !p.crashed(c) {
			continue
		}
		started := c.State.Running.StartedAt.Time
		if until := started.Add(probation(c)); until.After(started) && until.After(doubtEnds) {
			doubted, doubtEnds = c, until
		}
		if stalled := p.loopOnRecord(c); stalled != nil && now.Before(started.Add(stableAfter)) {
			v.Class, end = hints.Class(stalled.Reason), latest(end, started.Add(stableAfter))
		}
	}
	if !now.Before(doubtEnds) || doubted.ContainerStatus == nil {
		v.RecheckAt = end
		return v
	}
	v = p.crashTrouble(doubted).verdict(doubted.State.Running.StartedAt.Time)
	if v.State == Recovering && !v.Deadline.IsZero() {
		v.Deadline = latest(v.Deadline, doubtEnds)
	}
	v.RecheckAt = doubtEnds
	return v
}

// probation is how long a restarted container must run to count as well. Without a readiness probe a container
// in a loop is ready for a moment in every round, so it must first outlast its previous run.
func probation(c container) time.Duration {
	lastRun := ranFor(cmp.Or(c.LastTerminationState.Terminated, c.State.Terminated))
	switch {
	case !c.Ready:
		return stableAfter
	case c.RestartCount < 2 || lastRun >= stableAfter:
		return 0
	}
	return min(lastRun+firstBackOff, maxProbation)
}
