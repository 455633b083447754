//go:build e2e

// Package backup_test backs a running project up, and restores it in a clone, on Docker.
package backup_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

// folder is a working copy of a project.
type folder struct {
	*testing.T
	engine    *lab.Engine
	dir, name string
}

func newFolder(t *testing.T, settings string) folder {
	f := folder{t, lab.SharedEngine(t), t.TempDir(), "lab-" + strings.ToLower(rand.Text()[:8])}
	f.engine.EnsureImages(t, "busybox:stable", "busybox:1.37-musl")
	sourcetest.Write(t, f.dir, map[string]string{"dekube.yaml": "name: " + f.name + "\n" + settings})
	t.Cleanup(func() { f.dekube("down", "--data", "--yes").Run(t) })
	return f
}

func (f folder) dekube(args ...string) lab.Command {
	return lab.Dekube(args...).In(f.dir).With(f.engine.Env()...)
}

func (f folder) shell(service, script string) string {
	f.Helper()
	return lab.Program("docker-compose", "exec", "-T", service, "sh", "-ec", script).In(f.dir).With(f.engine.Env()...).Must(f).Stdout
}

func (f folder) refuses(want string, args ...string) {
	f.Helper()
	if result := f.dekube(args...).Run(f); result.ExitCode != 1 || !strings.Contains(result.Stderr, want) {
		f.Fatalf("%v: exit %d\n%s", args, result.ExitCode, result.Output())
	}
}

func TestRestoreInAClone(t *testing.T) {
	first := newFolder(t, "volumes: {cache: {driver: local}}")
	if err := os.CopyFS(filepath.Join(first.dir, "chart"), os.DirFS("testdata/chart")); err != nil {
		t.Fatal(err)
	}
	first.dekube("up", "./chart", "--set", "licence=only-in-the-state").Must(t)
	const listing = `cd /rows/db; stat -c '%N %u:%g %a %h' . rows hard soft ../db/.hidden; cat rows /cache/seeds; echo $PASSWORD $LICENCE`
	before := first.shell("db", "cd /rows/db; echo one >rows; chmod 640 rows; ln rows hard; ln -s /etc/passwd soft; touch .hidden; "+listing)

	archive := filepath.Join(t.TempDir(), "shop.tar.gz")
	first.dekube("backup", archive).Must(t)
	ct.Equal(t, "the first, afterwards", first.shell("db", listing+"; cat log"), before+"flushed\n")
	if info, err := os.Stat(archive); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the archive is not private: %v, %v", info, err)
	}
	first.refuses("never replaces", "backup", archive)
	first.refuses("--force", "restore", archive)

	clone := folder{t, first.engine, filepath.Join(t.TempDir(), "clone"), first.name}
	git := func(dir string, args ...string) string {
		return lab.Program(append([]string{"git", "-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...).In(dir).Must(t).Stdout
	}
	git(first.dir, "init", "-q")
	git(first.dir, "add", "-A")
	git(first.dir, "commit", "-qm", "first")
	git(first.dir, "clone", "-q", ".", clone.dir)
	first.dekube("down", "--data", "--yes").Must(t)
	t.Cleanup(func() { clone.dekube("down", "--data", "--yes").Run(t) })

	clone.dekube("restore", archive).Must(t)
	clone.dekube("up").Must(t)
	ct.Equal(t, "the clone", clone.shell("db", listing+"; cat log"), before+"flushed\n")
	ct.Equal(t, "git", git(clone.dir, "status", "--porcelain"), "")

	clone.shell("db", "echo two >>/rows/db/rows; touch /rows/.later")
	data, err := os.ReadFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	cut := sourcetest.Folder(t, map[string]string{"cut.tar.gz": string(data[:len(data)-20])})
	clone.refuses("damaged", "restore", "--force", filepath.Join(cut, "cut.tar.gz"))
	clone.shell("db", "test -e /rows/.later")
	clone.dekube("restore", "--force", archive).Must(t)
	clone.dekube("up").Must(t)
	ct.Equal(t, "the clone, restored again", clone.shell("db", listing+"; test ! -e /rows/.later"), before)

	other := newFolder(t, "")
	sourcetest.Write(t, other.dir, map[string]string{"in.yaml": ct.Deployment("web", "", "")})
	other.dekube("convert", "-f", "in.yaml").Must(t)
	other.refuses("which this project does not have", "restore", "--force", archive)
}
