//go:build e2e

package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dekube/test/lab"
)

const (
	generatedSecret = `{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: {{ .Values.password | default (randAlphaNum 16) | quote }} } }`
	usesSecret      = "env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password} } }]"
)

func (a *app) loseState() {
	time.Sleep(2 * time.Second) // The engine gives a volume's age in whole seconds.
	for _, name := range []string{".dekube/state", "secrets"} {
		if err := os.RemoveAll(filepath.Join(a.dir, name)); err != nil {
			a.t.Fatal(err)
		}
	}
}

func TestANamedVolumeOutlivesTheState(t *testing.T) {
	a := newApp(t, "volumes: {data: {driver: local}}")
	a.chart("app", generatedSecret, pod("db", "[ -e /d/password ] || echo $PASSWORD >/d/password; sleep 999", usesSecret))
	a.must("chart", "./app")
	a.compose("up", "--wait").Must(t)
	a.must("up")
	password, started := a.exec("db", "cat /d/password"), a.started("db")

	a.loseState()
	a.fails([]string{"up", "--report", "json"}, `dekube up"`, "Secret default/db, key password", "claim default/data", "volume "+a.name+"_data")
	a.has(a.must("convert").Output(), " up\n", "This copy has new passwords")
	a.fails([]string{"up"}, "Secret default/db, key password")
	a.equal("the container", a.started("db"), started)
	a.must("up", "./app", "--set", "password="+password)
	a.equal("the password", a.exec("db", "echo $PASSWORD"), password)

	a.loseState()
	a.must("up", "./app", "--secrets-change=replace")
	a.must("up")
	a.equal("the password", a.exec("db", "echo $PASSWORD"), strings.TrimSpace(a.must("secret", "db", "password").Stdout))

	a.exec("db", "rm /d/password")
	a.loseState()
	a.must("up")
	a.must("up")
}

func TestAStacksVolumeOnAnotherNode(t *testing.T) {
	t.Parallel()
	a := &app{t: t, engine: lab.Swarm(t), dir: t.TempDir(), program: lab.Dekube}
	// No node fits, so this engine never has the volume.
	a.chart("app", generatedSecret, strings.Replace(pod("db", "sleep 999", usesSecret), "volumes:", "nodeName: elsewhere, volumes:", 1))
	a.fails([]string{"up", "./app", "--target", "swarm", "--timeout", "3s"}, "not ready in time")
	a.loseState()
	a.fails([]string{"up"}, "Secret default/db, key password", "volume app_data")
}

func TestAVolumeThatWasMadeBeforehand(t *testing.T) {
	a := newApp(t, "")
	a.write("dekube.yaml", "{name: "+a.name+", volumes: {data: {external: true, name: "+a.name+"}}}")
	a.docker("volume", "create", a.name)
	time.Sleep(2 * time.Second)
	a.chart("app", generatedSecret, pod("db", "touch /d/rows; sleep 999", usesSecret))
	a.must("up", "./app")
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	a.must("backup", file)
	a.must("restore", "--force", file)
	a.must("up")
	a.must("down")
	a.docker("volume", "rm", a.name)
}
