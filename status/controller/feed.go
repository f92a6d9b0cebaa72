package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
)

const pageSize = 500

// lister is the part of a typed client that a feed needs.
type lister[List runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (List, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// feed passes objects on one at a time and keeps none. An informer holds a whole list in memory before its
// transform can trim anything, and even a trimmed Pod is a large struct. Reconnecting is left to client-go's Reflector.
type feed[Object, List runtime.Object] struct {
	name           string
	from           lister[List]
	labels, fields string

	seen func(Object)
	// agenda, if set, is made to forget the objects that are deleted, those that the watch missed included.
	agenda *agenda
}

// run follows the objects until ctx ends.
func (f *feed[Object, List]) run(ctx context.Context) {
	if f.agenda != nil {
		defer f.agenda.forgetAll()
	}
	var example Object
	source := cache.ToListWatcherWithWatchListSemantics(&cache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}, f)
	cache.NewReflectorWithOptions(source, example, f, cache.ReflectorOptions{Name: f.name}).RunWithContext(ctx)
}

// IsWatchListSemanticsUnSupported makes the Reflector call list. It would gather a streamed list in memory too.
func (*feed[Object, List]) IsWatchListSemanticsUnSupported() bool { return true }

// list passes the objects on page by page, and gives the Reflector only the version to watch from.
// It asks for no particular version, because a server that answers from its cache ignores the page size.
func (f *feed[Object, List]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	options := metav1.ListOptions{LabelSelector: f.labels, FieldSelector: f.fields, Limit: pageSize}
	if f.agenda != nil {
		f.agenda.beginList()
	}
	for {
		page, err := f.from.List(ctx, options)
		if err != nil {
			return nil, err
		}
		if err := meta.EachListItem(page, func(item runtime.Object) error { return f.Add(item) }); err != nil {
			return nil, err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return nil, err
		}
		if options.Continue = position.GetContinue(); options.Continue == "" {
			return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion()}}, nil
		}
	}
}

func (f *feed[Object, List]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.LabelSelector, options.FieldSelector = f.labels, f.fields
	return f.from.Watch(ctx, options)
}

// The rest is cache.ReflectorStore.

func (f *feed[Object, List]) Add(item any) error {
	if object, ok := item.(Object); ok {
		f.seen(object)
	}
	return nil
}

func (f *feed[Object, List]) Update(item any) error { return f.Add(item) }

func (f *feed[Object, List]) Delete(item any) error {
	if object, ok := item.(metav1.Object); ok && f.agenda != nil {
		f.agenda.put(object, note{})
	}
	return nil
}

func (f *feed[Object, List]) Replace([]any, string) error {
	if f.agenda != nil {
		f.agenda.sweep()
	}
	return nil
}

func (*feed[Object, List]) Resync() error { return nil }
