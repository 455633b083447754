package revision_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "dekube/internal/converttest"
	"dekube/pkg/builtin"
	"dekube/pkg/convert"
	"dekube/pkg/passwords"
)

// job reads a file and a variable.
func job(hook, script, variable string) []string {
	return []string{
		Object("v1", "ConfigMap", "script", "data: {run: "+script+"}"), Object("v1", "Secret", "login", "stringData: {PIN: "+variable+"}"),
		strings.Replace(Workload("Job", "migrate", "", "restartPolicy: Never, securityContext: {runAsUser: 5}, volumes: [{name: s, configMap: {name: script}}, {name: d, persistentVolumeClaim: {claimName: d}}]",
			"command: [/s/run], envFrom: [{secretRef: {name: login}}], volumeMounts: [{name: s, mountPath: /s}, {name: d, mountPath: /d}]"), "namespace: demo", "namespace: demo, annotations: {helm.sh/hook: '"+hook+"'}", 1),
	}
}

var marked = regexp.MustCompile(`RECORDS=(\w+):|--record=(\w+)|__marks_([0-9a-f]+)_`)

// markOf gives what the Job's success is recorded under.
func markOf(t *testing.T, f *Folder, input []string) string {
	t.Helper()
	if err := f.Try(input...); err != nil {
		t.Fatal(err)
	}
	// A private file has the last word, and an old mark stands for the record that it is renamed to.
	for _, name := range []string{"secrets/_services/_marks.env", "secrets/_services/_names.yml", "secrets/_services/migrate.yml", "compose.yml"} {
		text, _ := os.ReadFile(filepath.Join(f.Dir, name))
		if found := marked.FindStringSubmatch(string(text)); found != nil {
			return strings.Join(found[1:], "")
		}
	}
	t.Fatal("no mark")
	return ""
}

func TestOnlyAnUpgradeHookFollowsWhatItReads(t *testing.T) {
	for target, pipeline := range builtin.Targets() {
		for hook, follows := range map[string]bool{"": false, "post-install": false, "post-install,post-upgrade": true} {
			f := New(t, "")
			f.Pipeline = func() *convert.Pipeline { return pipeline }
			f.Conversion.SecretsChange = passwords.Replace
			first := markOf(t, f, job(hook, "one", "a"))
			Equal(t, target+" "+hook+": again", markOf(t, f, job(hook, "one", "a")), first)
			Equal(t, target+" "+hook+": a file", markOf(t, f, job(hook, "two", "a")) != first, follows)
			Equal(t, target+" "+hook+": a variable", markOf(t, f, job(hook, "one", "b")) != first, follows)
		}
	}
}

// The marks are those that release 0.1.0 gives this input and this state.
func TestMarksOfFormatVersion1Hold(t *testing.T) {
	for _, c := range []struct{ target, hook, mark string }{
		{"compose", "", "9b08dbd291467d31"}, {"compose", "post-install,post-upgrade", "72846f4106db8ea0"}, {"swarm", "", "1a1e7dd7"}, {"swarm", "post-install,post-upgrade", "1a1e7dd7"},
	} {
		f := New(t, "name: test")
		f.Pipeline = func() *convert.Pipeline { return builtin.Targets()[c.target] }
		Equal(t, "making the folder", os.MkdirAll(filepath.Join(f.Dir, ".dekube/state"), 0o700), nil)
		f.Write(".dekube/state/state.json", `{"version": 1, "key": "a2V5", "entries": {}}`)
		for range 2 {
			Equal(t, c.target+" "+c.hook, markOf(t, f, job(c.hook, "one", "a")), c.mark)
		}
		Equal(t, "after a change", markOf(t, f, job(c.hook, "two", "a")) != c.mark, c.hook != "")
	}
}
