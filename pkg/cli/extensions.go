package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/extension"
	"dekube/pkg/output"
	"dekube/pkg/plugin"
	"dekube/pkg/report"
)

// pipeline gives a target's steps, with the extensions in a folder if one is named.
func (a *App) pipeline(target, extensionsDir string) (*convert.Pipeline, error) {
	pipeline := a.Targets[cmp.Or(target, "compose")]
	if pipeline == nil {
		return nil, fmt.Errorf("--target %q: use %s", target, strings.Join(a.targetNames(), " or "))
	}
	if extensionsDir == "" {
		return pipeline.With(a.Extensions), nil
	}
	loaded, err := extension.Load(extensionsDir)
	return pipeline.With(a.Extensions.With(loaded)), err
}

func (a *App) extensionsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "extensions",
		Short: "List the converters, rewriters and transforms, in the order they run",
		Long: `Load the extensions in --extensions-dir, and list them with the built-in steps in the order they
run. The dekube.yaml in --output-dir, if there is one, says which are enabled.`,
		Example:           "  kubectl dekube extensions --extensions-dir extensions",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	flags := cmd.Flags()
	extensionsDir := flags.String("extensions-dir", "", "folder of Starlark extensions (*.star)")
	outputDir := flags.String("output-dir", ".", "folder of the project's dekube.yaml")
	target := flags.String("target", "compose", "what runs the project: "+strings.Join(a.targetNames(), " or "))
	cmd.RunE = func(*cobra.Command, []string) error {
		pipeline, err := a.pipeline(*target, *extensionsDir)
		if err != nil {
			return err
		}
		cfg, err := output.ReadConfig(*outputDir, &report.Report{})
		if err != nil {
			return err
		}
		return errors.Join(listSteps(a.Stdout, pipeline, cfg), a.text().Diagnostics(a.Stderr, pipeline.Extensions.Diagnostics), pipeline.Extensions.Check(cfg))
	}
	return cmd
}

func listSteps(w io.Writer, p *convert.Pipeline, cfg *config.Config) error {
	rows := slices.Concat(
		[]string{"TYPE\tNAME\tPRIORITY\tENABLED\tSOURCE\tKINDS"},
		stepRows("converter", p.Extensions.Converters, p.Extensions.Converters, cfg),
		stepRows("converter", p.OperatorOrder(), nil, cfg),
		stepRows("rewriter", p.RewriterOrder(), p.Extensions.Rewriters, cfg),
		stepRows("transform", p.TransformOrder(), p.Extensions.Transforms, cfg),
	)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintln(table, strings.Join(rows, "\n"))
	return errors.Join(err, table.Flush())
}

func stepRows[T plugin.Named](sort string, steps, extensions []T, cfg *config.Config) (rows []string) {
	for _, step := range steps {
		priority, source, kinds := "-", "built-in", []string{"-"}
		if ordered, ok := any(step).(interface{ Priority() int }); ok && sort != "rewriter" {
			priority = strconv.Itoa(ordered.Priority())
		}
		if file, ok := any(step).(plugin.Sourced); ok {
			source = file.Source()
		} else if slices.ContainsFunc(extensions, func(other T) bool { return other.Name() == step.Name() }) {
			source = "this binary"
		}
		if converter, ok := any(step).(interface{ Kinds() []string }); ok && sort == "converter" {
			kinds = nil
			for _, kind := range converter.Kinds() {
				bare, _, _ := strings.Cut(kind, ".")
				kinds = append(kinds, bare)
			}
		}
		rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%t\t%s\t%s", sort, step.Name(), priority, plugin.Enabled(cfg, step), source, strings.Join(slices.Compact(slices.Sorted(slices.Values(kinds))), ", ")))
	}
	return rows
}
