package cli

import (
	"slices"
	"strings"

	"podprelude.io/podprelude/fleet"
)

var kinds = []struct {
	kind         fleet.Kind
	short, group string
}{
	{fleet.Pod, "po", ""},
	{fleet.Job, "job", "batch"},
	{fleet.Deployment, "deploy", "apps"},
	{fleet.StatefulSet, "sts", "apps"},
	{fleet.DaemonSet, "ds", "apps"},
}

// KindNamed takes kubectl's forms, such as deploy, deployments and deployment.v1.apps.
func KindNamed(text string) (kind fleet.Kind, found bool) {
	name, group, _ := strings.Cut(strings.ToLower(text), ".")
	for _, k := range kinds {
		singular := strings.ToLower(string(k.kind))
		if slices.Contains([]string{singular, singular + "s", k.short}, name) && slices.Contains([]string{"", k.group, "v1." + k.group}, group) {
			return k.kind, true
		}
	}
	return "", false
}
