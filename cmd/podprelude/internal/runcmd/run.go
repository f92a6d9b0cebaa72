// Package runcmd is the run command.
package runcmd

import "github.com/spf13/cobra"

// New gives the command.
func New() *cobra.Command {
	return &cobra.Command{Use: "run"}
}
