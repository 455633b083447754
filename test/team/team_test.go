//go:build e2e

// Package team_test uses a project as a team does: in an application's repository, through git.
package team_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

// repository is a working copy.
type repository struct {
	*testing.T
	dir string
}

func newRepository(t *testing.T, files map[string]string) repository {
	r := repository{t, filepath.Join(t.TempDir(), "shop")}
	if err := os.CopyFS(filepath.Join(r.dir, "chart"), os.DirFS("testdata/chart")); err != nil {
		t.Fatal(err)
	}
	sourcetest.Write(t, r.dir, files)
	r.git("init", "-q")
	return r
}

func (r repository) git(args ...string) string {
	r.Helper()
	return lab.Program(append([]string{"git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "pull.rebase=false"}, args...)...).In(r.dir).Must(r).Stdout
}

func (r repository) commit() {
	r.git("add", "-A")
	r.git("commit", "-qm", "change")
}

func (r repository) clone() repository {
	clone := repository{r.T, filepath.Join(r.TempDir(), "elsewhere")}
	r.git("clone", "-q", ".", clone.dir)
	return clone
}

func (r repository) dekube(args ...string) lab.Command { return lab.Dekube(args...).In(r.dir) }

func (r repository) read(name string) string {
	r.Helper()
	data, err := os.ReadFile(filepath.Join(r.dir, name))
	if err != nil {
		r.Fatal(err)
	}
	return string(data)
}

func (r repository) wantClean(when string) {
	r.Helper()
	r.dekube("convert", "--check").Must(r)
	r.dekube("convert").Must(r)
	ct.Equal(r, when, r.git("status", "--porcelain")+r.git("diff"), "")
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestACloneStaysClean(t *testing.T) {
	for _, target := range []string{"compose", "swarm"} {
		t.Run(target, func(t *testing.T) {
			first := newRepository(t, map[string]string{"dev.yaml": "greeting: hello"})
			first.dekube("chart", "./chart", "-n", "shop", "-f", "dev.yaml", "--set", "host=shop.localhost,replicas=2,token=Xk29-not-for-git", "--target", target).Must(t)
			first.commit()
			ct.Equal(t, "the token in git", lab.Program("git", "grep", "-q", "Xk29").In(first.dir).Run(t).ExitCode, 1)
			second := first.clone()
			second.wantClean("in a clone")
			ct.Equal(t, "the same password", first.read("secrets/shop-login/password") == second.read("secrets/shop-login/password"), false)
			first.wantClean("in the first copy")
			ct.Equal(t, "its token", first.read("secrets/shop-login/token"), "Xk29-not-for-git")

			sourcetest.Write(t, first.dir, map[string]string{"dev.yaml": "greeting: changed"})
			check := first.dekube("convert", "--check").Run(t)
			ct.Equal(t, "--check", check.ExitCode, 1)
			wantText(t, check.Stderr, "configmaps/shop-settings/greeting")
			first.dekube("chart").Must(t)
			first.commit()
			second.git("pull", "-q")
			second.wantClean("after a pull")

			sourcetest.Write(t, second.dir, map[string]string{"compose.yml": "# mine\n" + second.read("compose.yml")})
			wantText(t, second.dekube("convert").Run(t).Stderr, "compose.yml was edited")
		})
	}
}

func TestAMergeIsMendedByConverting(t *testing.T) {
	first := newRepository(t, map[string]string{"a.yaml": "greeting: a", "b.yaml": "replicas: 1"})
	first.dekube("chart", "./chart", "-f", "a.yaml", "-f", "b.yaml").Must(t)
	first.commit()
	second := first.clone()
	for r, change := range map[repository]map[string]string{first: {"a.yaml": "greeting: merged"}, second: {"b.yaml": "replicas: 2"}} {
		sourcetest.Write(t, r.dir, change)
		r.dekube("convert").Must(t)
		r.commit()
	}
	lab.Program("git", "-c", "user.name=t", "-c", "user.email=t@example.com", "pull", "--no-rebase").In(second.dir).Run(t)
	wantText(t, second.read("dekube.lock"), "<<<<<<<")
	second.dekube("convert").Must(t)
	second.commit()
	wantText(t, second.read("compose.yml")+second.read("configmaps/shop-settings/greeting"), "shop-db-1", "merged")
	second.clone().wantClean("after the merge")
}

func TestARunSaysWhatItDrops(t *testing.T) {
	r := newRepository(t, map[string]string{"dev.yaml": "greeting: hello"})
	r.dekube("chart", "./chart", "-f", "dev.yaml", "--set", "host=shop.localhost", "--publish", "shop-db").Must(t)
	wantText(t, r.dekube("chart", "./chart").Must(t).Stderr, "drops from the last one's input: values dev.yaml, publish shop-db", "set for release shop: host", "goes back to the sources")
	wantText(t, r.dekube("chart", "--set", "replicas=2").Must(t).Stderr, "adds to the last one's input: values dev.yaml")
	r.dekube("convert").Must(t)
	wantText(t, r.read("compose.yml"), "shop-db-1")
}

func TestSeveralReleases(t *testing.T) {
	r := newRepository(t, map[string]string{"local/dekube.yaml": `sources:
  - {chart: ../chart, release: one, namespace: shop}
  - {chart: ../chart, release: two, namespace: shop, values: [../two.yaml]}`, "two.yaml": "copyFrom: one-login"})
	r.dekube("convert", "--output-dir", "local").Must(t)
	one, two := r.read("local/secrets/one-login/password"), r.read("local/secrets/two-login/password")
	ct.Equal(t, "one password for both", one == two, false)
	ct.Equal(t, "what the second has looked up", r.read("local/secrets/two-login/token"), one)
	r.dekube("convert").In(filepath.Join(r.dir, "local")).Must(t)
	ct.Equal(t, "the next run", []string{r.read("local/secrets/one-login/password"), r.read("local/secrets/two-login/password")}, []string{one, two})
}

func TestTheUsersOwnFilesAreLeftAlone(t *testing.T) {
	r := newRepository(t, map[string]string{
		"data/seed.csv": "mine", "secrets/README": "mine", ".gitignore": "*.log", "Dockerfile": "FROM scratch\nCOPY . /app\n",
		"docker-compose.yml": "services: {mine: {image: x}}", ".env": "COMPOSE_PROJECT_NAME=mine\n",
	})
	r.commit()
	wantText(t, r.dekube("chart", "./chart", "--set", "host=shop.localhost").Must(t).Stderr, ".dockerignore", "docker compose -f compose.dekube.yml -p shop up")
	services := lab.Program("docker-compose", "-f", "compose.dekube.yml", "config", "--services").In(r.dir).Must(t).Stdout
	ct.Equal(t, services, strings.Contains(services, "shop-db") && !strings.Contains(services, "mine"), true)
	wantText(t, r.read(".dockerignore"), "/dekube-secrets/", "/dekube-data/data-shop-db-0/", "/.dekube/state/")

	ct.Equal(t, "removing the data", os.RemoveAll(filepath.Join(r.dir, "dekube-data")), nil)
	sourcetest.Write(t, r.dir, map[string]string{"dekube-data/data-shop-db-0/rows": "x", "data/new.csv": "mine", "secrets/new": "mine"})
	r.commit()
	tracked := r.git("ls-files")
	wantText(t, tracked, "data/new.csv", "secrets/new")
	ct.Equal(t, tracked, strings.Contains(tracked, "dekube-data") || strings.Contains(tracked, "dekube-secrets"), false)
	info, err := os.Stat(filepath.Join(r.dir, "secrets"))
	ct.Equal(t, "the mode of secrets/", err == nil && info.Mode().Perm() == 0o755, true)
	r.clone().wantClean("in a clone")
}

func TestAClaimAboveTheProjectIsIgnored(t *testing.T) {
	r := newRepository(t, map[string]string{"local/dekube.yaml": "volumes: {data-shop-db-0: {host_path: '../store/my [db]'}}", "Dockerfile": ""})
	r.dekube("chart", "./chart", "--output-dir", "local").Must(t)
	sourcetest.Write(t, r.dir, map[string]string{"store/my [db]/rows": "x"})
	r.git("check-ignore", "store/my [db]/rows")
	wantText(t, r.read(".dockerignore"), "/local/secrets/")
}

func TestFoldersOfOneNameGiveTwoProjects(t *testing.T) {
	top, names := t.TempDir(), map[string]bool{}
	for _, app := range []string{"blog", "wiki"} {
		r := repository{t, filepath.Join(top, app)}
		sourcetest.Write(t, r.dir, map[string]string{"deploy/k8s/web.yaml": ct.Deployment("web", "", "")})
		r.dekube("convert", "-f", "deploy/k8s", "--output-dir", "local").Must(t)
		wantText(t, r.read("local/dekube.yaml"), "name: "+app+"\n")
		for _, out := range []string{"a", "b"} {
			pipe := r.dekube("convert", "-f", "-", "--output-dir", out)
			pipe.Stdin = r.read("deploy/k8s/web.yaml")
			pipe.Must(t)
			names[regexp.MustCompile(`name: .*`).FindString(r.read(out+"/dekube.yaml"))] = true
			wantText(t, r.dekube("convert", "--output-dir", out).Run(t).Stderr, "the last was a pipe")
		}
	}
	ct.Equal(t, "names of the pipes' projects", len(names), 4)
}

// The state and the mark are those that release 0.1.0 leaves for this Job.
func TestAJobThatHadFinishedInFormatVersion1DoesNotRunAgain(t *testing.T) {
	r := newRepository(t, map[string]string{
		"dekube.yaml": "name: upgraded", ".dekube/state/state.json": `{"version": 1, "key": "a2V5", "entries": {}}`, "data/_jobs/seed": "2a6ae23328697199\n",
		"job.yaml": strings.Replace(ct.Workload("Job", "seed", "", "restartPolicy: Never, volumes: [{name: d, persistentVolumeClaim: {claimName: d}}]",
			"command: [echo, seeding], volumeMounts: [{name: d, mountPath: /d}]"), "image: app", "image: 'busybox:stable'", 1),
	})
	r.dekube("convert", "-f", "job.yaml").Must(t)
	project := lab.SharedEngine(t).Project(t, r.dir)
	project.Up(t)
	logs := project.Logs(t, "seed")
	ct.Equal(t, logs, strings.Contains(logs, "already succeeded") && !strings.Contains(logs, "seeding"), true)
}
