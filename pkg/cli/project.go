package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/lifecycle"
)

// projectCommands work on the project in a folder. Helm's plugin has them too.
func (a *App) projectCommands() []*cobra.Command {
	return []*cobra.Command{
		a.upCommand(), a.statusCommand(), a.notesCommand(), a.secretCommand(), a.envCommand(), a.testCommand(), a.downCommand(),
		a.superviseCommand(), a.backupCommand(), a.restoreCommand(),
	}
}

func copyFlag(cmd *cobra.Command, options *lifecycle.Options) {
	cmd.Flags().StringVar(&options.Copy, "project-name", "", "name of a second copy of the project, which has its own data and ports")
}

func (a *App) completeOptions(cmd *cobra.Command, options *lifecycle.Options) {
	options.Program, options.Messages = cmd.Root().DisplayName(), a.Stderr
	if file, ok := a.Stderr.(*os.File); ok && isTerminal(file) && os.Getenv("TERM") != "dumb" {
		width, height, _ := term.GetSize(int(file.Fd())) // A terminal need not know its size.
		options.Width, options.Height = cmp.Or(width, 80), cmp.Or(height, 24)
	}
}

// projectFlags adds the flags that say which project is meant, and returns what opens it. With a
// connect function, the project has an engine.
func (a *App) projectFlags(cmd *cobra.Command, connect func(context.Context) (*docker.Engine, error)) func() (*lifecycle.Project, error) {
	var options lifecycle.Options
	cmd.Flags().StringVar(&options.Dir, "output-dir", ".", "folder of the project")
	copyFlag(cmd, &options)
	return func() (*lifecycle.Project, error) {
		a.completeOptions(cmd, &options)
		project, err := lifecycle.Open(options)
		if err == nil && connect != nil {
			if project.Engine, err = connect(cmd.Context()); errors.Is(err, docker.ErrNoCompose) && project.Deploy != "" {
				err = nil
			}
		}
		return project, err
	}
}

// savedFlags is projectFlags for a command that reads only what a conversion has saved.
func (a *App) savedFlags(cmd *cobra.Command) func() (*lifecycle.Project, error) {
	open := a.projectFlags(cmd, nil)
	return func() (*lifecycle.Project, error) {
		project, err := open()
		if err != nil {
			return nil, err
		}
		return project, project.NeedsInventory()
	}
}

func (a *App) statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the pods, and why any is not ready",
		Long:    "Show the project's pods as kubectl does, with the reason for each that is not ready, and its addresses.",
		Example: `  kubectl dekube status -o json | jq .ready`,
		Args:    cobra.NoArgs,
	}
	open, format := a.projectFlags(cmd, docker.Connect), cmd.Flags().StringP("output", "o", "text", "format: text or json")
	_ = cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{"text", "json"}, cobra.ShellCompDirectiveNoFileComp)) // The flag is there.
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *format != "text" && *format != "json" {
			return fmt.Errorf("--output %q: use text or json", *format)
		}
		project, err := open()
		if err != nil {
			return err
		}
		status, err := project.Status(cmd.Context())
		switch {
		case err != nil:
			return err
		case *format == "text":
			return status.WriteText(a.Stdout)
		}
		encoder := json.NewEncoder(a.Stdout)
		encoder.SetIndent("", "  ")
		return encoder.Encode(status)
	}
	return cmd
}

func (a *App) notesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "notes",
		Short:   "Print the releases' NOTES.txt, with passwords masked",
		Example: `  kubectl dekube notes --output-dir local`,
		Args:    cobra.NoArgs,
	}
	open := a.savedFlags(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		project, err := open()
		if err != nil {
			return err
		}
		if notes := project.Notes(); notes != "" {
			_, err = fmt.Fprint(a.Stdout, notes)
		} else {
			_, err = fmt.Fprintln(a.Stderr, "No release of the project has notes.")
		}
		return err
	}
	return cmd
}

func (a *App) secretCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "secret [NAME [KEY]]",
		Short: "List the Secrets and their keys, or print one value",
		Long: `List the project's Secrets and their keys. With a key, print its value alone.

NAME may be NAMESPACE/NAME.`,
		Example: `  PGPASSWORD=$(kubectl dekube secret db password) psql -h 127.0.0.1`,
		Args:    cobra.MaximumNArgs(2),
	}
	open := a.savedFlags(cmd)
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		var names []string
		if project, err := open(); err == nil && len(args) == 0 {
			names = project.SecretNames()
		} else if err == nil && len(args) == 1 {
			secret, _ := project.Secret(args[0]) // A wrong name has no keys.
			names = slices.Sorted(maps.Keys(secret.Data))
		}
		return startingWith(prefix, names)
	}
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		project, err := open()
		switch {
		case err != nil:
			return err
		case len(args) == 0:
			return project.ListSecrets(a.Stdout, project.Secrets)
		case len(args) == 1:
			secret, err := project.Secret(args[0])
			if err != nil {
				return err
			}
			return project.ListSecrets(a.Stdout, []inventory.Secret{secret})
		}
		value, err := project.SecretValue(args[0], args[1])
		if err != nil {
			return err
		}
		if isTerminal(a.Stdout) { // A program gets the very bytes.
			value = append(value, '\n')
		}
		_, err = a.Stdout.Write(value)
		return err
	}
	return cmd
}

func (a *App) testCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "test",
		Short:   "Run the charts' tests",
		Long:    "Run Helm's test hooks against the running project, in their order. The exit code is 1 if one fails.",
		Example: `  kubectl dekube up ./shop && kubectl dekube test`,
		Args:    cobra.NoArgs,
	}
	open, timeout := a.projectFlags(cmd, docker.ConnectWithCompose), cmd.Flags().Duration("timeout", defaultTimeout, "how long each test may take")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		project, err := open()
		if err != nil {
			return err
		}
		return project.Test(cmd.Context(), *timeout, a.Stdout)
	}
	return cmd
}

func (a *App) downCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "down",
		Short: "Stop and remove every container",
		Long: `Stop and remove every container of the project, and its networks. The data stays.

With --data, also delete the claims, the marks of finished Jobs and the generated passwords, so that the next
"up" is an install. A folder or volume that dekube has not made is never deleted.`,
		Example: `  # Stop for the day
  kubectl dekube down

  # Start again from nothing
  kubectl dekube down --data --yes && kubectl dekube up`,
		Args: cobra.NoArgs,
	}
	open := a.projectFlags(cmd, docker.ConnectWithCompose)
	data, yes := cmd.Flags().Bool("data", false, "also delete the data, after asking"), cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		project, err := open()
		switch {
		case err != nil:
			return err
		case !*data:
			return project.Down(cmd.Context())
		case project.Bare:
			return project.NeedsInventory()
		case !*yes && project.Deploy == "":
			if err := a.confirmDeletion(cmd.Context(), project); err != nil {
				return err
			}
		}
		return project.DeleteData(cmd.Context())
	}
	return cmd
}

func (a *App) confirmDeletion(ctx context.Context, project *lifecycle.Project) error {
	doomed, _, err := project.Data(ctx)
	if err != nil {
		return err
	}
	doomed = append(doomed, "the generated passwords and certificates")
	if _, err := fmt.Fprintf(a.Stderr, "This deletes, for good:\n  %s\nDelete the data of %s? [y/N] ", strings.Join(doomed, "\n  "), project.Name); err != nil {
		return err
	}
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.Stdin).ReadString('\n') // No input is no.
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		if answer == "y" || answer == "yes" {
			return nil
		}
		return errors.New("nothing was stopped or deleted: answer y, or give --yes")
	case <-ctx.Done():
		return ctx.Err()
	}
}
