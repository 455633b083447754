package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/mirror/show"
	"dekube/pkg/mirror/watch"
	"dekube/pkg/report"
)

// mirroring is the mirror command. Its selection is shared with its subcommands.
type mirroring struct {
	*mirrorSelection
	dryRun, watch, elect bool
	watcher              watch.Watcher
	lease                watch.Lease
}

// watchFlags are the flags that mean nothing without --watch.
var watchFlags = []string{
	"leader-elect", "leader-election-id", "leader-election-namespace", "metrics-bind-address", "health-probe-bind-address", "watch-timeout",
}

func (a *App) mirrorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mirror [TYPE/NAME...]",
		Short: "Copy objects into other namespaces, with transform rules",
		Long: `Copy objects into other namespaces, with your own rights and nothing installed in the cluster.

With no arguments, the sources are the Secrets and ConfigMaps of the namespace that have the annotation
kubemirror.raczylo.com/sync: "true". Or name them with TYPE/NAME, -l, -f or --chart, and give --to.

Sources are never written to, and only dekube's own copies are changed. An annotated source loses the
copies that it no longer lists. A run with --to only adds and updates, unless --prune is given or the
source was deleted or excluded. Exit code 3 means that some copy could not be made.`,
		Example: `  # Mirror the annotated sources of a namespace, once
  kubectl dekube mirror -n platform

  # See what giving every preview namespace a pull secret would change
  kubectl dekube mirror secret/regcred --to 'preview-*' --dry-run

  # Copy a Secret under another name
  kubectl dekube mirror secret/db --to staging --name 'db-from-{{.SourceNamespace}}'

  # Copy a team's objects, changed by rules, into another cluster
  kubectl dekube mirror -l team=shop --to-selector env=staging --rules rules.yaml --to-context staging

  # Keep the copies in line until stopped
  kubectl dekube mirror -n platform --watch`,
		Args: cobra.ArbitraryArgs,
	}
	m := &mirroring{mirrorSelection: a.mirrorSelectionFlags(cmd)}
	flags := cmd.Flags()
	flags.BoolVar(&m.dryRun, "dry-run", false, "show the plan as a diff, with Secret values masked, and change nothing")
	m.pruneFlag(cmd)
	flags.BoolVarP(&m.watch, "watch", "w", false, "keep running, and follow sources, rules, namespaces and copies")
	flags.BoolVar(&m.elect, "leader-elect", false, "with --watch, work only while holding a Lease, so that several can run")
	flags.StringVar(&m.lease.Name, "leader-election-id", "dekube-mirror", "name of the Lease")
	flags.StringVar(&m.lease.Namespace, "leader-election-namespace", "", "namespace of the Lease (default: the current one)")
	flags.StringVar(&m.watcher.MetricsAddress, "metrics-bind-address", "", "with --watch, serve /metrics on an address such as :8080")
	flags.StringVar(&m.watcher.HealthAddress, "health-probe-bind-address", "", "with --watch, serve /healthz and /readyz on an address such as :8081")
	flags.DurationVar(&m.watcher.Silence, "watch-timeout", watch.DefaultSilence, "start a watch again after this long without a word from the server")
	cmd.RunE = m.run
	cmd.AddCommand(m.statusCommand(), m.deleteCommand())
	return cmd
}

func (m *mirroring) run(cmd *cobra.Command, args []string) error {
	for _, name := range watchFlags {
		if cmd.Flags().Changed(name) && !m.watch {
			return fmt.Errorf("--%s needs --watch", name)
		}
	}
	switch {
	case m.watch && m.dryRun:
		return errors.New("--dry-run shows one plan and ends: leave out --watch")
	case m.watcher.Silence < time.Second:
		return errors.New("--watch-timeout: give a second or more")
	}
	job, err := m.job(cmd.Context(), args)
	if err != nil {
		return err
	}
	if m.watch {
		return m.keepWatching(cmd, job)
	}
	return m.runOnce(cmd.Context(), job, (*apply.Job).Once, show.Diagnose)
}

func (m *mirroring) runOnce(ctx context.Context, job *apply.Job,
	do func(*apply.Job, context.Context) ([]apply.Result, error), diagnose func([]apply.Result, *report.Report),
) error {
	if m.dryRun {
		job.Mode = apply.Preview
	}
	results, err := do(job, ctx)
	if err != nil && results == nil {
		return err
	}
	diagnose(results, &m.report)
	err = errors.Join(err, show.Changes(m.app.Stdout, results, m.dryRun), m.tell(job, results, show.Summary(results, m.dryRun)))
	if err == nil && m.report.Reaches(report.Error) {
		return errPartial
	}
	return err
}

// tell writes the diagnostics, and then a summary or, if there is no source, how to name one.
func (m *mirroring) tell(job *apply.Job, results []apply.Result, summary string) error {
	where := "the namespace " + job.Scope.Namespace
	if job.Scope.Namespace == "" {
		where = "any namespace"
	}
	switch {
	case len(results) > 0:
	case job.Scope.Selector != nil:
		summary = fmt.Sprintf("No source in %s matches %s.", where, job.Scope.Selector)
	default:
		summary = fmt.Sprintf("No source in %s has the annotation %s: \"true\". Look elsewhere with -n or -A, or name one: see --help.", where, mirror.KeySync)
	}
	err := m.app.text().Diagnostics(m.app.Stderr, m.report.Diagnostics())
	if summary != "" {
		m.notify(summary)
	}
	return err
}

func (m *mirroring) keepWatching(cmd *cobra.Command, job *apply.Job) error {
	if err := m.app.text().Diagnostics(m.app.Stderr, m.report.Diagnostics()); err != nil {
		return err
	}
	w := &m.watcher
	w.Job, w.RuleFile, w.Log = job, m.ruleFile, slog.New(slog.NewTextHandler(m.app.Stderr, nil))
	klog.SetSlogLogger(w.Log)
	if m.elect {
		m.lease.Namespace, m.lease.Config = cmp.Or(m.lease.Namespace, m.namespace), cmp.Or(job.Scope.Client, job.Target).Config
		w.Lease = &m.lease
	}
	return w.Run(cmd.Context())
}
