//go:build e2e

package release_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestANamedVolumeOutlivesTheState(t *testing.T) {
	a := newApp(t, "volumes: {data: {driver: local}}")
	a.chart("app", `{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: {{ .Values.password | default (randAlphaNum 16) | quote }} } }`,
		pod("db", "[ -e /d/password ] || echo $PASSWORD >/d/password; sleep 999", "env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password} } }]"))
	// The engine gives a volume's age in whole seconds.
	loseState := func() {
		time.Sleep(2 * time.Second)
		for _, name := range []string{".dekube/state", "secrets"} {
			if err := os.RemoveAll(filepath.Join(a.dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	a.must("chart", "./app")
	a.compose("up", "--wait").Must(t)
	a.must("up")
	password, started := a.exec("db", "cat /d/password"), a.started("db")

	loseState()
	a.fails([]string{"up"}, "Secret default/db, key password", "claim default/data", "volume "+a.name+"_data")
	a.must("convert")
	a.fails([]string{"up"}, "Secret default/db, key password")
	a.equal("the container", a.started("db"), started)
	a.must("up", "./app", "--set", "password="+password)
	a.equal("the password", a.exec("db", "echo $PASSWORD"), password)

	loseState()
	a.must("up", "./app", "--secrets-change=replace")
	a.must("up")
	a.equal("the password", a.exec("db", "echo $PASSWORD"), strings.TrimSpace(a.must("secret", "db", "password").Stdout))

	a.exec("db", "rm /d/password")
	loseState()
	a.must("up")
	a.must("up")
}
