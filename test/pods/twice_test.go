//go:build e2e

package pods

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dekube/test/lab"
)

func TestStartingTwice(t *testing.T) {
	t.Parallel()
	engine := lab.StartEngine(t, lab.Docker20)
	a := newApp(t, engine, "restarts")
	a.Up(t)
	a.Exec(t, "app", "sh", "-c", "echo note >>/scratch/log")
	running := a.instance(t, "app")

	t.Log("A second up leaves the pods alone, even after the finished containers were pruned.")
	a.Up(t)
	engine.Docker("container", "prune", "--force").Must(t)
	a.Up(t)
	if now := a.instance(t, "app"); now != running {
		t.Errorf("the app was started again: %s, then %s", running, now)
	}
	a.wantOutput(t, "app", "cat /scratch/log", "init note")
	a.wantOutput(t, "cached", "cat /memory/token", "token")
	a.wantData(t, "inits", "init")
	a.wantData(t, "migrations", "before version-1")

	t.Log("After an engine restart, everything comes back by itself.")
	a.Exec(t, "cached", "rm", "/tmp/seen-at-start")
	engine.Restart(t)
	a.wantData(t, "starts", "start start")
	a.wantOutput(t, "app", "cat /scratch/log /key/key", "init note a-private-key")
	a.wantOutput(t, "cached", "cat /tmp/seen-at-start; timeout 3 wget -qO- http://pages/", "token page")
	a.Up(t)
	a.wantOutput(t, "app", "cat /scratch/log", "init note")

	t.Log("After down and up, emptyDirs are empty, claims are whole, and the Job stays done.")
	a.down(t)
	a.Up(t)
	a.wantOutput(t, "app", "cat /scratch/log", "init")
	a.wantData(t, "inits", "init init")
	a.wantData(t, "migrations", "before version-1")

	t.Log("The Job runs again when its spec changes, and when the data is wiped.")
	a.edit(t, "version-1", "version-2")
	a.Up(t)
	a.wantData(t, "migrations", "before version-1 before version-2")
	a.down(t)
	if err := os.RemoveAll(filepath.Join(a.dir, "data")); err != nil {
		t.Fatal(err)
	}
	a.Up(t)
	a.wantData(t, "migrations", "before version-2")
	a.wantData(t, "starts", "start")
}

func TestClaimInNamedVolume(t *testing.T) {
	t.Parallel()
	a := newApp(t, lab.SharedEngine(t), "restarts")
	write(t, filepath.Join(a.dir, "dekube.yaml"), "volumes: {data: {driver: local}}\nexclude: [cached]\n")
	a.convert(t)
	a.Up(t)
	a.down(t)
	a.Up(t)
	a.wantOutput(t, "app", "cat /data/migrations /data/starts", "before version-1 start start")
	a.Compose("down", "--timeout", "0", "--volumes").Must(t)
	a.Up(t)
	a.wantOutput(t, "app", "cat /data/migrations /data/starts", "before version-1 start")
}

func TestChangeRecreatesOnlyItsUsers(t *testing.T) {
	t.Parallel()
	a := newApp(t, lab.SharedEngine(t), "changes")
	a.Up(t)
	for _, change := range []struct{ value, service, command string }{
		{"mounted", "by-file", "cat /value"},
		{"variable", "by-variable", "echo $VALUE"},
		{"seed", "by-init", "cat /work/value"},
	} {
		before := map[string]string{}
		for _, service := range []string{"by-file", "by-variable", "by-init", "bystander"} {
			before[service] = a.instance(t, service)
		}
		a.edit(t, change.value+"-1", change.value+"-2")
		a.Up(t)
		a.wantOutput(t, change.service, change.command, change.value+"-2")
		for service, instance := range before {
			if recreated := a.instance(t, service) != instance; recreated != (service == change.service) {
				t.Errorf("after a change to %s: %s was recreated: %t", change.value, service, recreated)
			}
		}
	}
}

func TestUserWhoIsNotRoot(t *testing.T) {
	t.Parallel()
	home, err := os.MkdirTemp("", "dekube-user-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	manifest := filepath.Join(home, "app.yaml")
	write(t, manifest, read(t, "testdata/restarts.yaml"))
	lab.Program("cp", lab.Binary(), home).Must(t)
	lab.Program("chown", "-R", "4321:4321", home).Must(t)
	convert := lab.Program("setpriv", "--reuid=4321", "--regid=4321", "--clear-groups",
		"sh", "-c", "umask 077; ./kubectl-dekube convert -f app.yaml --output-dir out --secrets-change=replace").In(home).With("HOME=" + home)
	convert.Must(t)
	a := &app{dir: filepath.Join(home, "out")}
	a.Project = lab.SharedEngine(t).Project(t, a.dir)
	a.Up(t)
	a.wantOutput(t, "app", "stat -c '%a %u %g' /key/key", "440 0 2000")

	write(t, manifest, strings.ReplaceAll(read(t, manifest), "a-private-key", "another-key"))
	convert.Must(t)
	a.Up(t)
	a.wantOutput(t, "app", "cat /key/key", "another-key")
	for _, private := range []string{"secrets", ".dekube/state", "data"} {
		if info, err := os.Stat(filepath.Join(a.dir, private)); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("%s is not closed to other users: %v, %v", private, info, err)
		}
	}
}
