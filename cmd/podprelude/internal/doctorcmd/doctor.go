// Package doctorcmd is the doctor command.
package doctorcmd

import "github.com/spf13/cobra"

// New gives the command.
func New() *cobra.Command {
	return &cobra.Command{Use: "doctor"}
}
