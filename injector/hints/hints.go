// Package hints says how long each class of start-up error may last before a pod counts as failed.
//
// The webhook resolves the limits once and stamps them on the pod, so a reader needs only the pod.
package hints

import (
	"math"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	// Annotation holds the limits that the webhook resolved, as "class=duration,...".
	Annotation = "podprelude.io/grace-hints"
	// OverrideAnnotation holds a user's limits in the same format. It beats Annotation.
	OverrideAnnotation = "podprelude.io/grace"
)

// Never is the grace of an error that may last for ever. Test for it before adding it to a time.
const Never = time.Duration(math.MaxInt64)

// Class is a family of errors that share a grace period.
type Class string

// The classes of error.
const (
	Config   Class = "config"
	Create   Class = "create"
	Image    Class = "image"
	Mount    Class = "mount"
	Sandbox  Class = "sandbox"
	Schedule Class = "schedule"
	Crash    Class = "crash"
	Precheck Class = "precheck"
	Other    Class = "other"
)

var defaults = []struct {
	class Class
	grace time.Duration
}{
	{Config, 5 * time.Minute},
	{Create, 5 * time.Minute},
	{Image, 10 * time.Minute},
	{Mount, 10 * time.Minute},
	{Sandbox, 5 * time.Minute},
	{Schedule, 15 * time.Minute},
	{Crash, 10 * time.Minute},
	{Precheck, 15 * time.Minute},
	{Other, 5 * time.Minute},
}

const (
	// A claim may have to be provisioned, or detached from a dead node.
	claimMountGrace = 15 * time.Minute
	// Nodes with devices are scarce, and slow for an autoscaler to add.
	deviceScheduleGrace = 30 * time.Minute
)

// Classes lists every class, in the order that the annotation uses.
func Classes() []Class {
	classes := make([]Class, len(defaults))
	for i, d := range defaults {
		classes[i] = d.class
	}
	return classes
}

// Default is the grace of a class on a pod without hints. It is false for an unknown class.
func Default(class Class) (time.Duration, bool) {
	for _, d := range defaults {
		if d.class == class {
			return d.grace, true
		}
	}
	return 0, false
}

// For reads a class's grace from a pod: its override, else its hint, else the default.
// Entries that don't parse are passed over, and an unknown class gets the grace of Other.
func For(pod *corev1.Pod, class Class) time.Duration {
	fallback, known := Default(class)
	if !known {
		return For(pod, Other)
	}
	for _, key := range [...]string{OverrideAnnotation, Annotation} {
		stored, _ := Parse(pod.Annotations[key])
		if grace, found := stored[class]; found {
			return grace
		}
	}
	return fallback
}

// Resolve gives the hints for a pod: every class, suited to the spec, with the overrides on top.
func Resolve(spec *corev1.PodSpec, overrides Grace) Grace {
	resolved := make(Grace, len(defaults))
	for _, d := range defaults {
		resolved[d.class] = d.grace
	}
	if usesClaim(spec) {
		resolved[Mount] = claimMountGrace
	}
	if usesDevice(spec) {
		resolved[Schedule] = deviceScheduleGrace
	}
	for class, grace := range overrides {
		resolved[class] = grace
	}
	return resolved
}

func usesClaim(spec *corev1.PodSpec) bool {
	for i := range spec.Volumes {
		if v := &spec.Volumes[i]; v.PersistentVolumeClaim != nil || v.Ephemeral != nil {
			return true
		}
	}
	return false
}

func usesDevice(spec *corev1.PodSpec) bool {
	for _, containers := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			if HoldsDevice(&containers[i]) {
				return true
			}
		}
	}
	return len(spec.ResourceClaims) > 0
}

// HoldsDevice reports whether a container asks for a GPU or another extended resource.
func HoldsDevice(c *corev1.Container) bool {
	for _, list := range [...]corev1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
		for name, amount := range list {
			extended := strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
			if extended && !amount.IsZero() {
				return true
			}
		}
	}
	return false
}
