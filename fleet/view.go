package fleet

import (
	"cmp"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"podprelude.io/podprelude/status"
)

// objects are keyed by UID, so that one which is replaced under the same name is seen to go.
type objects map[types.UID]object

func byUID(list []object) objects {
	set := make(objects, len(list))
	for _, obj := range list {
		set[obj.GetUID()] = obj
	}
	return set
}

// view is what is known of one cluster.
type view struct {
	objects map[Kind]objects
	// events are keyed by the object that they are about.
	events map[types.UID]objects
}

func newView() *view {
	return &view{objects: map[Kind]objects{}, events: map[types.UID]objects{}}
}

func about(obj object) types.UID {
	if e, ok := obj.(*corev1.Event); ok {
		return e.InvolvedObject.UID
	}
	return obj.GetUID()
}

func (v *view) put(kind Kind, obj object) {
	if kind == event {
		insert(v.events, about(obj), obj)
	} else {
		insert(v.objects, kind, obj)
	}
}

func insert[K comparable](sets map[K]objects, key K, obj object) {
	if sets[key] == nil {
		sets[key] = objects{}
	}
	sets[key][obj.GetUID()] = obj
}

func (v *view) remove(kind Kind, obj object) {
	if kind != event {
		delete(v.objects[kind], obj.GetUID())
		return
	}
	if delete(v.events[about(obj)], obj.GetUID()); len(v.events[about(obj)]) == 0 {
		delete(v.events, about(obj))
	}
}

func (v *view) has(uid types.UID) bool {
	for _, set := range v.objects {
		if set[uid] != nil {
			return true
		}
	}
	return false
}

// missingFrom gives the objects of a kind that a fresh list no longer has.
func (v *view) missingFrom(kind Kind, list []object) []object {
	sets := []objects{v.objects[kind]}
	if kind == event {
		sets = slices.Collect(maps.Values(v.events))
	}
	present := byUID(list)
	var missing []object
	for _, set := range sets {
		for uid, obj := range set {
			if present[uid] == nil {
				missing = append(missing, obj)
			}
		}
	}
	slices.SortFunc(missing, byName)
	return missing
}

func byName(a, b object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// judge gives a pod's or workload's verdict.
func (v *view) judge(subject object, now time.Time) Item {
	if pod, ok := subject.(*corev1.Pod); ok {
		events := v.eventsAbout(map[types.UID]bool{pod.UID: true})
		return Item{Verdict: status.Interpret(pod, events, now), Pod: pod, Events: events}
	}
	family := map[types.UID]bool{subject.GetUID(): true}
	replicaSets := adopt[*appsv1.ReplicaSet](v.objects[replicaSet], family)
	item := Item{Pods: adopt[*corev1.Pod](v.objects[Pod], family)}
	item.Events = v.eventsAbout(family)
	switch workload := subject.(type) {
	case *batchv1.Job:
		item.Verdict = status.InterpretJob(workload, item.Pods, item.Events, now)
	case *appsv1.Deployment:
		item.Verdict = status.InterpretDeployment(workload, replicaSets, item.Pods, item.Events, now)
	case *appsv1.StatefulSet:
		item.Verdict = status.InterpretStatefulSet(workload, item.Pods, item.Events, now)
	case *appsv1.DaemonSet:
		item.Verdict = status.InterpretDaemonSet(workload, item.Pods, item.Events, now)
	}
	return item
}

// judgeDeleted gives the last verdict of a subject that is gone.
func (v *view) judgeDeleted(subject object, now time.Time) Item {
	// A workload that goes at once never had a deletion timestamp, which is what its interpreter reads.
	if _, isPod := subject.(*corev1.Pod); !isPod && subject.GetDeletionTimestamp() == nil {
		subject = subject.DeepCopyObject().(object)
		subject.SetDeletionTimestamp(&metav1.Time{Time: now})
	}
	item := v.judge(subject, now)
	if item.Pod != nil {
		item.Verdict = status.Deleted(item.Pod, now)
	}
	return item
}

func ended(state status.State) bool {
	return state == status.Succeeded || state == status.Failed || state == status.Aborted
}

// needsEvents is false for a verdict that no event could change.
func needsEvents(item Item) bool {
	if item.Pod != nil && (item.Pod.Status.Phase == corev1.PodSucceeded || item.Pod.Status.Phase == corev1.PodFailed) {
		return false
	}
	return item.Verdict.State != status.Ready && item.Verdict.State != status.Succeeded
}

// adopt gives the candidates that a member of the family controls, oldest first, and adds them to it.
func adopt[T object](candidates objects, family map[types.UID]bool) []T {
	var owned []T
	for _, candidate := range candidates {
		owner := metav1.GetControllerOfNoCopy(candidate)
		if typed, ok := candidate.(T); ok && owner != nil && family[owner.UID] {
			owned = append(owned, typed)
		}
	}
	for _, obj := range owned {
		family[obj.GetUID()] = true
	}
	slices.SortFunc(owned, func(a, b T) int { return byAge(a, b) })
	return owned
}

func byAge(a, b object) int {
	return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), byName(a, b))
}

func (v *view) eventsAbout(uids map[types.UID]bool) []corev1.Event {
	var found []object
	for uid := range uids {
		found = slices.AppendSeq(found, maps.Values(v.events[uid]))
	}
	slices.SortFunc(found, byAge)
	var events []corev1.Event
	for _, obj := range found {
		if e, ok := obj.(*corev1.Event); ok {
			events = append(events, *e)
		}
	}
	return events
}
