// Package waitcmd is the wait command.
package waitcmd

import "github.com/spf13/cobra"

// New gives the command.
func New() *cobra.Command {
	return &cobra.Command{Use: "wait"}
}
