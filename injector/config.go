package injector

import (
	corev1 "k8s.io/api/core/v1"

	"podprelude.io/podprelude/injector/mesh"
)

// Config is the chart's level of settings. The chart writes it as YAML, and --config reads it.
type Config struct {
	// Defaults holds settings by NAME, without the annotation's prefix.
	Defaults map[string]string `json:"defaults,omitempty"`
	// Meshes are the user's own, tried before the built-in ones.
	Meshes []mesh.Mesh `json:"meshes,omitempty"`
	Gate   Gate        `json:"gate,omitzero"`
	// Budget is how far automatic conversions may raise a pod's effective requests and limits.
	// A resource that it leaves out gets the default: requests of 100m and 128Mi, limits of 500m and 512Mi.
	Budget Budget `json:"budget,omitzero"`
}

// Gate says where pods get the supervisor of their prechecks.
type Gate struct {
	Image      string            `json:"image,omitempty"`
	PullPolicy corev1.PullPolicy `json:"pullPolicy,omitempty"`
	// PullSecrets names Secrets in the pod's own namespace.
	PullSecrets []string `json:"pullSecrets,omitempty"`
}

// Budget is an allowance of CPU and memory.
type Budget struct {
	Requests corev1.ResourceList `json:"requests,omitempty"`
	Limits   corev1.ResourceList `json:"limits,omitempty"`
}
