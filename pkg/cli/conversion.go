package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dekube/pkg/report"
	"dekube/pkg/run"
	"dekube/pkg/source"
)

// conversion holds the flags that the converting commands share.
type conversion struct {
	app *App
	run.Conversion
	format string
	dryRun bool
}

var reportFormats = []string{"text", "json", "mermaid"}

// conversionFlags adds the shared flags to a converting command.
func (a *App) conversionFlags(cmd *cobra.Command) *conversion {
	c := &conversion{app: a}
	flags := cmd.Flags()
	flags.StringVar(&c.OutputDir, "output-dir", ".", "folder to write the project to")
	flags.StringVar(&c.ComposeFile, "compose-file", "", "name of the Compose file (default: compose_file in dekube.yaml, or compose.yml)")
	flags.StringVar(&c.ExtensionsDir, "extensions-dir", "", "folder of Starlark extensions (*.star)")
	flags.StringVar(&c.Target, "target", "", "what runs the project: "+strings.Join(a.targetNames(), " or ")+" (default compose)")
	flags.StringSliceVar(&c.Publish, "publish", nil, "publish a Service's ports on this machine, as SERVICE[:PORT] (repeatable)")
	flags.BoolVar(&c.dryRun, "dry-run", false, "show the changes as a diff, with Secret values masked, and write nothing")
	flags.BoolVar(&c.Check, "check", false, "write nothing, and fail if a file for git would change")
	flags.BoolVar(&c.Strict, "strict", false, "fail, and write nothing, if any behaviour would be lost")
	flags.BoolVar(&c.Force, "force", false, "overwrite files that dekube did not write, or that were edited")
	flags.Var(&c.SecretsChange, "secrets-change", "for a Secret that would change over existing data: keep the old value, or replace it")
	_ = cmd.RegisterFlagCompletionFunc("secrets-change", cobra.FixedCompletions([]string{"keep", "replace"}, cobra.ShellCompDirectiveNoFileComp))
	flags.StringVar(&c.format, "report", "text", "format of the report: "+strings.Join(reportFormats, ", "))
	return c
}

func (a *App) targetNames() []string { return slices.Sorted(maps.Keys(a.Targets)) }

// prepare checks the flags, and completes the conversion of a source.
func (c *conversion) prepare(cmd *cobra.Command, from source.Source) error {
	if !slices.Contains(reportFormats, c.format) {
		return fmt.Errorf("--report %q: use one of %s", c.format, strings.Join(reportFormats, ", "))
	}
	c.Pipelines, c.Program = c.app.pipeline, cmd.Root().DisplayName()
	c.Source, c.Stdin, c.Stderr = from, c.app.Stdin, c.app.Stderr
	if c.dryRun {
		if c.Diff = c.app.Stdout; c.format != "text" {
			c.Diff = c.app.Stderr
		}
	}
	return nil
}

// convert runs the conversion of a source, and reports on it.
func (c *conversion) convert(cmd *cobra.Command, from source.Source) error {
	if err := c.prepare(cmd, from); err != nil {
		return err
	}
	delayCollection()
	summary, err := c.Do(cmd.Context())
	if err = errors.Join(err, c.report(summary)); err != nil {
		return err
	}
	if slices.ContainsFunc(summary.Diagnostics, func(d report.Diagnostic) bool { return d.Code.Severity == report.Error }) {
		return errPartial
	}
	return nil
}

func (c *conversion) report(summary *report.Summary) error {
	if c.format == "json" {
		return report.JSON(c.app.Stdout, summary)
	}
	if c.format == "mermaid" && summary.Outcome != report.Failed {
		if err := report.Mermaid(c.app.Stdout, summary); err != nil {
			return err
		}
	}
	return c.app.text().Summary(c.app.Stderr, summary)
}

// text is the format for messages on standard error.
func (a *App) text() report.Text {
	return report.Text{Colour: isTerminal(a.Stderr) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
