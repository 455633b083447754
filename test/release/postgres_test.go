//go:build e2e

package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dekube/pkg/config"
	"dekube/test/lab"
)

func TestTheLifeOfAChartWithPostgreSQL(t *testing.T) {
	t.Parallel()
	for kind, helm := range map[lab.Kind]int{lab.Docker20: 3, lab.Docker26: 4} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			life(t, lab.StartEngine(t, kind), lab.HelmWithPlugin(t, helm), kind == lab.Docker26)
		})
	}
}

func life(t *testing.T, engine *lab.Engine, helm *lab.Helm, recent bool) {
	engine.EnsureImages(t, "postgresql:test", config.Default().HelperImages.Busybox, config.Default().HelperImages.HAProxy)
	a := &app{t: t, engine: engine, dir: t.TempDir(), name: "ledger", program: func(args ...string) lab.Command {
		return helm.Command(append([]string{"compose"}, args...)...)
	}}
	lab.Program("cp", "-r", "testdata/ledger", filepath.Join(a.dir, "chart")).Must(t)
	git := func(dir string, args ...string) string {
		return lab.Program(append([]string{"git", "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...).In(dir).Must(t).Stdout
	}
	git(a.dir, "init", "-q")
	events := func(a *app) string {
		return a.exec("web", `psql -Atc "select string_agg(event, '; ' order by id) from events"`)
	}
	page := func(address string) string { return engine.Get(t, address, "http://localhost/") }
	const web, seeded = "127.0.0.1:8080", "seeded for hello"

	t.Log("install")
	said := a.must("up", "./chart").Output()
	password := a.must("secret", "db", "password").Stdout
	a.has(said, "http://"+web, "helm compose secret db password", "helm compose notes")
	a.equal("the page", page(web), "hello")
	a.equal("events", events(a), seeded)
	a.equal("the password", a.exec("web", "echo $PGPASSWORD"), password)
	a.equal("notes", a.must("notes").Stdout, "Revision 1 of ledger says hello.")
	if status := a.status(); !status.Ready || len(status.Pods) != 4 || status.Pods[0].Name != "db-0" || status.Pods[0].IP == "" {
		t.Errorf("status: %+v", status)
	}
	if strings.Contains(a.read("dekube.yaml"), "engine: 26") != recent || strings.Contains(a.read("compose.yml"), "start_interval") != recent {
		t.Errorf("the engine is not recorded or not used:\n%s", a.read("dekube.yaml"))
	}
	database, serving := a.started("db"), a.started("web")
	a.must("up")
	a.equal("web after an up with nothing to do", a.started("web"), serving)

	t.Log("a values change")
	a.write("chart/values.yaml", "{greeting: hi, migration: select 1, worker: false, rows: 1}")
	a.must("up")
	upgraded := seeded + "; pre hi while web says hello; post hi while web says hi"
	a.equal("events", events(a), upgraded)
	a.equal("what lookup found", a.exec("web", "echo $FORMERLY"), "hello")
	a.equal("the removed worker", a.docker("ps", "--all", "--quiet", "--filter", "name=worker"), "")
	a.equal("notes", a.must("notes").Stdout, "Revision 2 of ledger says hi.")
	serving = a.started("web")
	a.must("up")
	a.equal("web after an up with nothing to do", a.started("web"), serving)
	git(a.dir, "add", "-A")
	git(a.dir, "commit", "-qm", "Upgrade")
	a.must("--check")

	t.Log("a failed upgrade")
	said = a.fails([]string{"up", "--set", "greeting=broken,migration=alter table nowhere add x int"},
		"pre-upgrade hook failed", "Job default/schema", "container migrate", `relation "nowhere" does not exist`, "connecting with ***")
	if strings.Contains(said, password) {
		t.Errorf("the password is shown:\n%s", said)
	}
	a.equal("the page", page(web), "hi")
	a.equal("web", a.started("web"), serving)
	a.equal("git status", git(a.dir, "status", "--porcelain"), "")

	t.Log("a good upgrade, converted beforehand")
	a.write("chart/values.yaml", "{greeting: hey, migration: alter table entries add if not exists note text, worker: false, rows: 1}")
	a.must()
	a.must("up")
	a.has(events(a), upgraded+"; pre hey while ", "; post hey while web says hey")
	a.equal("the page", page(web), "hey")
	a.equal("the entries", a.exec("web", "psql -Atc 'select amount, note from entries'"), "1|")
	a.equal("the database", a.started("db"), database)

	t.Log("test")
	a.has(a.must("test").Stdout, "Succeeded  Pod default/rows")
	a.exec("web", "psql -c 'insert into entries values (2)'")
	a.fails([]string{"test"}, "Failed     Pod default/rows", "found 2 rows")

	t.Log("a teammate's clone")
	git(a.dir, "add", "-A")
	git(a.dir, "commit", "-qm", "Migrate")
	clone := *a
	clone.dir = filepath.Join(t.TempDir(), "clone")
	git(a.dir, "clone", "-q", ".", clone.dir)
	clone.fails([]string{"up"}, "was started from "+a.dir, "--project-name")
	clone.name = "review"
	clone.must("up", "--project-name", clone.name)
	a.equal("the copy's page", page(strings.TrimPrefix(clone.status("--project-name", clone.name).Addresses[0].URL, "http://")), "hey")
	a.equal("the copy's events", events(&clone), "seeded for hey")
	clone.must("down", "--project-name", clone.name, "--data", "--yes")
	a.must("down")
	clone.name = a.name
	clone.must("up")
	a.equal("the clone's events", events(&clone), "seeded for hey")
	a.equal("the clone's git status", git(clone.dir, "status", "--porcelain"), "")
	if clone.must("secret", "db", "password").Stdout == password {
		t.Error("the clone has the same password")
	}
	clone.must("down")

	t.Log("down --data")
	a.fails([]string{"down", "--data"}, "data/data-db-0", "--yes")
	a.must("down", "--data", "--yes")
	if _, err := os.Stat(filepath.Join(a.dir, "data", "data-db-0")); err == nil {
		t.Error("the claim is still there")
	}
	a.equal("files with the password", lab.Program("grep", "-rlF", password, a.dir).Run(t).Stdout, "")
	a.equal("what is left on the engine", a.docker("ps", "--all", "--quiet")+a.docker("volume", "ls", "--quiet")+a.docker("network", "ls", "--quiet", "--filter", "type=custom"), "")
	a.must("up")
	a.equal("events", events(a), "seeded for hey")
	a.equal("git status", git(a.dir, "status", "--porcelain"), "")
}
