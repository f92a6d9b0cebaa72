package precheck

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"podprelude.io/podprelude/injector/internal/footprint"
)

// Budget is how far automatic conversions may raise a pod's effective requests and limits.
// A resource that it leaves out gets the default: requests of 100m and 128Mi, limits of 500m and 512Mi.
type Budget struct {
	Requests corev1.ResourceList `json:"requests,omitempty"`
	Limits   corev1.ResourceList `json:"limits,omitempty"`
}

var (
	cpuAndMemory  = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}
	defaultBudget = Budget{Requests: amounts("100m", "128Mi"), Limits: amounts("500m", "512Mi")}
	// smallRequests covers the idle gate and its probe.
	smallRequests = amounts("10m", "16Mi")
)

func amounts(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// addRequests gives the check each request that the whole app has, since an HPA needs one on every sidecar.
func (v *conversion) addRequests(check *corev1.Container) (added []corev1.ResourceName) {
	for _, name := range cpuAndMemory {
		if _, requested := v.ledger.Container(check, name); requested || !v.appRequests(name) {
			continue
		}
		requests := corev1.ResourceList{name: smallRequests[name]}
		maps.Copy(requests, check.Resources.Requests)
		check.Resources.Requests = requests
		added = append(added, name)
	}
	return added
}

func (v *conversion) appRequests(name corev1.ResourceName) bool {
	for i := range v.original.Containers {
		// A zero request doesn't count towards the QoS class, and ours would.
		if usage, _ := v.ledger.Container(&v.original.Containers[i], name); usage.Request == 0 {
			return false
		}
	}
	return true
}

func (v *conversion) overBudget(after *corev1.PodSpec) string {
	for _, name := range cpuAndMemory {
		was, is := v.ledger.Pod(&v.original, name), v.ledger.Pod(after, name)
		for _, kind := range [...]struct {
			what            string
			growth, allowed float64
		}{
			{"request", is.Request - was.Request, allowance(v.Budget.Requests, defaultBudget.Requests, name)},
			{"limit", is.Limit - was.Limit, allowance(v.Budget.Limits, defaultBudget.Limits, name)},
		} {
			if kind.growth > kind.allowed {
				return fmt.Sprintf("the pod's %s %s would grow by %s, and the budget is %s",
					name, kind.what, footprint.Format(name, kind.growth), footprint.Format(name, kind.allowed))
			}
		}
	}
	return ""
}

func allowance(given, fallback corev1.ResourceList, name corev1.ResourceName) float64 {
	if amount, found := given[name]; found {
		return footprint.Milli(amount)
	}
	return footprint.Milli(fallback[name])
}
