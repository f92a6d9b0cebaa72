package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"podprelude.io/podprelude/injector/report"
	"podprelude.io/podprelude/injector/settings"
	"podprelude.io/podprelude/internal/record"
	"podprelude.io/podprelude/internal/stop"
	"podprelude.io/podprelude/status"
)

type podReconciler struct {
	cluster
	planner planner
	agenda  *agenda
	// watchEvents wakes a namespace's slow pods when they get a warning.
	watchEvents func(namespace string) context.CancelFunc
}

func (r *podReconciler) follow(ctx context.Context) {
	r.watchEvents = func(namespace string) context.CancelFunc {
		ctx, cancel := context.WithCancel(ctx)
		warnings := &feed[*corev1.Event, *corev1.EventList]{name: "events", from: r.client.CoreV1().Events(namespace),
			fields: "involvedObject.kind=Pod,type=Warning", seen: r.seeWarning}
		go warnings.run(ctx)
		return cancel
	}
	pods := &feed[*corev1.Pod, *corev1.PodList]{name: "pods", from: r.client.CoreV1().Pods(metav1.NamespaceAll),
		labels: report.ManagedLabel + "=true", seen: r.see, agenda: r.agenda}
	pods.run(ctx)
}

// see notes when a pod next needs reading. What the watch delivers may be stale, so nothing is written on its word.
func (r *podReconciler) see(pod *corev1.Pod) {
	now := time.Now()
	p := r.planner.plan(pod, nil, now)
	n := note{lookAt: p.wakeAt, urgent: p.abort}
	if pod.DeletionTimestamp == nil && !stop.PodStopped(pod) {
		n.stalled, n.awaitsSandbox = stalledClass(pod), status.NeedsEvents(pod)
	}
	if slowAt := r.planner.slowAt(pod); n.awaitsSandbox && (n.lookAt.IsZero() || slowAt.Before(n.lookAt)) {
		n.lookAt = slowAt
	}
	if p.wanted != pod || p.abort || p.stoppable || p.whyNot != "" {
		n.lookAt = now
	}
	r.agenda.put(pod, n)
}

func (r *podReconciler) seeWarning(event *corev1.Event) {
	request := requestFor(event.Namespace, event.InvolvedObject.Name)
	if event.Source.Component != record.Source && r.agenda.get(request).slow {
		r.agenda.queue.Add(request)
	}
}

func (r *podReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if n := r.agenda.get(request); !n.due() {
		return wakeAt(n.lookAt), nil
	}
	namespace, optedIn, err := r.optedIn(ctx, request.Namespace)
	if !optedIn {
		return reconcile.Result{}, err
	}
	pod, err := r.client.CoreV1().Pods(request.Namespace).Get(ctx, request.Name, metav1.GetOptions{})
	if err != nil || pod.Labels[report.ManagedLabel] != "true" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p, err := r.planWithEvents(ctx, pod)
	if err != nil {
		return reconcile.Result{}, err
	}
	resolved, _ := r.defaults.Resolve(namespace, pod.Annotations)
	// An audit changes no container, and that includes ending one.
	stops := resolved.OnFailure == settings.Stop && resolved.Inject != settings.Audit
	return r.carryOut(ctx, pod, p, p.abort || p.stoppable && stops)
}

// planWithEvents reads events only for a pod that is slow to get its sandbox.
func (r *podReconciler) planWithEvents(ctx context.Context, pod *corev1.Pod) (plan, error) {
	now := time.Now()
	p := r.planner.plan(pod, nil, now)
	if p.abort || !status.NeedsEvents(pod) || stop.PodStopped(pod) {
		return p, nil
	}
	if slowAt := r.planner.slowAt(pod); now.Before(slowAt) && stalledClass(p.wanted) == "" {
		p.wakeAt = slowAt
		return p, nil
	}
	r.agenda.markSlow(requestFor(pod.Namespace, pod.Name), func() context.CancelFunc { return r.watchEvents(pod.Namespace) })
	events, err := r.client.CoreV1().Events(pod.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "involvedObject.uid=" + string(pod.UID)})
	if err != nil {
		return plan{}, err
	}
	return r.planner.plan(pod, events.Items, time.Now()), nil
}

func (r *podReconciler) carryOut(ctx context.Context, pod *corev1.Pod, p plan, stopIt bool) (reconcile.Result, error) {
	object := record.PodReference(pod)
	if p.whyNot != "" {
		r.send(ctx, object, record.Event{Type: corev1.EventTypeWarning, Reason: stop.EventAbortRefused, Message: "Not aborted: " + p.whyNot})
	}
	if p.wanted != pod {
		var err error
		if pod, err = record.Status(ctx, r.client, pod, p.wanted); err != nil {
			return r.afterFailedWrite(ctx, object, eventRecordRefused, err)
		}
		for _, t := range p.tallies {
			t.count()
		}
		for _, event := range p.events {
			r.send(ctx, object, event)
		}
	}
	if stopIt {
		return r.afterStop(ctx, object, p.verdict, stop.Pod(ctx, r.client, pod, p.verdict))
	}
	return wakeAt(p.wakeAt), nil
}
