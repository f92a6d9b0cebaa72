package mesh

import (
	"maps"

	corev1 "k8s.io/api/core/v1"

	"podprelude.io/podprelude/injector/report"
)

// proxyStartupSeconds is how long a proxy may take to get ready, as in Istio's own startup probe.
const proxyStartupSeconds = 600

// adaptPromoted gives a promoted proxy the hooks and annotations of its mesh's native mode.
func (m *Mesh) adaptPromoted(pod *corev1.Pod, proxy *corev1.Container) {
	var hooks corev1.Lifecycle
	if proxy.Lifecycle != nil {
		hooks = *proxy.Lifecycle
	}
	if m.DropHooks {
		hooks.PostStart, hooks.PreStop = nil, nil
	}
	if len(m.PreStop) > 0 && hooks.PreStop == nil {
		hooks.PreStop = execHook(m.PreStop)
	}
	proxy.Lifecycle = &hooks
	maps.Copy(pod.Annotations, m.Annotations)
	if m.adapt != nil {
		m.adapt(pod, proxy)
	}
}

// ensureStartupProbe makes the kubelet wait for the proxy. Only the readiness probe's handler and time-out
// are copied: its success threshold can be invalid here, and its failure threshold would kill a slow proxy.
func ensureStartupProbe(proxy *corev1.Container, changes *changeLog, r *report.Report) {
	switch {
	case proxy.StartupProbe != nil:
	case proxy.ReadinessProbe == nil:
		r.Skip(report.Mesh, proxy.Name, "order isn't guaranteed: with no startup or readiness probe, the next container starts before it is ready")
	default:
		proxy.StartupProbe = &corev1.Probe{
			ProbeHandler:     *proxy.ReadinessProbe.ProbeHandler.DeepCopy(),
			TimeoutSeconds:   proxy.ReadinessProbe.TimeoutSeconds,
			PeriodSeconds:    1,
			SuccessThreshold: 1,
			FailureThreshold: proxyStartupSeconds,
		}
		changes.add(proxy.Name, "given a startup probe, so the next container waits until it is ready")
	}
}

func execHook(command []string) *corev1.LifecycleHandler {
	return &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: command}}
}
