package cli

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The ways in to the one binary.
const (
	programName = "kubectl-dekube"
	kubectlName = "kubectl dekube"
	helmName    = "helm compose"
	// helmArgument comes first when Helm runs the plugin. Helm's variables would not do as a sign: the
	// programs that another plugin starts inherit them.
	helmArgument = "helm-plugin"
	// completerName is the program that kubectl runs to complete the plugin's arguments.
	completerName = "kubectl_complete-dekube"
)

// invoked returns the root command for a command line, ready to execute, as the user typed it: through
// Helm, through kubectl, or on its own.
func (a *App) invoked(args []string) *cobra.Command {
	root, typed := a.Command(), kubectlName
	switch program := strings.TrimSuffix(filepath.Base(a.Program), ".exe"); {
	case len(args) > 0 && args[0] == helmArgument:
		args = args[1:]
		root, typed = a.helmRoot(root, args), helmName
	case program == completerName:
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	case a.Program != "" && !startedByKubectl(a.Program):
		root.Use, typed = program, program
	}

	root.SilenceUsage, root.SilenceErrors = true, true
	root.SetIn(a.Stdin)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	root.SetArgs(append([]string{}, args...)) // Cobra takes nil to mean os.Args.
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w: see '%s --help'", err, cmd.CommandPath())
	})
	a.adaptHelp(root, typed)
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	}
	return root
}

// startedByKubectl tells by the program's name: kubectl passes the whole path that it found on PATH,
// and a shell passes what was typed.
func startedByKubectl(program string) bool {
	found, err := exec.LookPath(programName)
	return err == nil && found == program
}

// helmRoot returns the root command of the Helm plugin. That is the chart command, so that any word
// can name a release, unless the line is one of the other commands. After "--", it never is.
func (a *App) helmRoot(root *cobra.Command, args []string) *cobra.Command {
	if len(args) == 1 && (args[0] == "version" || args[0] == "schema") {
		return root
	}
	chart, _, err := root.Find([]string{"chart"})
	if err != nil {
		return root
	}
	root.RemoveCommand(chart)
	chart.CompletionOptions.DisableDefaultCmd = true
	chart.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault) // Charts are files too.
	commands := a.projectCommands()
	chart.AddCommand(commands...)
	if namesRelease(chart, args) {
		chart.RemoveCommand(commands...)
	}
	chart.Example += `

  # Print the plugin's version, or the JSON Schema of dekube.yaml
  helm compose version
  helm compose schema`
	// Helm keeps --debug to itself, but passes --debug=true on.
	chart.PersistentFlags().Bool("debug", false, "")
	chart.PersistentFlags().Lookup("debug").Hidden = true
	return chart
}

// namesRelease tells whether a line starts with a command's name, but has arguments that the command
// does not take, and so is one for chart.
func namesRelease(chart *cobra.Command, args []string) bool {
	if len(args) > 1 && args[0] == "help" {
		topic, _, _ := chart.Find(args[1:]) // What is no command gives chart.
		return topic == chart
	}
	cmd, rest, err := chart.Find(args)
	if err != nil || cmd == chart || cmd.Args == nil {
		return false
	}
	// The values of either command's flags are no arguments.
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	flags.BoolP("help", "h", false, "")
	flags.AddFlagSet(cmd.Flags())
	flags.AddFlagSet(chart.Flags())
	_ = flags.ParseAll(rest, func(*pflag.Flag, string) error { return nil }) // The command reports a bad flag.
	return flags.NArg() == 1 && cmd.Args(cmd, flags.Args()) != nil
}
