//go:build e2e

package supervise

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

// supervised converts a file, and starts supervise on it.
func supervised(t *testing.T, engine *lab.Engine, file string) (*lab.Project, *lab.Process) {
	out := t.TempDir()
	project := engine.Project(t, out)
	sourcetest.Write(t, out, map[string]string{"dekube.yaml": "name: " + project.Name})
	lab.Dekube("convert", "-f", file, "--output-dir", out).Must(t)
	project.EnsureImages(t)
	return project, lab.Dekube("supervise", "--output-dir", out).With(engine.Env()...).Start(t)
}

func says(t *testing.T, process *lab.Process, text string, times int) {
	t.Helper()
	process.Await(t, func() error {
		if got := strings.Count(process.Output(), text); got < times {
			return fmt.Errorf("it has said %q %d times, and not %d:\n%s", text, got, times, process.Output())
		}
		return nil
	})
}

func TestCases(t *testing.T) {
	for _, name := range []string{"liveness", "cron-fires"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project, process := supervised(t, lab.SharedEngine(t), "testdata/"+name+".yaml")
			project.AwaitVerdict(t)
			if code := process.Stop(); code != 0 {
				t.Errorf("exit %d: %s", code, process.Output())
			}
			if project.Compose("ps", "--quiet", "--status", "running").Must(t).Stdout == "" {
				t.Error("the project has stopped with its supervisor")
			}
		})
	}
}

const manifests = `
apiVersion: v1
kind: Pod
metadata: {name: app}
spec:
  terminationGracePeriodSeconds: 1
  containers:
  - {name: main, image: "busybox:stable", command: [sleep, "1000"]}
  - {name: server, image: "busybox:stable", command: [sh, -c, "echo served >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]}
`

const cronJob = `---
apiVersion: batch/v1
kind: CronJob
metadata: {name: %s}
spec:
  schedule: "@every 2s"
  %s
  jobTemplate:
    spec:
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 0
          containers: [{name: main, image: "busybox:stable", command: [sh, -c, %q]}]
`

func TestItOutlastsTheEngineAndAConversion(t *testing.T) {
	t.Parallel()
	engine, in := lab.StartEngine(t, lab.Docker20), t.TempDir()
	sourcetest.Write(t, in, map[string]string{"all.yaml": manifests})
	project, process := supervised(t, engine, filepath.Join(in, "all.yaml"))
	dir := filepath.Dir(project.File)
	whole := func() {
		t.Helper()
		lab.Eventually(t, func() error {
			if result := project.Compose("exec", "-T", "app", "sh", "-c", "ip address show eth0 && wget -qO- 127.0.0.1:8080").Run(t); !strings.Contains(result.Stdout, "served") {
				return fmt.Errorf("%s\n%s", result.Output(), process.Output())
			}
			return nil
		})
	}
	says(t, process, "is ready", 1)
	if second := lab.Dekube("supervise", "--output-dir", dir).With(engine.Env()...).Run(t); second.ExitCode != 1 || !strings.Contains(second.Stderr, "supervised already") {
		t.Errorf("a second supervisor: %s", second.Output())
	}

	engine.Restart(t)
	says(t, process, "is mended", 1)
	whole()
	engine.Docker("restart", "-t", "0", project.Name+"-app-pod-1").Must(t)
	says(t, process, "is mended", 2)
	whole()

	sourcetest.Write(t, in, map[string]string{"all.yaml": manifests +
		fmt.Sprintf(cronJob, "slow", "concurrencyPolicy: Forbid", "sleep 1000") + fmt.Sprintf(cronJob, "replaced", "concurrencyPolicy: Replace", "sleep 1000") +
		fmt.Sprintf(cronJob, "failing", "concurrencyPolicy: Forbid", "echo out of tea; exit 3") + fmt.Sprintf(cronJob, "suspended", "suspend: true", "true")})
	lab.Dekube("up", "--output-dir", dir).With(engine.Env()...).Must(t)
	says(t, process, "Skipping CronJob default/slow", 2)
	says(t, process, "the next run has replaced it", 1)
	says(t, process, "exit code 3\nout of tea", 1)
	if process.Stop(); strings.Count(process.Output(), "Running CronJob default/slow") != 1 || strings.Contains(process.Output(), "suspended") {
		t.Error(process.Output())
	}
}
