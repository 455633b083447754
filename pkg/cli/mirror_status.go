package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/mirror/cluster"
	"dekube/pkg/mirror/show"
)

func (m *mirroring) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [TYPE/NAME...]",
		Short: "Show each source and target, and why a copy is missing",
		Long: `Show each source and target, and why a copy is missing or out of date. Nothing is changed.

It picks its sources as "kubectl dekube mirror" does, so give it the same arguments. Without
--to, -f or --chart, it also shows the copies that ad hoc runs have made.`,
		Example: `  # The sources of all namespaces, and their copies
  kubectl dekube mirror status -A

  # The copies of one Secret, for a script
  kubectl dekube mirror status secret/regcred --to 'preview-*' -o json`,
		ValidArgsFunction: m.completeSources,
	}
	format := cmd.Flags().StringP("output", "o", "table", "format of the output: table or json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"table", "json"}, cobra.ShellCompDirectiveNoFileComp))
	m.pruneFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		write := show.Table
		if *format == "json" {
			write = show.JSON
		} else if *format != "table" {
			return fmt.Errorf("--output %q: use table or json", *format)
		}
		job, err := m.job(cmd.Context(), args)
		if err != nil {
			return err
		}
		var further []mirror.Kind
		if len(args) == 0 && len(m.types) == 0 && !m.rendered() && job.Scope.Options.Targets == nil {
			if further, err = widen(job); err != nil {
				return err
			}
		}
		results, err := job.Status(cmd.Context(), further)
		if err != nil {
			return err
		}
		return errors.Join(write(m.app.Stdout, show.Status(results)), m.tell(job, results, ""))
	}
	return cmd
}

// widen returns every kind that could have a copy, so that a bare status finds those of ad hoc runs.
func widen(job *apply.Job) (kinds []mirror.Kind, err error) {
	// The user has not asked for these kinds, and needs no warning that one is deprecated.
	config := rest.CopyConfig(job.Target.Config)
	config.WarningHandler = rest.NoWarnings{}
	if job.Target, err = cluster.New(config); err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	lists, _ := client.ServerPreferredNamespacedResources() // A group that is down has no copies to show.
	for _, list := range lists {
		group, _ := schema.ParseGroupVersion(list.GroupVersion)
		for _, resource := range list.APIResources {
			if slices.Contains(resource.Verbs, "create") && slices.Contains(resource.Verbs, "list") && resource.Kind != "Event" {
				kinds = append(kinds, mirror.Kind{GroupVersionKind: group.WithKind(resource.Kind), Resource: resource.Name})
			}
		}
	}
	return kinds, nil
}
