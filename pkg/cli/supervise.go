package cli

import (
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"dekube/pkg/docker"
	"dekube/pkg/lifecycle"
)

func (a *App) superviseCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "supervise",
		Short: "Start the project and stay, for liveness probes, CronJobs and repairs",
		Long: `Start the project as it was last converted, and do what needs a kubelet: restart a container whose liveness or
startup probe fails, fire CronJobs, and mend the project after the engine has restarted.

Conversions and "up" work while it runs. Stopping it leaves the project running.`,
		Example: `  # Keep a project running on a server
  kubectl dekube supervise --print-unit | sudo tee /etc/systemd/system/shop.service
  sudo systemctl enable --now shop`,
		Args: cobra.NoArgs,
	}
	open := a.savedFlags(cmd)
	unit := cmd.Flags().Bool("print-unit", false, "print a systemd unit that runs this command, and do nothing else")
	timeout := cmd.Flags().Duration("timeout", defaultTimeout, "how long a start or a repair waits for images, hooks and pods")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		project, err := open()
		switch {
		case err != nil:
			return err
		case *timeout <= 0:
			return errors.New("--timeout: give a time such as 90s or 20m")
		case *unit:
			return a.printUnit(project)
		}
		if project.Engine, err = docker.ConnectWithCompose(cmd.Context()); err != nil {
			return err
		}
		return project.Supervise(cmd.Context(), *timeout)
	}
	return cmd
}

// unitWord quotes a text for systemd, which expands % in any setting and $ in a command.
var unitWord = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "%", "%%")

// The unit does not require Docker's, since it must outlast a restart of that.
const unitText = `[Unit]
Description=The dekube project %s
After=docker.service network-online.target
Wants=docker.service network-online.target

[Service]
User=%s
%sExecStart=%s
Restart=always
RestartSec=5

[Install]
WantedBy=multi-user.target
`

func (a *App) printUnit(project *lifecycle.Project) error {
	program, programErr := os.Executable()
	dir, dirErr := filepath.Abs(project.Dir)
	account, accountErr := user.Current()
	if err := errors.Join(programErr, dirErr, accountErr); err != nil {
		return err
	}
	words := []string{program, "supervise", "--output-dir", dir}
	if project.Copy != "" {
		words = append(words, "--project-name", project.Copy)
	}
	for i, word := range words {
		words[i] = `"` + strings.ReplaceAll(unitWord.Replace(word), "$", "$$") + `"`
	}
	variables := ""
	for _, name := range []string{"PATH", "DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_CONFIG"} {
		if value := os.Getenv(name); value != "" {
			variables += fmt.Sprintf("Environment=\"%s=%s\"\n", name, unitWord.Replace(value))
		}
	}
	_, err := fmt.Fprintf(a.Stdout, unitText, project.Name, account.Username, variables, strings.Join(words, " "))
	return err
}
