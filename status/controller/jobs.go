package controller

import (
	"context"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"podprelude.io/podprelude/injector/settings"
	"podprelude.io/podprelude/internal/record"
	"podprelude.io/podprelude/internal/stop"
	"podprelude.io/podprelude/status"
)

// jobReconciler aborts Jobs. The webhook never sees a Job and an annotation can't be selected on,
// so it follows the metadata of them all.
type jobReconciler struct {
	cluster
	metadata metadata.Interface
	agenda   *agenda
}

func (r *jobReconciler) follow(ctx context.Context) {
	jobs := &feed[*metav1.PartialObjectMetadata, *metav1.PartialObjectMetadataList]{name: "jobs",
		from: r.metadata.Resource(batchv1.SchemeGroupVersion.WithResource("jobs")), seen: r.see, agenda: r.agenda}
	jobs.run(ctx)
}

func (r *jobReconciler) see(job *metav1.PartialObjectMetadata) {
	var n note
	if metav1.HasAnnotation(job.ObjectMeta, settings.AbortKey) {
		n.lookAt = time.Now()
	}
	r.agenda.put(job, n)
}

func (r *jobReconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	if !r.agenda.get(request).due() {
		return reconcile.Result{}, nil
	}
	if _, optedIn, err := r.optedIn(ctx, request.Namespace); !optedIn {
		return reconcile.Result{}, err
	}
	job, err := r.client.BatchV1().Jobs(request.Namespace).Get(ctx, request.Name, metav1.GetOptions{})
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	v := status.InterpretJob(job, nil, nil, time.Now())
	if v.Reason != status.ReasonAborted || job.DeletionTimestamp != nil || stop.JobStopped(job) {
		return reconcile.Result{}, nil
	}
	return r.afterStop(ctx, record.JobReference(job), v, stop.Job(ctx, r.client, job))
}
