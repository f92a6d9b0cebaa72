package controller

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"podprelude.io/podprelude/injector/settings"
	"podprelude.io/podprelude/internal/record"
	"podprelude.io/podprelude/internal/stop"
	"podprelude.io/podprelude/status"
)

const (
	// Nothing tells us when a quota or a role has changed.
	retryRefusalAfter = time.Minute
	// The watch brings the newer object too, but may find nothing in it to wake us for.
	retryConflictAfter = 100 * time.Millisecond
)

// cluster is what the pod and Job reconcilers share.
type cluster struct {
	client     kubernetes.Interface
	namespaces client.Reader
	defaults   settings.Settings
}

// optedIn gives a namespace's annotations, if the controller may act there.
func (c cluster) optedIn(ctx context.Context, name string) (annotations map[string]string, optedIn bool, err error) {
	namespace := newNamespace()
	if err := c.namespaces.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return nil, false, client.IgnoreNotFound(err)
	}
	return namespace.Annotations, settings.OptedIn(namespace.Labels), nil
}

// send reports whether the event was new. A lost event is only logged: what it tells of has already happened.
func (c cluster) send(ctx context.Context, object corev1.ObjectReference, event record.Event) bool {
	created, err := event.Send(ctx, c.client, object)
	if err != nil {
		log.FromContext(ctx).Error(err, "Couldn't record an event", "reason", event.Reason)
	}
	return created
}

// afterStop tells how an attempt to stop went.
func (c cluster) afterStop(ctx context.Context, object corev1.ObjectReference, v status.Verdict, err error) (reconcile.Result, error) {
	if err != nil {
		return c.afterFailedWrite(ctx, object, stop.EventStopRefused, err)
	}
	event := stop.Done(v)
	c.send(ctx, object, event)
	stops.WithLabelValues(object.Kind, stopCause(v)).Inc()
	log.FromContext(ctx).Info(event.Reason, "reason", v.Reason)
	return reconcile.Result{}, nil
}

func (c cluster) afterFailedWrite(ctx context.Context, object corev1.ObjectReference, reason string, err error) (reconcile.Result, error) {
	switch {
	case apierrors.IsConflict(err):
		return reconcile.Result{RequeueAfter: retryConflictAfter}, nil
	case !stop.IsRefusal(err):
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	refusals.WithLabelValues(object.Kind).Inc()
	log.FromContext(ctx).Error(err, "The API server refused a patch")
	c.send(ctx, object, record.Event{Type: corev1.EventTypeWarning, Reason: reason,
		Message: fmt.Sprintf("The API server refused podprelude's patch, which it tries again each minute: %v", err)})
	return reconcile.Result{RequeueAfter: retryRefusalAfter}, nil
}

func wakeAt(at time.Time) reconcile.Result {
	if at.IsZero() {
		return reconcile.Result{}
	}
	return reconcile.Result{RequeueAfter: max(time.Until(at), time.Millisecond)}
}
