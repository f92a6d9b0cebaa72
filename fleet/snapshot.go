package fleet

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// snapshotAttempts is how often a snapshot asks for a page. Someone is waiting for the answer, even a bad one.
const snapshotAttempts = 3

// Result is one cluster's part of a snapshot.
type Result struct {
	Cluster string
	// Items are sorted by namespace and name. A name that doesn't exist gives none, and no error.
	Items []Item
	// Err says why the cluster couldn't be read. Items is then empty, which says nothing about the cluster.
	Err error
	// EventsErr says why the verdicts were made without events that they may need.
	EventsErr error
}

// Snapshot reads the clusters once, side by side, and gives their results in the order of the clusters.
// It takes at most Options.SnapshotLimit. The error is for bad arguments only.
func Snapshot(ctx context.Context, clusters []Cluster, query Query, options Options) ([]Result, error) {
	query, clients, err := prepare(clusters, query)
	if err != nil {
		return nil, err
	}
	options = options.withDefaults()
	results := make([]Result, len(clusters))
	var running sync.WaitGroup
	for i, c := range clients {
		running.Go(func() {
			defer c.close()
			results[i] = c.snapshot(ctx, query, options)
			results[i].Cluster = clusters[i].Name
		})
	}
	running.Wait()
	return results, nil
}

func (c *client) snapshot(ctx context.Context, query Query, options Options) Result {
	ctx, cancel := context.WithTimeoutCause(ctx, options.SnapshotLimit, noAnswerError(options.SnapshotLimit))
	defer cancel()
	v := newView()
	if err := v.loadSubjects(ctx, c.subjects(query), options); err != nil {
		return Result{Err: err}
	}
	result := Result{Items: v.judgeAll(query.Kind)}
	if query.AlwaysEvents || slices.ContainsFunc(result.Items, needsEvents) {
		result.EventsErr = v.load(ctx, c.events(query), options)
		result.Items = v.judgeAll(query.Kind)
	}
	return result
}

func (v *view) judgeAll(kind Kind) []Item {
	var items []Item
	now := time.Now()
	for _, subject := range slices.SortedFunc(maps.Values(v.objects[kind]), byName) {
		items = append(items, v.judge(subject, now))
	}
	return items
}

// loadSubjects reads pods or workloads, and what the workloads own.
func (v *view) loadSubjects(ctx context.Context, subjects source, options Options) error {
	if err := v.load(ctx, subjects, options); err != nil {
		return err
	}
	for _, subject := range v.objects[subjects.kind] {
		for _, dependent := range subjects.client.dependents(subject) {
			if err := v.load(ctx, dependent, options); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *view) load(ctx context.Context, s source, options Options) error {
	list, _, err := s.list(ctx, options.PageSize, func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		backoff := newDoubling(100*time.Millisecond, time.Second)
		for attempt := 1; ; attempt++ {
			list, err := within(ctx, options.SnapshotLimit, func(ctx context.Context) (runtime.Object, error) { return s.page(ctx, page) })
			if !Retryable(err) || historyLost(err) || attempt == snapshotAttempts || !sleep(ctx, max(backoff.pause(), retryAfter(err))) {
				return list, err
			}
		}
	})
	for _, obj := range list {
		v.put(s.kind, obj)
	}
	return err
}
