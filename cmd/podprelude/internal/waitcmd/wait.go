// Package waitcmd is the wait command.
package waitcmd

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"podprelude.io/podprelude/cmd/podprelude/internal/cli"
	"podprelude.io/podprelude/cmd/podprelude/internal/progress"
	"podprelude.io/podprelude/fleet"
)

type options struct {
	connection    *cli.Connection
	selector      string
	allNamespaces bool
	until         string
	output        string
	limits        limits
}

// limits bound the waiting. One that is 0 doesn't apply.
type limits struct {
	total, missing, outage time.Duration
}

// New gives the command.
func New() *cobra.Command {
	o := &options{}
	cmd := &cobra.Command{
		Use:   "wait (POD | KIND/NAME)... | -l SELECTOR",
		Short: "Wait for pods or workloads, and stop at once if they are hopeless",
		Long: `Wait until pods are ready, a Job has succeeded, or a Deployment, StatefulSet or
DaemonSet has rolled out. An error within its grace is ridden out. A hopeless
one ends the wait at once, with the reason.`,
		Example: `  podprelude wait deploy/web job/migrate --timeout 10m
  podprelude wait -l app=web --context eu --context us
  podprelude wait pod/report --for succeeded -o json`,
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.selector, "selector", "l", "", "Wait for the pods with these labels; each cluster must have at least one")
	flags.BoolVarP(&o.allNamespaces, "all-namespaces", "A", false, "Apply the selector to every namespace")
	flags.StringVar(&o.until, "for", "", "ready or succeeded (default: succeeded for a Job, ready for the rest)")
	flags.StringVarP(&o.output, "output", "o", "text", "text, or json for one line with each last verdict, and progress on stderr")
	flags.DurationVar(&o.limits.total, "timeout", 0, "Give up after this long; 0 is no limit")
	flags.DurationVar(&o.limits.missing, "missing-timeout", 30*time.Second, "Give up on a name that doesn't exist for this long; 0 is no limit")
	flags.DurationVar(&o.limits.outage, "outage-timeout", 30*time.Minute, "Give up on a cluster that is out of reach for this long; 0 is no limit")
	o.connection = cli.AddConnection(flags)
	return cmd
}

func (o *options) run(cmd *cobra.Command, args []string) error {
	asJSON, err := progress.WantsJSON(o.output)
	if err != nil {
		return err
	}
	if min(o.limits.total, o.limits.missing, o.limits.outage) < 0 {
		return errors.New("a time-out can't be negative; use 0 for no limit")
	}
	goals, err := o.goals(args)
	if err != nil {
		return err
	}
	targets, err := o.connection.Targets()
	if err != nil {
		return err
	}
	var clusters []fleet.Cluster
	for _, target := range targets {
		clusters = append(clusters, target.Cluster())
	}
	out := cmd.OutOrStdout()
	if asJSON {
		out = cmd.ErrOrStderr()
	}
	w := newWaiter(clusters, goals, o.limits, progress.New(out, clusters))
	outcome := w.wait(progress.Quiet(cmd.Context()))
	if asJSON {
		if err := progress.WriteJSON(cmd.OutOrStdout(), w.records()...); err != nil {
			return fmt.Errorf("writing the verdicts: %w", err)
		}
	}
	return outcome
}
