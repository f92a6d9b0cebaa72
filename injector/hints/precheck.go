package hints

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// GatePath is where a converted precheck finds its supervisor.
const GatePath = "/podprelude/gate"

// IsPrecheck reports whether an init container is a converted check, whose wait is in the class Precheck.
// It goes by the probe, because other injectors may wrap the command.
func IsPrecheck(c *corev1.Container) bool {
	probe := c.ReadinessProbe
	return probe != nil && probe.Exec != nil && slices.Index(probe.Exec.Command, GatePath) == 0
}
