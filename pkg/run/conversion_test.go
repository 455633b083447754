package run_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	ct "dekube/internal/converttest"
)

const password = "hunter2-hunter2"

func shop(keys string) []string {
	return []string{
		ct.Object("v1", "ConfigMap", "conf", "data: {"+keys+"}"),
		ct.Object("v1", "Secret", "db", "stringData: {password: "+password+"}"),
		ct.Deployment("web", "volumes: [{name: c, configMap: {name: conf}}, {name: s, secret: {secretName: db}}, {name: d, persistentVolumeClaim: {claimName: data}}]",
			"env: [{name: COPIED, value: 'db://"+password+"'}], volumeMounts: [{name: c, mountPath: /c}, {name: s, mountPath: /s}, {name: d, mountPath: /d}]"),
	}
}

func TestSecretsStayInPrivateFolders(t *testing.T) {
	f, _ := ct.Convert(t, "", shop("a: A")...)
	for name, content := range snapshot(t, f.Dir) {
		if strings.Contains(content, password) && !strings.HasPrefix(name, "secrets/") && name != ".dekube/state/state.json" {
			t.Errorf("%s holds the password", name)
		}
	}
	for _, private := range []string{"secrets", ".dekube/state", "data"} {
		info, err := os.Stat(filepath.Join(f.Dir, private))
		if err != nil || info.Mode().Perm() != 0o700 || !strings.HasSuffix(f.Read(private+"/.gitignore"), "\n*\n") {
			t.Errorf("%s is not private: %v, %v", private, info, err)
		}
	}
}

func TestDryRunShowsAMaskedDiffAndWritesNothing(t *testing.T) {
	f, _ := ct.Convert(t, "", shop("a: old")...)
	f.Write("compose.yml", "mine: "+password+"-2\n")
	before := snapshot(t, f.Dir)
	var diff strings.Builder
	f.Conversion.Diff, f.Conversion.Force = &diff, true
	if err := f.Try(strings.ReplaceAll(strings.Join(shop("a: new"), "\n---\n"), password, password+"-2")); err != nil {
		t.Fatal(err)
	}
	ct.Equal(t, "the folder", snapshot(t, f.Dir), before)
	for text, want := range map[string]bool{"-old\n": true, "+new\n": true, "-mine: ***\n": true, "+++ b/secrets/db/password": true, password: false} {
		if strings.Contains(diff.String(), text) != want {
			t.Errorf("the diff holds %q: %t\n%s", text, !want, diff.String())
		}
	}
}

func TestOnlyOurOwnFilesAreRemovedOrOverwritten(t *testing.T) {
	f, _ := ct.Convert(t, "", shop("a: A, b: B")...)
	f.Write("configmaps/conf/mine", "mine")
	f.Write("data/data/rows", "rows")
	f.Convert(shop("a: A")...)
	ct.Equal(t, "removed", f.Summary.Files.Removed, []string{"configmaps/conf/b"})

	f.Write("configmaps/conf/a", "edited")
	before := snapshot(t, f.Dir)
	ct.Fails(t, f.Try(shop("a: A, mine: theirs")...), "configmaps/conf/a was edited", "configmaps/conf/mine was not written by dekube", "--force")
	ct.Fails(t, f.Try(ct.Deployment("other", "", "")), "configmaps/conf/a was edited")
	ct.Equal(t, "after the refusals", snapshot(t, f.Dir), before)

	f.Conversion.Force = true
	f.Convert(ct.Deployment("other", "", ""))
	ct.Equal(t, "the user's files", f.Read("configmaps/conf/mine")+f.Read("data/data/rows"), "minerows")
	if _, err := os.Stat(filepath.Join(f.Dir, "secrets")); err == nil {
		t.Error("secrets/ outlived its files")
	}
}

func TestAFileCanBecomeAFolderAndBack(t *testing.T) {
	f := ct.New(t, "")
	for _, path := range []string{"a", "a/b/c", "a", "a/b"} {
		f.Convert(strings.Replace(strings.Join(shop("k: v"), "\n---\n"), "configMap: {name: conf}", "configMap: {name: conf, items: [{key: k, path: "+path+"}]}", 1))
		ct.Equal(t, path, f.Read("configmaps/conf/"+path), "v")
	}
}

func TestNoWriteFollowsALink(t *testing.T) {
	for _, link := range []string{"secrets", "configmaps/conf", ".dekube", ".dekube/state", "compose.yml", "data", "dekube.yaml"} {
		f, outside := ct.New(t, ""), t.TempDir()
		target := outside
		if filepath.Ext(link) != link && filepath.Ext(link) != "" {
			target = filepath.Join(outside, "file")
		}
		path := filepath.Join(f.Dir, link)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.Symlink(target, path) != nil {
			t.Fatal("cannot make the link", err)
		}
		f.Conversion.Force = true
		_ = f.Try(shop("a: A")...)
		if entries, err := os.ReadDir(outside); err != nil || len(entries) > 0 {
			t.Errorf("through %s: %v, %v", link, entries, err)
		}
	}
}

func TestNothingIsMountedThroughALink(t *testing.T) {
	pod := ct.Deployment("app", "volumes: [{name: d, persistentVolumeClaim: {claimName: rows}}, {name: e}]",
		"volumeMounts: [{name: d, mountPath: /d}, {name: e, mountPath: /e}, {name: e, mountPath: /part, subPath: part}]")
	for _, link := range []string{"data", "data/rows", ".dekube/state/pods", ".dekube/state/pods/app/e"} {
		f := ct.New(t, "volume_root: ./data")
		path := filepath.Join(f.Dir, link)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil || os.Symlink(t.TempDir(), path) != nil {
			t.Fatal("cannot make the link", err)
		}
		ct.Fails(t, f.Try(pod), link+" is a symbolic link")
	}
}

func TestFailureLeavesTheLastOutputWhole(t *testing.T) {
	f, _ := ct.Convert(t, "", shop("a: A")...)
	before := snapshot(t, f.Dir)
	f.Conversion.Strict = true
	ct.Fails(t, f.Try(append(shop("a: B"), ct.Object("example.com/v1", "Thing", "t", ""))...), "--strict")
	f.Conversion.Strict = false
	ct.Fails(t, f.Try(shop("a: B")[1:]...), "nothing is left to convert")
	ct.Equal(t, "the folder", snapshot(t, f.Dir), before)

	// No file system takes this name, which only shows after other files are in place.
	tooLong := strings.Replace(strings.Join(shop("a: B"), "\n---\n"), "secretName: db", "secretName: db, items: [{key: password, path: new/"+strings.Repeat("x", 300)+"}]", 1)
	ct.Fails(t, f.Try(tooLong), "name too long")
	after := snapshot(t, f.Dir)
	// These two go in place before the files that they describe, and stay.
	for _, name := range []string{".dekube/state/files.json", ".dekube/state/state.json"} {
		delete(before, name)
		delete(after, name)
	}
	ct.Equal(t, "the folder after a failed write", after, before)
	f.Convert(shop("a: C")...)
}

func TestFailedFirstRunLeavesNoTrace(t *testing.T) {
	f := ct.New(t, "")
	f.Conversion.OutputDir = filepath.Join(f.Dir, "new", "out")
	ct.Fails(t, f.Try("kind: ["), "malformed YAML")
	if entries, err := os.ReadDir(f.Dir); err != nil || len(entries) > 0 {
		t.Errorf("got %v, %v", entries, err)
	}
}

func TestRunsAtOnceShareOneState(t *testing.T) {
	f := ct.New(t, "")
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			other := *f
			if err := other.Try(shop("a: A")...); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	f.Convert(shop("a: A")...)
	ct.Equal(t, "files that the next run changes", f.Summary.Files.Written, nil)
}
