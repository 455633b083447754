package cli

import (
	"github.com/spf13/cobra"

	"dekube/pkg/mirror/apply"
	"dekube/pkg/mirror/show"
)

func (m *mirroring) deleteCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "delete [TYPE/NAME...]",
		Short: "Delete the copies of some sources",
		Long: `Delete the copies of some sources: those in the namespaces of --to, or else all of them. Sources, and
objects that dekube has not made, are never deleted.

It picks its sources as "kubectl dekube mirror" does. A PersistentVolumeClaim, or an object with the
annotation helm.sh/resource-policy: keep, is deleted only if it is named with TYPE/NAME.`,
		Example: `  # See what taking a Secret out of one namespace would delete
  kubectl dekube mirror delete secret/regcred --to preview-7 --dry-run

  # Delete every copy of a Secret
  kubectl dekube mirror delete secret/regcred

  # Delete what a chart has put in a namespace, except for its claims
  kubectl dekube mirror delete --chart ./base --to team-a`,
		ValidArgsFunction: m.completeSources,
	}
	cmd.Flags().BoolVar(&m.dryRun, "dry-run", false, "show what would be deleted, with Secret values masked, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m.deleting = true
		job, err := m.job(cmd.Context(), args)
		if err != nil {
			return err
		}
		return m.runOnce(cmd.Context(), job, (*apply.Job).Delete, show.DiagnoseDeletion)
	}
	return cmd
}
