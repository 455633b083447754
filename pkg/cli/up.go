package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dekube/pkg/lifecycle"
	"dekube/pkg/report"
	"dekube/pkg/run"
	"dekube/pkg/source/listed"
)

const defaultTimeout = 10 * time.Minute

func (a *App) upCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up [[NAME] CHART]",
		Short: "Convert, install or upgrade, and wait until every pod is ready",
		Long: `Convert a chart, or else the sources in dekube.yaml, then install or upgrade the project on Docker and wait
until every pod is ready. A project that came from a pipe or a cluster is started as it is.

Hooks run as Helm runs them. Pre-upgrade hooks run while the old containers serve, and the folder changes only
after they succeed. What is gone from the input is removed, and its data is kept.

It also exits with 1 if pods that it has replaced do not become ready.`,
		Example: `  # Install a chart
  kubectl dekube up ./shop --output-dir local

  # Upgrade it, after a change to the chart or with another value
  kubectl dekube up --output-dir local --set worker.enabled=false

  # Deploy each edit as it is saved
  kubectl dekube up --output-dir local --watch

  # Run a second copy, with its own data and ports
  kubectl dekube up --output-dir local --project-name review`,
		Args: chartArguments,
	}
	input, conversion := chartFlags(cmd), a.conversionFlags(cmd)
	up := &lifecycle.Up{}
	cmd.Flags().DurationVar(&up.Timeout, "timeout", defaultTimeout, "how long to wait for images, hooks and pods")
	copyFlag(cmd, &up.Options)
	watch := cmd.Flags().Bool("watch", false, "stay, and deploy each edit of the charts, values, manifests and dekube.yaml")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		from, err := input.complete(args)
		switch {
		case err != nil:
			return err
		case up.Timeout <= 0:
			return errors.New("--timeout: give a time such as 90s or 20m")
		case conversion.dryRun || conversion.Check:
			return conversion.convert(cmd, from)
		}
		up.Dir, up.IsUpgrade, from.IsUpgrade = conversion.OutputDir, from.IsUpgrade, false
		a.completeOptions(cmd, &up.Options)
		partial := false
		up.Convert = func(ctx context.Context, deployer *run.Deployer) error {
			deployer.Converted = func(summary *report.Summary) error {
				partial = slices.ContainsFunc(summary.Diagnostics, func(d report.Diagnostic) bool { return d.Code.Severity == report.Error })
				return conversion.reportBeforeStart(summary)
			}
			return conversion.deploy(ctx, cmd, from, deployer)
		}
		if *watch {
			return up.Watch(cmd.Context(), func(project *lifecycle.Project) { _, _ = fmt.Fprint(a.Stderr, project.Closing()) })
		}
		project, err := up.Run(cmd.Context())
		if errors.Is(err, context.Canceled) {
			return fmt.Errorf("interrupted: `%s` goes on from here", cmd.CommandPath())
		} else if err != nil {
			return err
		}
		if _, err := fmt.Fprint(a.Stderr, project.Closing()); err != nil || !partial {
			return err
		}
		return errPartial
	}
	return cmd
}

// deploy converts for a Deployer. It reports on a conversion that fails before the Deployer has it.
func (c *conversion) deploy(ctx context.Context, cmd *cobra.Command, from listed.Source, deployer *run.Deployer) error {
	if err := c.prepare(cmd, from); err != nil {
		return err
	}
	reported, converted := false, deployer.Converted
	deployer.Converted = func(summary *report.Summary) error {
		reported = true
		return converted(summary)
	}
	c.Deployer = deployer
	summary, err := c.Do(ctx)
	if errors.Is(err, listed.ErrNoInput) {
		for _, name := range []string{"set", "set-string", "set-file", "set-json", "set-literal", "publish", "target", "extensions-dir", "compose-file"} {
			if cmd.Flags().Changed(name) {
				return fmt.Errorf("--%s needs a conversion, but %s", name, err.Error())
			}
		}
	} else if !reported {
		err = errors.Join(err, c.report(summary))
	}
	return err
}

// reportBeforeStart leaves out what plain Compose would be told to do. It repeats no
// diagnostic of the lowest rank when no file changes.
func (c *conversion) reportBeforeStart(summary *report.Summary) error {
	if c.format != "text" {
		return c.report(summary)
	}
	diagnostics := slices.DeleteFunc(slices.Clone(summary.Diagnostics), func(d report.Diagnostic) bool {
		return d.Code.Severity == report.Note && len(summary.Files.Written) == 0
	})
	err := c.app.text().Diagnostics(c.app.Stderr, diagnostics)
	for _, note := range summary.Notes {
		if err == nil && !strings.Contains(note, "docker compose ") {
			_, err = fmt.Fprintln(c.app.Stderr, report.Printable(note))
		}
	}
	return err
}
