package fleet

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
)

// source is a set of objects of one kind that can be listed and watched.
type source struct {
	client         *client
	kind           Kind
	namespace      string
	labels, fields string
}

// subjects are the objects that a query gives verdicts for.
func (c *client) subjects(q Query) source {
	s := source{client: c, kind: q.Kind, namespace: c.namespace, labels: q.Selector}
	if q.AllNamespaces {
		s.namespace = metav1.NamespaceAll
	}
	if q.Name != "" {
		s.fields = fields.OneTermEqualSelector("metadata.name", q.Name).String()
	}
	return s
}

// events are narrowed as far as a field selector can. A workload's come from several kinds and names.
func (c *client) events(q Query) source {
	s := source{client: c, kind: event, namespace: c.subjects(q).namespace}
	if q.Kind == Pod {
		about := fields.Set{"involvedObject.kind": string(Pod)}
		if q.Name != "" {
			about["involvedObject.name"] = q.Name
		}
		s.fields = about.String()
	}
	return s
}

// dependents are what a workload creates. A pod has none.
func (c *client) dependents(workload object) []source {
	var selector *metav1.LabelSelector
	kinds := []Kind{Pod}
	switch w := workload.(type) {
	case *batchv1.Job:
		selector = w.Spec.Selector
	case *appsv1.Deployment:
		selector, kinds = w.Spec.Selector, []Kind{replicaSet, Pod}
	case *appsv1.StatefulSet:
		selector = w.Spec.Selector
	case *appsv1.DaemonSet:
		selector = w.Spec.Selector
	default:
		return nil
	}
	// Owner references decide in the end, so a selector that we can't read only means a longer list.
	var labels string
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err == nil {
		labels = parsed.String()
	}
	var sources []source
	for _, kind := range kinds {
		sources = append(sources, source{client: c, kind: kind, namespace: workload.GetNamespace(), labels: labels})
	}
	return sources
}

func (s source) String() string { return strings.ToLower(string(s.kind)) + "s" }

func (s source) request(options metav1.ListOptions) *rest.Request {
	options.LabelSelector, options.FieldSelector = s.labels, s.fields
	return s.client.request(http.MethodGet, s.kind, s.namespace).UseProtobufAsDefault().VersionedParams(&options, scheme.ParameterCodec)
}

// page reads one page of a list.
func (s source) page(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	result := s.request(options).Do(ctx)
	if err := errorOf(result); err != nil {
		return nil, err
	}
	page, err := result.Get()
	if err == nil && !meta.IsListType(page) {
		return nil, fmt.Errorf("the server answered with a %T", page)
	}
	return page, err
}

// list gives the objects as they are now, and the resource version to watch from.
func (s source) list(ctx context.Context, pageSize int64, page pager.ListPageFunc) (objects []object, version string, err error) {
	pages := pager.New(page)
	pages.PageSize = pageSize
	list, _, err := pages.ListWithAlloc(ctx, metav1.ListOptions{})
	if err == nil {
		version, err = meta.NewAccessor().ResourceVersion(list)
	}
	if err == nil {
		err = meta.EachListItemWithAlloc(list, func(item runtime.Object) error {
			obj, err := trimmed(item)
			objects = append(objects, obj)
			return err
		})
	}
	if err != nil {
		return nil, "", fmt.Errorf("listing %s: %w", s, err)
	}
	return objects, version, nil
}

func (s source) watch(ctx context.Context, version string, life time.Duration) (watch.Interface, error) {
	seconds := int64(math.Ceil(life.Seconds()))
	return s.request(metav1.ListOptions{Watch: true, ResourceVersion: version, AllowWatchBookmarks: true, TimeoutSeconds: &seconds}).Watch(ctx)
}

func asObject(item runtime.Object) (object, error) {
	obj, ok := item.(object)
	if !ok {
		return nil, fmt.Errorf("the server answered with a %T", item)
	}
	return obj, nil
}

// trimmed drops the managed fields, which are a large part of a pod and tell no verdict anything.
func trimmed(item runtime.Object) (object, error) {
	obj, err := asObject(item)
	if err == nil {
		obj.SetManagedFields(nil)
	}
	return obj, err
}
