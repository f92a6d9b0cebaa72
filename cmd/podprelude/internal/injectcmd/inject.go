// Package injectcmd is the inject command.
package injectcmd

import "github.com/spf13/cobra"

// New gives the command.
func New() *cobra.Command {
	return &cobra.Command{Use: "inject"}
}
