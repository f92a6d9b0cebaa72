// Package abortcmd is the abort command.
package abortcmd

import "github.com/spf13/cobra"

// New gives the command.
func New() *cobra.Command {
	return &cobra.Command{Use: "abort"}
}
