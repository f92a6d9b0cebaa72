package fleet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// replayTime is the shortest watch that the API server offers.
const replayTime = time.Second

// delivery is one call of Submit.
type delivery struct {
	*Submitter
	*Submission
	namespace string
	// limit is the time for the next request.
	limit    doubling
	attached bool
	warnings []string
}

func (d *delivery) deliver(ctx context.Context) (object, error) {
	return d.retry(ctx, func() (object, error) {
		// Looking first matters: admission comes before the check for a name, so a full quota
		// would refuse a second create instead of saying that the first took effect.
		existing, err := d.look(ctx)
		if err != nil {
			return nil, err
		}
		if existing == nil {
			created, err := d.create(ctx)
			if !apierrors.IsAlreadyExists(err) {
				return created, err
			}
			existing, err = d.retry(ctx, func() (object, error) { return d.get(ctx) })
			if apierrors.IsNotFound(err) {
				return nil, errors.New("the object that had the name has just been deleted")
			}
			if err != nil {
				return nil, err
			}
		}
		return existing, d.claim(ctx, existing)
	})
}

// look gives the object that has the name, or ours if it came and went. It gives nil if there is none,
// or if we aren't allowed to see.
func (d *delivery) look(ctx context.Context) (object, error) {
	steps := []func(context.Context) (object, error){d.list}
	if d.sent {
		steps = []func(context.Context) (object, error){d.get, d.replay}
	}
	for _, step := range steps {
		obj, err := d.retry(ctx, func() (object, error) {
			obj, err := step(ctx)
			if historyLost(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
				return nil, nil
			}
			return obj, err
		})
		if obj != nil || err != nil {
			return obj, err
		}
	}
	return nil, nil
}

func (d *delivery) source() source {
	s := d.client.subjects(Query{Kind: d.kind, Name: d.Name()})
	s.namespace = d.namespace
	return s
}

// list is a get that also tells where the cluster's history stands.
func (d *delivery) list(ctx context.Context) (object, error) {
	s := d.source()
	page, err := within(ctx, d.limit.current, func(ctx context.Context) (runtime.Object, error) {
		return s.page(ctx, metav1.ListOptions{})
	})
	if err != nil {
		return nil, err
	}
	if d.before, err = meta.NewAccessor().ResourceVersion(page); err != nil {
		return nil, err
	}
	items, err := meta.ExtractList(page)
	if len(items) == 0 {
		return nil, err
	}
	return asObject(items[0])
}

func (d *delivery) get(ctx context.Context) (object, error) {
	obj, _, err := d.do(ctx, d.client.request(http.MethodGet, d.kind, d.namespace).Name(d.Name()))
	return obj, err
}

// replay finds our object if it was created and deleted since the first request, as a quick Job with
// ttlSecondsAfterFinished can be. Creating it again would run it twice.
func (d *delivery) replay(ctx context.Context) (object, error) {
	if d.before == "" {
		return nil, nil
	}
	s, before, ours := d.source(), d.before, d.mark
	return within(ctx, d.limit.current+replayTime, func(ctx context.Context) (object, error) {
		w, err := s.watch(ctx, before, replayTime)
		if err != nil {
			return nil, err
		}
		defer w.Stop()
		opened := time.Now()
		for e := range w.ResultChan() {
			if e.Type == watch.Error {
				return nil, apierrors.FromObject(e.Object)
			}
			if obj, ok := e.Object.(object); ok {
				if m, _ := markOf(obj); m == ours {
					return obj, nil
				}
			}
		}
		if time.Since(opened) < replayTime/2 {
			return nil, errClosedEarly
		}
		return nil, ctx.Err()
	})
}

func (d *delivery) create(ctx context.Context) (object, error) {
	request, err := d.post(d.manifest)
	if err != nil {
		return nil, err
	}
	obj, warnings, err := d.do(ctx, request.Param("fieldManager", managerPrefix+d.mark.String()))
	d.warnings = warnings
	switch {
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		// Any earlier request had the same body.
		d.sent = false
	case !hadNoEffect(err):
		d.sent = true
	}
	return obj, err
}

// hadNoEffect is true of a request that the server refused, or never got.
func hadNoEffect(err error) bool {
	if op, found := errors.AsType[*net.OpError](err); found && op.Op == "dial" {
		return true
	}
	code := statusCode(err)
	return code/100 == 4 && code != http.StatusRequestTimeout || badCertificate(err)
}

func (d *delivery) post(manifest *unstructured.Unstructured) (*rest.Request, error) {
	body, err := manifest.MarshalJSON()
	return d.client.request(http.MethodPost, d.kind, d.namespace).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body), err
}

func (d *delivery) do(ctx context.Context, request *rest.Request) (_ object, warnings []string, _ error) {
	// The server gets the limit too, so that it doesn't carry out a request long after we have given up on it.
	request.Param("timeout", d.limit.current.String())
	result, err := within(ctx, d.limit.current, func(ctx context.Context) (rest.Result, error) { return request.Do(ctx), nil })
	if err == nil {
		err = errorOf(result)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, warning := range result.Warnings() {
		warnings = append(warnings, warning.Text)
	}
	decoded, err := result.Get()
	if err != nil {
		return nil, nil, err
	}
	obj, err := asObject(decoded)
	return obj, warnings, err
}

// claim gives nil if an object of our name is the work that was asked for.
func (d *delivery) claim(ctx context.Context, existing object) error {
	theirs, marked := markOf(existing)
	switch {
	case theirs == d.mark:
		return nil
	case d.generated:
		taken := d.Name()
		d.manifest.SetName(randomName(d.manifest.GetGenerateName()))
		d.sent = false
		return fmt.Errorf("other work has the name %s, so the name is now %s", taken, d.Name())
	case existing.GetDeletionTimestamp() != nil:
		return errors.New("an earlier object of that name is still being deleted")
	case marked && theirs.digest != d.mark.digest:
		return fmt.Errorf("%w by work that was submitted from a different manifest", ErrNameTaken)
	case !marked:
		if err := d.compare(ctx, existing); err != nil {
			return err
		}
	}
	d.attached = true
	return nil
}
