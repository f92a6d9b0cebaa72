package fleet

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"podprelude.io/podprelude/status"
)

// publish sends what has changed. While the view isn't current it makes no verdict: a pod may have
// recovered unseen, and its deadline must not fail it.
func (f *follower) publish(ctx context.Context) {
	current, err := f.health()
	if err != nil && err.Error() != f.outage {
		f.synced, f.outage = false, err.Error()
		f.send(ctx, Update{Type: Unreachable, Err: err})
	}
	if !current {
		return
	}
	complete := f.publishVerdicts(ctx)
	if complete && !f.synced {
		f.synced, f.outage = true, ""
		f.send(ctx, Update{Type: Synced})
	}
}

// health leaves events out, because verdicts can do without them.
func (f *follower) health() (current bool, err error) {
	current = true
	for _, kind := range []Kind{f.query.Kind, replicaSet, Pod} {
		if feed := f.feeds[kind]; feed != nil && !feed.current {
			if feed.err != nil {
				return false, feed.err
			}
			current = false
		}
	}
	return current, nil
}

// publishVerdicts reports whether no subject had to be held back for its events.
func (f *follower) publishVerdicts(ctx context.Context) (complete bool) {
	var subjects []object
	for uid := range f.dirty {
		subjects = append(subjects, f.view.objects[f.query.Kind][uid])
	}
	slices.SortFunc(subjects, byName)
	answering := true
	for _, subject := range subjects {
		uid, now := subject.GetUID(), time.Now()
		item := f.view.judge(subject, now)
		if f.awaitsEvents(ctx, item) {
			continue
		}
		delete(f.dirty, uid)
		if f.isDoubtful(item, f.told[uid], now) {
			var fresh Item
			if answering {
				fresh, answering = f.reread(ctx, subject)
			}
			if fresh.Verdict.State == status.Failed {
				item = fresh
			} else {
				f.postponed[uid] = true
				f.wakeAt(time.Now().Add(f.options.Backoff))
				continue
			}
		}
		f.tell(ctx, Changed, uid, item)
	}
	return len(f.dirty) == 0
}

// awaitsEvents starts to read events when the first item needs them. That item waits for the outcome,
// or it would be shown as Starting while its mount is failing.
func (f *follower) awaitsEvents(ctx context.Context, item Item) bool {
	if !needsEvents(item) && !f.query.AlwaysEvents {
		return false
	}
	f.start(ctx, f.client.events(f.query), nil)
	events := f.feeds[event]
	return !events.current && events.err == nil
}

// isDoubtful is true of a new failure that stale data could explain. The clock may have failed a pod whose
// recovery is held up in a watch, and the watches of a workload and its pods run ahead of each other.
func (f *follower) isDoubtful(item Item, last status.Verdict, now time.Time) bool {
	isNew := item.Verdict.State == status.Failed && last.State != status.Failed && last.State != ""
	return isNew && (isDue(last, now) || f.query.Kind != Pod)
}

// reread judges a subject from a fresh list. The item is empty if the subject is gone.
func (f *follower) reread(ctx context.Context, subject object) (_ Item, answered bool) {
	ctx, cancel := context.WithTimeout(ctx, f.options.Patience)
	defer cancel()
	alone := f.client.subjects(Query{Kind: f.query.Kind, Name: subject.GetName()})
	alone.namespace = subject.GetNamespace()
	fresh := newView()
	fresh.events = f.view.events
	if err := fresh.loadSubjects(ctx, alone, f.options); err != nil {
		return Item{}, false
	}
	if subject = fresh.objects[f.query.Kind][subject.GetUID()]; subject == nil {
		return Item{}, true
	}
	return fresh.judge(subject, time.Now()), true
}

func (f *follower) tell(ctx context.Context, what UpdateType, uid types.UID, item Item) {
	update := Update{Type: what, Item: item, Repeat: saysTheSame(f.told[uid], item.Verdict)}
	if events := f.feeds[event]; events != nil && needsEvents(item) {
		update.EventsErr = events.err
	}
	f.told[uid] = item.Verdict
	f.wakeAt(item.Verdict.RecheckAt)
	f.send(ctx, update)
}

func saysTheSame(a, b status.Verdict) bool {
	return a.State == b.State && a.Reason == b.Reason && a.Pod == b.Pod && a.Container == b.Container &&
		a.Message == b.Message && a.Deadline.Equal(b.Deadline)
}

func (f *follower) send(ctx context.Context, update Update) {
	update.Cluster = f.cluster
	select {
	case f.out <- update:
	case <-ctx.Done():
	}
}

func isDue(verdict status.Verdict, now time.Time) bool {
	return !verdict.RecheckAt.IsZero() && !verdict.RecheckAt.After(now)
}

func (f *follower) wakeAt(at time.Time) {
	if !at.IsZero() && (f.nextRecheck.IsZero() || at.Before(f.nextRecheck)) {
		f.nextRecheck = at
		f.alarm.Reset(time.Until(at))
	}
}

// markDue marks the subjects whose time has come, and sets the alarm for the rest.
func (f *follower) markDue() {
	f.nextRecheck = time.Time{}
	now := time.Now()
	for uid, verdict := range f.told {
		if isDue(verdict, now) || f.postponed[uid] {
			f.dirty[uid] = true
		} else {
			f.wakeAt(verdict.RecheckAt)
		}
	}
	clear(f.postponed)
}
