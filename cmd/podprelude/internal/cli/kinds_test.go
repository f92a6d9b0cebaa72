package cli

import (
	"testing"

	"podprelude.io/podprelude/fleet"
)

func TestKindNamed(t *testing.T) {
	for text, want := range map[string]fleet.Kind{
		"po": fleet.Pod, "Pods": fleet.Pod, "job.batch": fleet.Job, "deploy": fleet.Deployment, "deployments.v1.apps": fleet.Deployment,
		"sts": fleet.StatefulSet, "daemonsets": fleet.DaemonSet, "ds": fleet.DaemonSet, "job.batch.volcano.test": "", "svc": "",
	} {
		if got, _ := KindNamed(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}
