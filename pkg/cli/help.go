package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"
)

// adaptHelp makes help name the command that the user typed.
func (a *App) adaptHelp(root *cobra.Command, typed string) {
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: typed}
	written := kubectlName
	if typed == helmName {
		written += " chart"
	}
	wording := strings.NewReplacer(written, typed, kubectlName, typed)
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) {
		cmd.Long = wording.Replace(cmd.Long)
		cmd.Example = wording.Replace(cmd.Example)
		cmd.Print(a.help(cmd))
	})
}

func (a *App) help(cmd *cobra.Command) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s\n\nUsage:\n", about(cmd))
	if cmd.Runnable() {
		fmt.Fprintf(&text, "  %s\n", cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		fmt.Fprintf(&text, "  %s COMMAND [--help]\n\nCommands:\n", cmd.CommandPath())
	}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			fmt.Fprintf(&text, "  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
		}
	}
	if cmd.HasExample() {
		fmt.Fprintf(&text, "\nExamples:\n%s\n", cmd.Example)
	}
	for _, group := range a.flagGroups(cmd) {
		if group.flags.HasAvailableFlags() {
			fmt.Fprintf(&text, "\n%s:\n%s", group.title, group.flags.FlagUsagesWrapped(a.width()))
		}
	}
	return text.String()
}

func about(cmd *cobra.Command) string { return cmp.Or(strings.TrimSpace(cmd.Long), cmd.Short+".") }

// width is that of the terminal, or 0 for no wrapping.
func (a *App) width() int {
	if file, ok := a.Stdout.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

type flagGroup struct {
	title string
	flags *pflag.FlagSet
}

// sharedFlags returns the sets of flags that several commands take.
func (a *App) sharedFlags() []flagGroup {
	project, cluster := new(cobra.Command), new(pflag.FlagSet)
	a.conversionFlags(project)
	kubeFlags(cluster)
	return []flagGroup{{"Project flags", project.Flags()}, {"Cluster flags", cluster}}
}

// flagGroups sorts a command's flags into its own, which come first, and those of each shared set.
func (a *App) flagGroups(cmd *cobra.Command) []flagGroup {
	shared := a.sharedFlags()
	groups := []flagGroup{{"Flags", pflag.NewFlagSet("", pflag.ContinueOnError)}}
	for _, set := range shared {
		groups = append(groups, flagGroup{set.title, pflag.NewFlagSet("", pflag.ContinueOnError)})
	}
	place := func(flag *pflag.Flag) {
		group := groups[0]
		for i, set := range shared {
			if twin := set.flags.Lookup(flag.Name); twin != nil && twin.Usage == flag.Usage {
				group = groups[i+1]
			}
		}
		group.flags.AddFlag(flag)
	}
	cmd.LocalFlags().VisitAll(place)
	cmd.InheritedFlags().VisitAll(place)
	return groups
}
