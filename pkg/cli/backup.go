package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dekube/pkg/docker"
	"dekube/pkg/lifecycle"
	"dekube/pkg/source/listed"
)

func (a *App) backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the claims and the saved state to one private archive",
		Long: `Write the claims, the marks of finished Jobs and the saved state, with its passwords, to a new file.

Containers that mount a claim are stopped meanwhile, and started again. Owners and modes are kept.
A file that exists is never replaced.`,
		Example: `  kubectl dekube backup ~/backups/shop-$(date +%F).tar.gz`,
		Args:    oneFile,
	}
	var options lifecycle.Options
	cmd.Flags().StringVar(&options.Dir, "output-dir", ".", "folder of the project")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.completeOptions(cmd, &options)
		project, err := lifecycle.Open(options)
		if err == nil {
			project.Engine, err = docker.ConnectWithCompose(cmd.Context())
		}
		if err != nil {
			return err
		}
		return project.Backup(cmd.Context(), args[0])
	}
	return cmd
}

func (a *App) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put back the claims and the saved state of a backup",
		Long: `Take the project down, put back the claims and the saved state of a backup, and convert again, so that the pods
get the passwords that the data was made with. It also works in a fresh clone. Start the project with "up".`,
		Example: `  kubectl dekube restore ~/backups/shop-2026-01-31.tar.gz && kubectl dekube up`,
		Args:    oneFile,
	}
	restore := &lifecycle.Restore{}
	cmd.Flags().StringVar(&restore.Dir, "output-dir", ".", "folder of the project")
	cmd.Flags().BoolVar(&restore.Force, "force", false, "replace data that is there")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.completeOptions(cmd, &restore.Options)
		restore.File = args[0]
		restore.Convert = func(ctx context.Context) error {
			c := &conversion{app: a, format: "text"}
			c.OutputDir = restore.Dir
			if err := c.prepare(cmd, listed.Source{}); err != nil {
				return err
			}
			// `up` shows the rest of the report.
			summary, err := c.Do(ctx)
			if err != nil {
				err = errors.Join(err, c.report(summary))
			}
			return err
		}
		return restore.Run(cmd.Context())
	}
	return cmd
}

func oneFile(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return errors.New("name one file, as in `" + cmd.CommandPath() + " shop.tar.gz`")
	}
	return nil
}
