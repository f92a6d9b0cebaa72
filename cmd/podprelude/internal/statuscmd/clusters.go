package statuscmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"podprelude.io/podprelude/fleet"
	"podprelude.io/podprelude/status"
)

func (o *options) fromClusters(cmd *cobra.Command) error {
	targets, err := o.connection.Targets()
	if err != nil {
		return err
	}
	var clusters []fleet.Cluster
	// --request-timeout is the time that a cluster gets to answer. Zero leaves fleet's defaults.
	var limits fleet.Options
	for _, target := range targets {
		clusters = append(clusters, target.Cluster())
		limits.SnapshotLimit, limits.Patience = target.Config.Timeout, target.Config.Timeout
	}
	p := o.printer(cmd)
	p.table.Clusters = len(clusters) > 1
	p.table.Namespaces = o.query.AllNamespaces || len(namespacesOf(clusters)) > 1
	if o.watch {
		return o.follow(cmd.Context(), p, clusters, limits)
	}
	results, err := fleet.Snapshot(cmd.Context(), clusters, o.query, limits)
	if err != nil {
		return err
	}
	var entries []entry
	now := o.currentTime()
	for _, result := range results {
		if result.Err != nil {
			entries = append(entries, unreachable(result.Cluster, result.Err, now))
		}
		p.warnOfEvents(result.Cluster, result.EventsErr)
		for _, item := range result.Items {
			verdict := status.Interpret(item.Pod, item.Events, now)
			entries = append(entries, o.entry(result.Cluster, verdict, item.Pod, item.Events, now))
		}
		if result.Err == nil && len(result.Items) == 0 && len(results) > 1 {
			p.note("No pods found in cluster " + result.Cluster + ".")
		}
	}
	if len(entries) == 0 && o.query.Name != "" {
		return fmt.Errorf("there is no pod named %q%s", o.query.Name, o.scope(clusters))
	}
	if len(entries) == 0 && len(results) == 1 {
		p.note("No pods found" + o.scope(clusters) + ".")
	}
	return cmp.Or(p.report(entries), exitFor(entries))
}

func (o *options) scope(clusters []fleet.Cluster) string {
	if o.query.AllNamespaces {
		return ""
	}
	return " in namespace " + strings.Join(namespacesOf(clusters), " or ")
}

func namespacesOf(clusters []fleet.Cluster) []string {
	var namespaces []string
	for _, cluster := range clusters {
		if !slices.Contains(namespaces, cluster.Namespace) {
			namespaces = append(namespaces, cluster.Namespace)
		}
	}
	return namespaces
}
