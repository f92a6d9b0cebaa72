// Package servecmd is the serve command.
package servecmd

import "github.com/spf13/cobra"

// New gives the command.
func New() *cobra.Command {
	return &cobra.Command{Use: "serve"}
}
