package controller

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"podprelude.io/podprelude/injector/hints"
)

type queue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// note is all that is remembered of an object.
type note struct {
	// lookAt is when it next needs reading. Zero is only when it changes.
	lookAt time.Time
	// urgent puts an abort ahead of a backlog of stalls.
	urgent bool
	// stalled is the class of its Stalled condition.
	stalled hints.Class
	// awaitsSandbox means that only events can tell of its errors, and slow that they are being watched for.
	awaitsSandbox, slow bool
	// listing counts the lists that had begun when the note was made.
	listing int
}

type namespaceNotes struct {
	notes map[string]note
	// A namespace's events are watched for as long as it has slow pods.
	slow       int
	stopEvents context.CancelFunc
}

// agenda holds the objects that need attention, now or later. A healthy pod isn't in it.
type agenda struct {
	queue queue

	mu         sync.Mutex
	namespaces map[string]*namespaceNotes
	listing    int
}

func newAgenda() *agenda {
	return &agenda{namespaces: map[string]*namespaceNotes{}}
}

func requestFor(namespace, name string) reconcile.Request {
	return reconcile.Request{NamespacedName: types.NamespacedName{Namespace: namespace, Name: name}}
}

// put replaces an object's note and queues it. The zero note forgets the object.
func (a *agenda) put(object metav1.Object, n note) {
	request := requestFor(object.GetNamespace(), object.GetName())
	a.mu.Lock()
	a.replace(request, n)
	a.mu.Unlock()

	if prioritized, ok := a.queue.(priorityqueue.PriorityQueue[reconcile.Request]); ok && n.urgent {
		prioritized.AddWithOpts(priorityqueue.AddOpts{Priority: new(1)}, request)
	} else if !n.lookAt.IsZero() {
		a.queue.AddAfter(request, time.Until(n.lookAt))
	}
}

func (a *agenda) replace(request reconcile.Request, n note) {
	in := a.namespaces[request.Namespace]
	if in == nil {
		if n == (note{}) {
			return
		}
		in = &namespaceNotes{notes: map[string]note{}}
		a.namespaces[request.Namespace] = in
	}
	old := in.notes[request.Name]
	countStalled(old.stalled, -1)
	countStalled(n.stalled, +1)
	if n.slow = old.slow && n.awaitsSandbox; old.slow && !n.slow {
		if in.slow--; in.slow == 0 {
			in.stopEvents()
		}
	}
	if n != (note{}) {
		n.listing = a.listing
		in.notes[request.Name] = n
	} else if delete(in.notes, request.Name); len(in.notes) == 0 {
		delete(a.namespaces, request.Namespace)
	}
}

// sweep ends a list, and forgets the objects that it didn't bring.
func (a *agenda) sweep() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for namespace, in := range a.namespaces {
		for name, n := range in.notes {
			if n.listing < a.listing {
				a.replace(requestFor(namespace, name), note{})
			}
		}
	}
}

// beginList starts the list that sweep ends.
func (a *agenda) beginList() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.listing++
}

// forgetAll takes a replica that no longer leads out of the gauges.
func (a *agenda) forgetAll() {
	a.beginList()
	a.sweep()
}

func (a *agenda) get(request reconcile.Request) note {
	a.mu.Lock()
	defer a.mu.Unlock()
	if in := a.namespaces[request.Namespace]; in != nil {
		return in.notes[request.Name]
	}
	return note{}
}

func (a *agenda) requestsIn(namespace string) []reconcile.Request {
	a.mu.Lock()
	defer a.mu.Unlock()
	var requests []reconcile.Request
	if in := a.namespaces[namespace]; in != nil {
		for name := range in.notes {
			requests = append(requests, requestFor(namespace, name))
		}
	}
	return requests
}

// markSlow calls watchEvents for the first slow pod of a namespace, and what that returns after the last.
func (a *agenda) markSlow(request reconcile.Request, watchEvents func() context.CancelFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	in := a.namespaces[request.Namespace]
	if in == nil {
		return
	}
	if n := in.notes[request.Name]; n.awaitsSandbox && !n.slow {
		n.slow = true
		in.notes[request.Name] = n
		if in.slow++; in.slow == 1 {
			in.stopEvents = watchEvents()
		}
	}
}

// due reports whether the note asks for a reading now.
func (n note) due() bool {
	return n.slow || !n.lookAt.IsZero() && !time.Now().Before(n.lookAt)
}
