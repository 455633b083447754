//go:build e2e

package example_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"dekube/test/lab"
)

// TestGuides runs the sh blocks of each guide as one script, as a user with a new home folder.
func TestGuides(t *testing.T) {
	checkout, engine := lab.Checkout(t), lab.PrivateEngine(t)
	// The lab has no buildx.
	env := append(newcomer(t), "DOCKER_BUILDKIT=0")
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		env = append(env, "GIT_"+role+"_NAME=test", "GIT_"+role+"_EMAIL=test@example.com")
	}
	install := lab.Program("helm", "plugin", "install", ".").In(checkout).With(env...)
	install.Timeout = 15 * time.Minute
	install.Must(t)
	engine.EnsureImages(t, "busybox:stable", "busybox:1.37-musl", "haproxy:3.2-alpine", "caddy:2-alpine")

	for name, want := range map[string]string{"develop": "built here", "team": "is behind its chart", "server": `"supervise"`} {
		t.Run(name, func(t *testing.T) {
			page, err := os.ReadFile(lab.Path("docs", "guide-"+name+".md"))
			if err != nil {
				t.Fatal(err)
			}
			script := ""
			for _, block := range shellBlock.FindAllStringSubmatch(string(page), -1) {
				script += block[1]
			}
			// What the guide starts in the background ends with it.
			command := engine.Inside("unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "bash", "-euxo", "pipefail")
			command.Stdin = "{\n" + script + "} </dev/null\n"
			if result := command.In(checkout).With(env...).Must(t); !strings.Contains(result.Stdout, want) {
				t.Errorf("no command printed %q:\n%s", want, result.Output())
			}
		})
	}
}
