// Package statuscmd is the status command.
package statuscmd

import "github.com/spf13/cobra"

// New gives the command.
func New() *cobra.Command {
	return &cobra.Command{Use: "status"}
}
