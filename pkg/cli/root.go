// Package cli holds the commands and their flags.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"dekube/pkg/builtin"
	"dekube/pkg/convert"
	"dekube/pkg/plugin"
)

// The exit codes.
const (
	ExitDone         = 0
	ExitFailed       = 1
	ExitNothingToRun = 2
	ExitPartial      = 3
)

// errPartial ends a command that has already told the user what it left out.
var errPartial = errors.New("done in part")

// App is the program. A custom binary can add extensions before it calls Run.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Program is the name that the process was started under: os.Args[0].
	Program string
	// Targets gives the pipeline for each value of --target.
	Targets map[string]*convert.Pipeline
	// Extensions are added to every target.
	Extensions plugin.Extensions
}

// New returns the program with its built-in targets.
func New(stdin io.Reader, stdout, stderr io.Writer) *App {
	return &App{Stdin: stdin, Stdout: stdout, Stderr: stderr, Targets: builtin.Targets()}
}

// Run runs a command line, given without the program's name, and returns the exit code.
func (a *App) Run(ctx context.Context, args []string) int {
	err := a.invoked(args).ExecuteContext(ctx)
	switch {
	case err == nil:
		return ExitDone
	case errors.Is(err, errPartial):
		return ExitPartial
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	}
	_, _ = fmt.Fprintf(a.Stderr, "Error: %v\n", err)
	if errors.Is(err, convert.ErrNothingToRun) {
		return ExitNothingToRun
	}
	return ExitFailed
}

// Command returns the tree of commands. Their help is written for `kubectl dekube`, and adapts to
// what the user typed.
func (a *App) Command() *cobra.Command {
	root := &cobra.Command{
		Use:   programName,
		Short: "Run Kubernetes applications with Docker Compose, and mirror objects across namespaces",
		Long: `Turn a chart, manifests or a live namespace into a Docker Compose project that runs unedited, and
mirror objects across namespaces.

Exit codes: 0 done; 1 failed, and nothing was changed; 2 nothing to run; 3 done in part.`,
		Example: `  # Run a chart without a cluster
  kubectl dekube up ./shop --output-dir shop

  # Convert a folder of manifests
  kubectl dekube convert -f k8s/

  # Take a copy of what runs in a namespace
  kubectl dekube export -n shop`,
		Version: Version,
	}
	root.Flags().Bool("version", false, "print the version") // Cobra's own would take -v, which kubectl users know as verbosity.
	root.SetVersionTemplate(versionLine())
	root.AddCommand(a.versionCommand(), a.schemaCommand())
	root.AddCommand(a.projectCommands()...)
	root.AddCommand(
		a.chartCommand(),
		a.convertCommand(),
		a.exportCommand(),
		a.extensionsCommand(),
		a.mirrorCommand(),
	)
	return root
}
