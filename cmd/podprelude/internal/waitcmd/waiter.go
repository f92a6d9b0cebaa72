package waitcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"podprelude.io/podprelude/cmd/podprelude/internal/cli"
	"podprelude.io/podprelude/cmd/podprelude/internal/progress"
	"podprelude.io/podprelude/fleet"
	"podprelude.io/podprelude/internal/plaintext"
)

// waiter waits for every goal in every cluster.
type waiter struct {
	tallies         []*tally
	limits          limits
	printer         *progress.Printer
	severalClusters bool
}

type tallied struct {
	*tally
	update fleet.Update
}

func newWaiter(clusters []fleet.Cluster, goals []goal, limits limits, printer *progress.Printer) *waiter {
	w := &waiter{limits: limits, printer: printer, severalClusters: len(clusters) > 1}
	for _, cluster := range clusters {
		for _, g := range goals {
			w.tallies = append(w.tallies, newTally(g, cluster))
		}
	}
	return w
}

func (w *waiter) wait(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	news := make(chan tallied)
	for _, t := range w.tallies {
		updates, err := fleet.Watch(ctx, []fleet.Cluster{t.cluster}, t.query, fleet.Options{})
		if err != nil {
			w.tallies = nil
			return err
		}
		running.Go(func() {
			for update := range updates {
				select {
				case news <- tallied{t, update}:
				case <-ctx.Done():
				}
			}
		})
	}
	timeout := after(time.Now(), w.limits.total)
	for slices.ContainsFunc(w.tallies, func(t *tally) bool { return !t.met() }) {
		stuck, stuckTooLong := w.nextLimit()
		select {
		case n := <-news:
			if err := w.take(n.tally, n.update); err != nil {
				return err
			}
		case <-stuckTooLong:
			if stuck.missing() {
				return cli.Exit(cli.BadInput, fmt.Errorf("%s after %s", w.where(stuck, stuck.absence()), w.limits.missing))
			}
			return w.giveUp(fmt.Sprintf("gave up after an outage of %s", w.limits.outage))
		case <-timeout:
			return w.giveUp(fmt.Sprintf("timed out after %s", w.limits.total))
		case <-ctx.Done():
			return w.giveUp("interrupted")
		}
	}
	return nil
}

// take gives an error if the update ends the wait badly.
func (w *waiter) take(t *tally, u fleet.Update) error {
	if !t.count(u) {
		return nil
	}
	w.printer.Update(t.query.Kind, u)
	switch {
	case u.Type == fleet.Synced && t.missing():
		w.printer.Note(u.Cluster, t.absence()+" yet")
	case u.Type == fleet.Unreachable && !fleet.Retryable(u.Err):
		return cli.Exit(cli.CodeOf(cli.RequestError(u.Err)), errors.New(w.where(t, u.Err.Error())))
	case isHopeless(u.Verdict):
		return cli.Exit(cli.Failed, errors.New(w.where(t, progress.Describe(t.query.Kind, u.Verdict))))
	case t.toEnd && u.Pod != nil && u.Pod.Spec.RestartPolicy == corev1.RestartPolicyAlways && !t.metBy(u.Verdict.State):
		return errors.New(w.where(t, "--for succeeded: pod/"+u.Pod.Name+" has restartPolicy Always, so it never ends"))
	}
	return nil
}

// nextLimit gives the tally that will be the first to have been missing or out of reach for too long.
func (w *waiter) nextLimit() (first *tally, reached <-chan time.Time) {
	var firstLimit time.Duration
	for _, t := range w.tallies {
		var limit time.Duration
		if t.outage != nil {
			limit = w.limits.outage
		} else if t.missing() && t.query.Name != "" {
			limit = w.limits.missing
		}
		if limit > 0 && (first == nil || t.since.Add(limit).Before(first.since.Add(firstLimit))) {
			first, firstLimit = t, limit
		}
	}
	if first == nil {
		return nil, nil
	}
	return first, after(first.since, firstLimit)
}

// after never fires for a limit of 0.
func after(start time.Time, limit time.Duration) <-chan time.Time {
	if limit == 0 {
		return nil
	}
	return time.After(time.Until(start.Add(limit)))
}

func (w *waiter) giveUp(why string) error {
	lines := []string{why + ", with this outstanding:"}
	for _, t := range w.tallies {
		if !t.met() {
			lines = append(lines, "  "+w.where(t, t.shortfall()))
		}
	}
	return cli.Exit(cli.Unreachable, errors.New(strings.Join(lines, "\n")))
}

func (w *waiter) where(t *tally, text string) string {
	if w.severalClusters {
		text = t.cluster.Name + ": " + text
	}
	return plaintext.Line(text)
}

func (w *waiter) records() []progress.Record {
	var records []progress.Record
	for _, t := range w.tallies {
		records = append(records, t.records()...)
	}
	return records
}
