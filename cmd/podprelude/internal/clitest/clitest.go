// Package clitest runs a command as main does, and compares what it prints with golden files.
package clitest

import (
	"context"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"podprelude.io/podprelude/cmd/podprelude/internal/cli"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Result is what a user sees of a command.
type Result struct {
	Stdout, Stderr string
	Code           cli.Code
}

// Run runs a command to its end.
func Run(t *testing.T, cmd *cobra.Command, stdin string, args ...string) Result {
	t.Helper()
	var stdout, stderr strings.Builder
	code := Execute(t.Context(), cmd, stdin, &stdout, &stderr, args)
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: code}
}

// Execute is what main does, with the given streams.
func Execute(ctx context.Context, cmd *cobra.Command, stdin string, stdout, stderr io.Writer, args []string) cli.Code {
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(stdout)
	cmd.SetErr(stderr)
	// With nil arguments, cobra would read the test binary's own.
	cmd.SetArgs(append([]string{}, args...))
	err := cmd.ExecuteContext(ctx)
	cli.PrintError(stderr, err)
	return cli.CodeOf(err)
}

// Refused is the result of bad usage or input.
func Refused(message string) Result {
	return Result{Stderr: "podprelude: " + message + "\n", Code: cli.BadInput}
}

// Golden compares text with testdata/NAME.golden, or rewrites that file under -update.
func Golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs; if that is right, run the test with -update (-want +got):\n%s", path, diff)
	}
}
