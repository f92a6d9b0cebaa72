package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// The protocol doesn't mark the end of a resumed watch's backlog. The watch counts as caught up once it
// has been silent for settle or, in a cluster that is never silent, open for maxSettle.
const (
	settle    = 250 * time.Millisecond
	maxSettle = 5 * time.Second
)

var errClosedEarly = errors.New("the connection closed early")

type newsType int

const (
	listed newsType = iota
	put
	removed
	caughtUp
	troubled
)

// news is what a mirror tells its cluster's follower.
type news struct {
	from    *mirror
	what    newsType
	objects []object
	err     error
}

// mirror lists and watches one source for as long as its context lasts. It stands in for client-go's
// Reflector, which keeps a refused or broken watch to itself and starts from an unpaged list that may be stale.
type mirror struct {
	source  source
	options Options
	out     chan<- news
	// known is an object that existed before the first list.
	known object

	// version is where the next watch starts. It is empty when a list is due.
	version string
	// behind means that trouble was reported, and its end wasn't yet.
	behind             bool
	openLimit, backoff doubling
}

func (m *mirror) run(ctx context.Context) {
	m.openLimit = newDoubling(m.options.OpenLimit, m.options.MaxOpenLimit)
	m.backoff = newDoubling(m.options.Backoff, m.options.MaxBackoff)
	var lastExpiry time.Time
	for ctx.Err() == nil {
		err := m.listAndWatch(ctx)
		if apierrors.IsUnauthorized(err) {
			// A credential plugin renews its token only after a refusal.
			err = m.listAndWatch(ctx)
		}
		if historyLost(err) {
			// An expiry is routine, but one after another must not spin.
			routine := time.Since(lastExpiry) > m.options.Backoff
			m.version, m.known, lastExpiry = "", nil, time.Now()
			if routine {
				continue
			}
		}
		if err != nil && ctx.Err() == nil {
			m.report(ctx, err)
			sleep(ctx, max(m.backoff.pause(), min(retryAfter(err), m.options.MaxBackoff)))
		}
	}
}

// listAndWatch gives nil when a watch has ended in the ordinary way.
func (m *mirror) listAndWatch(ctx context.Context) error {
	if m.version == "" {
		if err := m.list(ctx); err != nil {
			return err
		}
	}
	if err := m.watch(ctx); err != nil {
		return fmt.Errorf("watching %s: %w", m.source, err)
	}
	return nil
}

func (m *mirror) list(ctx context.Context) error {
	objects, version, err := m.source.list(ctx, m.options.PageSize, func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		defer m.watchForSlowness(ctx, "listing")()
		page, err := within(ctx, m.openLimit.current, func(ctx context.Context) (runtime.Object, error) {
			return m.source.page(ctx, options)
		})
		m.openLimit.doubleIfHit(err)
		return page, err
	})
	if err != nil {
		return err
	}
	if m.known != nil && !slices.ContainsFunc(objects, func(o object) bool { return o.GetUID() == m.known.GetUID() }) {
		// It is gone already. Its history tells whether it ended first.
		m.version, m.behind = m.known.GetResourceVersion(), true
		return nil
	}
	m.version, m.behind, m.known = version, false, nil
	m.send(ctx, news{what: listed, objects: objects})
	return nil
}

func (m *mirror) watch(ctx context.Context) error {
	answered := m.watchForSlowness(ctx, "watching")
	version := m.version
	w, release, err := openWithin(ctx, m.openLimit.current, func(ctx context.Context) (watch.Interface, error) {
		return m.source.watch(ctx, version, m.options.Renew)
	}, watch.Interface.Stop)
	defer release()
	answered()
	m.openLimit.doubleIfHit(err)
	if err != nil {
		return err
	}
	defer w.Stop()

	opened := time.Now()
	dead, err := m.consume(ctx, w)
	// client-go also gives a closed watch, and no error, when connecting fails in some ways.
	if time.Since(opened) < max(2*settle, min(m.options.Backoff, m.options.Renew/2)) {
		return cmp.Or(err, errClosedEarly)
	}
	m.openLimit.reset()
	m.backoff.reset()
	if dead || historyLost(err) {
		return err
	}
	// Load balancers break long connections as a matter of course. The next watch tells whether more is wrong.
	return nil
}

// consume forwards a watch's events until it ends, or the cluster is found dead.
func (m *mirror) consume(ctx context.Context, w watch.Interface) (dead bool, err error) {
	settled, opened := time.NewTimer(settle), time.Now()
	overdue := time.After(m.options.Renew + time.Second + m.options.Patience)
	silence := time.NewTimer(m.options.Heartbeat)
	for {
		select {
		case e, open := <-w.ResultChan():
			if !open {
				return false, nil
			}
			if err := m.forward(ctx, e); err != nil {
				return false, err
			}
			silence.Reset(m.options.Heartbeat)
			if m.behind && time.Since(opened) < maxSettle {
				settled.Reset(settle)
			}
		case <-settled.C:
			if m.behind {
				m.behind = false
				m.send(ctx, news{what: caughtUp})
			}
		case <-silence.C:
			// A dead cluster and an idle one look the same on a watch.
			if err := m.source.client.ping(ctx, m.options.Patience); err != nil {
				return true, err
			}
			silence.Reset(m.options.Heartbeat)
		case <-overdue:
			return false, nil
		case <-ctx.Done():
			return false, nil
		}
	}
}

func (m *mirror) forward(ctx context.Context, e watch.Event) error {
	if e.Type == watch.Error {
		return apierrors.FromObject(e.Object)
	}
	obj, err := trimmed(e.Object)
	if err != nil {
		return err
	}
	m.version = obj.GetResourceVersion()
	switch e.Type {
	case watch.Added, watch.Modified:
		m.send(ctx, news{what: put, objects: []object{obj}})
	case watch.Deleted:
		m.send(ctx, news{what: removed, objects: []object{obj}})
	}
	return nil
}

// watchForSlowness reports a request that is slow, while it goes on. Call the result when it is over.
func (m *mirror) watchForSlowness(ctx context.Context, doing string) (answered func()) {
	if m.behind {
		return func() {}
	}
	reported := make(chan struct{})
	timer := time.AfterFunc(m.options.Patience, func() {
		defer close(reported)
		m.report(ctx, fmt.Errorf("%s %s: %w", doing, m.source, noAnswerError(m.options.Patience)))
	})
	return func() {
		if !timer.Stop() {
			<-reported
		}
	}
}

func (m *mirror) report(ctx context.Context, err error) {
	m.behind = true
	m.send(ctx, news{what: troubled, err: err})
}

func (m *mirror) send(ctx context.Context, n news) {
	n.from = m
	select {
	case m.out <- n:
	case <-ctx.Done():
	}
}
