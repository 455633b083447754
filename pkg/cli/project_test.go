package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func writeChart(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
		"templates/all.yaml": `{{ $_ := set .Values "password" (randAlphaNum 20) }}
{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: "{{ .Values.password }}", user: admin}}
---
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: c, image: app, args: ["upgrade={{ .Release.IsUpgrade }}"]}]}}
{{ if .Release.IsUpgrade }}
---
{apiVersion: v1, kind: Pod, metadata: {name: migrate, annotations: {helm.sh/hook: pre-upgrade}}, spec: {restartPolicy: Never, containers: [{name: c, image: app}]}}
{{ end }}`,
		"templates/NOTES.txt": "Release {{ .Release.Name }} has the token {{ randAlphaNum 12 | b64enc }}.",
	} {
		file := filepath.Join("app", name)
		if os.MkdirAll(filepath.Dir(file), 0o755) != nil || os.WriteFile(file, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", file)
		}
	}
}

func helm(t *testing.T, line string, wantCode int) string {
	t.Helper()
	out, messages, code := typed(t, programName, strings.Fields(helmArgument+" "+line)...)
	if code != wantCode {
		t.Fatalf("%s: exit %d, want %d\n%s%s", line, code, wantCode, out, messages)
	}
	if code != ExitDone {
		return messages
	}
	return out
}

func TestACommandsNameCanNameARelease(t *testing.T) {
	writeChart(t)
	for line, release := range map[string]string{
		"test ./app --output-dir a": "test", "--output-dir b status --no-hooks ./app": "status", "--output-dir c -- up ./app": "up", "help ./app --output-dir d": "help",
	} {
		helm(t, line, ExitDone)
		_, folder, _ := strings.Cut(line, "--output-dir ")
		if notes := helm(t, "notes --output-dir "+folder[:1], ExitDone); notes != "Release "+release+" has the token ***.\n" {
			t.Errorf("%s: the notes are %q", line, notes)
		}
	}
}

func TestSecret(t *testing.T) {
	writeChart(t)
	helm(t, "./app --output-dir out", ExitDone)
	password := helm(t, "secret db password --output-dir out", ExitDone)
	if len(password) != 20 || helm(t, "secret default/db user --output-dir out", ExitDone) != "admin" {
		t.Errorf("the password is %q", password)
	}
	if got := strings.Join(strings.Fields(helm(t, "secret --output-dir out", ExitDone)), " "); got != "SECRET KEY BYTES GENERATED db password 20 yes db user 5 no" {
		t.Errorf("the list is %q", got)
	}
	for line, want := range map[string]string{
		"secret bd --output-dir out": `the nearest is "db"`, "secret db pass --output-dir out": "choose from password, user",
		"secret": "holds no project", "secret --output-dir out --project-name x": "no copy named x",
	} {
		if got := helm(t, line, ExitFailed); !strings.Contains(got, want) {
			t.Errorf("%s: %s", line, got)
		}
	}
}

func TestThePublicFilesAreAnInstallWithUpgradeHooks(t *testing.T) {
	writeChart(t)
	for flags, want := range map[string]string{"": "upgrade=false", "--is-upgrade": "upgrade=true"} {
		helm(t, "./app --output-dir out "+flags, ExitDone)
		if text, _ := os.ReadFile("out/compose.yml"); !strings.Contains(string(text), want) || !strings.Contains(string(text), "profiles: [pre-upgrade]") {
			t.Errorf("with %q:\n%s", flags, text)
		}
	}
}

func TestMissingDockerChangesNothing(t *testing.T) {
	writeChart(t)
	t.Setenv("PATH", t.TempDir())
	if got := helm(t, "up ./app --output-dir out", ExitFailed); !strings.Contains(got, "install Docker") || strings.Count(got, "\n") != 1 {
		t.Errorf("got %q", got)
	}
	if _, err := os.Stat("out"); err == nil {
		t.Error("the folder was made")
	}
}
