package fleet

import (
	"context"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"podprelude.io/podprelude/status"
)

// newsBacklog lets a burst of changes to one workload cost one verdict.
const newsBacklog = 64

// feed is the follower's record of one mirror.
type feed struct {
	mirror *mirror
	stop   context.CancelFunc
	// current means that the view holds what the source holds. If not, err says why, once it is known.
	current bool
	err     error
}

// follower turns one cluster's news into updates. Only its own goroutine touches it, so it has no lock.
type follower struct {
	cluster string
	client  *client
	query   Query
	options Options
	out     chan<- Update

	news    chan news
	mirrors sync.WaitGroup
	feeds   map[Kind]*feed
	view    *view

	// dirty are the subjects whose verdict is to be made again, and postponed those whose turn comes with the alarm.
	dirty, postponed map[types.UID]bool
	// told are the verdicts last sent.
	told map[types.UID]status.Verdict
	// alarm rings at nextRecheck, which is no later than any RecheckAt in told.
	alarm       *time.Timer
	nextRecheck time.Time
	synced      bool
	// outage is the cause last sent with Unreachable.
	outage string
}

func newFollower(cluster string, c *client, query Query, options Options, out chan<- Update) *follower {
	f := &follower{
		cluster: cluster, client: c, query: query, options: options, out: out,
		news: make(chan news, newsBacklog), feeds: map[Kind]*feed{}, view: newView(),
		dirty: map[types.UID]bool{}, postponed: map[types.UID]bool{}, told: map[types.UID]status.Verdict{},
		alarm: time.NewTimer(time.Hour),
	}
	f.alarm.Stop()
	return f
}

func (f *follower) run(ctx context.Context) {
	defer f.mirrors.Wait()
	if known := f.query.known; known != nil {
		f.put(ctx, f.query.Kind, known)
	}
	f.start(ctx, f.client.subjects(f.query), f.query.known)
	if f.query.AlwaysEvents {
		f.start(ctx, f.client.events(f.query), nil)
	}
	for ctx.Err() == nil {
		select {
		case n := <-f.news:
			f.apply(ctx, n)
			for range len(f.news) {
				f.apply(ctx, <-f.news)
			}
		case <-f.alarm.C:
			f.markDue()
		case <-ctx.Done():
			return
		}
		f.publish(ctx)
	}
}

// start begins to mirror a source, in place of any other of its kind.
func (f *follower) start(ctx context.Context, s source, known object) {
	if old := f.feeds[s.kind]; old != nil {
		if old.mirror.source == s {
			return
		}
		old.stop()
	}
	ctx, stop := context.WithCancel(ctx)
	m := &mirror{source: s, options: f.options, out: f.news, known: known}
	f.feeds[s.kind] = &feed{mirror: m, stop: stop}
	f.mirrors.Go(func() {
		defer stop()
		m.run(ctx)
	})
}

func (f *follower) apply(ctx context.Context, n news) {
	kind := n.from.source.kind
	feed := f.feeds[kind]
	if feed.mirror != n.from {
		return
	}
	switch n.what {
	case listed:
		for _, obj := range f.view.missingFrom(kind, n.objects) {
			f.remove(ctx, kind, obj)
		}
		for _, obj := range n.objects {
			f.put(ctx, kind, obj)
		}
		feed.current, feed.err = true, nil
	case put:
		f.put(ctx, kind, n.objects[0])
	case removed:
		f.remove(ctx, kind, n.objects[0])
	case caughtUp:
		feed.current, feed.err = true, nil
	case troubled:
		// What arrived before the trouble is still true, and may be all that the reader needs.
		f.publish(ctx)
		feed.current, feed.err = false, n.err
	}
}

func (f *follower) put(ctx context.Context, kind Kind, obj object) {
	f.view.put(kind, obj)
	f.touch(obj)
	if kind == f.query.Kind {
		for _, dependent := range f.client.dependents(obj) {
			f.start(ctx, dependent, nil)
		}
	}
}

func (f *follower) remove(ctx context.Context, kind Kind, obj object) {
	f.view.remove(kind, obj)
	if kind != f.query.Kind {
		f.touch(obj)
		return
	}
	// This is sent at once, even in an outage: a deletion is final.
	f.tell(ctx, Deleted, obj.GetUID(), f.view.judgeDeleted(obj, time.Now()))
	delete(f.told, obj.GetUID())
	delete(f.dirty, obj.GetUID())
}

// touch marks the subject whose verdict an object bears on.
func (f *follower) touch(obj object) {
	subjects := f.view.objects[f.query.Kind]
	if f.query.Kind == Pod {
		if uid := about(obj); subjects[uid] != nil {
			f.dirty[uid] = true
		}
		return
	}
	// A workload's events can't be selected, so most that arrive are about other things.
	if _, isEvent := obj.(*corev1.Event); isEvent && !f.view.has(about(obj)) {
		return
	}
	for uid := range subjects {
		f.dirty[uid] = true
	}
}
