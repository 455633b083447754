package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"dekube/pkg/docker"
)

func (a *App) envCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "env WORKLOAD",
		Short: "Print a workload's variables as a dotenv file, for running it on this machine",
		Long: `Print the variables of a workload's main container, with the addresses of its Services and the paths of its
files as this machine reaches them. The output has the values of Secrets: keep it out of git.`,
		Example: `  # Run the workload api here, after "local: {api: 3000}" in dekube.yaml
  (set -a; eval "$(kubectl dekube env api)"; npm start)`,
		Args: cobra.ExactArgs(1),
	}
	open := a.savedFlags(cmd)
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		var names []string
		if project, err := open(); err == nil && len(args) == 0 {
			names = project.Workloads()
		}
		return startingWith(prefix, names)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		project, err := open()
		if err == nil {
			project.Engine, err = docker.ConnectWithCompose(cmd.Context())
		}
		if err != nil {
			return err
		}
		text, err := project.Env(cmd.Context(), args[0])
		if err == nil {
			_, err = fmt.Fprint(a.Stdout, text)
		}
		return err
	}
	return cmd
}
