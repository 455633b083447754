//go:build e2e

package swarm_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

// published gives an output folder whose stack opens its ports.
func published(t *testing.T, settings string) string {
	return sourcetest.Folder(t, map[string]string{"dekube.yaml": "bind_address: 0.0.0.0\n" + settings})
}

func TestShopServesThreeReplicasAndRollsOutAChange(t *testing.T) {
	t.Parallel()
	engine, out := lab.Swarm(t), published(t, "")
	deploy := func(values ...string) *lab.Stack {
		args := append([]string{"chart", lab.Path("examples", "shop"), "--set", "web.replicas=3"}, values...)
		return engine.Deploy(t, convert(out, args...).Must(t))
	}
	// awaitReplicas waits until three replicas in a row of requests give pages with some parts.
	awaitReplicas := func(parts ...string) {
		t.Helper()
		lab.Eventually(t, func() error {
			replicas := map[string]bool{}
			for range 9 {
				page := engine.Get(t, "127.0.0.1:80", "http://shop.localhost/")
				for _, part := range parts {
					if !strings.Contains(page, part) {
						return fmt.Errorf("the page lacks %q:\n%s", part, page)
					}
				}
				replicas[regexp.MustCompile(`Served by [\w-]+`).FindString(page)] = true
			}
			if len(replicas) != 3 {
				return fmt.Errorf("the pages are %v", replicas)
			}
			return nil
		})
	}

	stack := deploy()
	awaitReplicas("<h1>The Corner Shop</h1>", "Coupon: WELCOME10", "Teapot: 24 EUR", "Stock: 3 products")
	database := stack.Containers(t, "shop-db")

	deploy("--set-string", "shop.title=Tea {{x}} $ugar", "--set", "shop.coupon=SPRING")
	awaitReplicas("<h1>Tea {{x}} $ugar</h1>", "Coupon: SPRING", "Teapot: 24 EUR")
	if now := stack.Containers(t, "shop-db"); now[0] != database[0] {
		t.Error("the database was replaced, though nothing of it changed")
	}
}

// TestPods runs testdata/pods.yaml, whose Job checks the other workloads.
func TestPods(t *testing.T) {
	t.Parallel()
	engine, out := lab.Swarm(t), published(t, "")
	manifests, err := os.ReadFile("testdata/pods.yaml")
	if err != nil {
		t.Fatal(err)
	}
	deploy := func(text string) *lab.Stack {
		command := convert(out, "convert", "-f", "-")
		command.Stdin = text
		return engine.Deploy(t, command.Must(t))
	}
	stack := deploy(string(manifests))
	if verdict := awaitVerdict(t, stack); verdict != "VERDICT ok" {
		t.Fatal(verdict)
	}
	if public, err := os.ReadFile(filepath.Join(out, "compose.yml")); err != nil || strings.Contains(string(public), "hunter2") {
		t.Errorf("a Secret's value is in compose.yml: %v", err)
	}
	logs := stack.Logs(t)
	ended, started := regexp.MustCompile(`hook ended at (\d+)`).FindStringSubmatch(logs), regexp.MustCompile(`pod started at (\d+)`).FindStringSubmatch(logs)
	if ended == nil || started == nil || started[1] < ended[1] {
		t.Errorf("the pod did not wait for the hook: %v, %v", ended, started)
	}
	awaitPages := func(want ...string) {
		t.Helper()
		seen := map[string]bool{}
		lab.Eventually(t, func() error {
			seen[engine.Get(t, "127.0.0.1:30080", "http://node/")] = true
			for _, page := range want {
				if !seen[page] {
					return fmt.Errorf("the node port gave %v, and not %q", seen, page)
				}
			}
			return nil
		})
	}
	awaitPages("first 1\n", "first 2\n")
	lab.Eventually(t, func() error {
		if logs := stack.Logs(t); !strings.Contains(logs, "failed 2 times") || strings.Count(logs, "doomed ran") > 2 {
			return fmt.Errorf("the failing Job has not stopped after two tries:\n%s", logs)
		}
		return nil
	})

	// A change to a mounted ConfigMap runs the init containers again, and no finished Job.
	check := stack.Containers(t, "check")
	deploy(strings.Replace(string(manifests), "word: first", "word: second", 1))
	awaitPages("second 1\n", "second 2\n")
	if now := stack.Containers(t, "check"); now[0] != check[0] {
		t.Error("the Job ran again")
	}
}

func TestAStackWithoutEgressStillServes(t *testing.T) {
	t.Parallel()
	engine, out := lab.Swarm(t), published(t, "allow_egress: false")
	stack := engine.Deploy(t, convert(out, "chart", lab.Path("examples", "shop")).Must(t))
	engine.Get(t, "127.0.0.1:80", "http://shop.localhost/")
	if routes := engine.Docker("exec", stack.Containers(t, "shop-worker")[0], "ip", "route").Must(t).Stdout; strings.Contains(routes, "default") {
		t.Errorf("the worker has a way out:\n%s", routes)
	}
}
