package run_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

func claiming(name, claim string) string {
	return ct.Deployment(name, "volumes: [{name: v, persistentVolumeClaim: {claimName: "+claim+"}}]", "volumeMounts: [{name: v, mountPath: /data}]")
}

func TestDataThatIsLeftBehindIsNamed(t *testing.T) {
	for change, c := range map[string]struct{ settings, workload, folder, entry string }{
		"another name":      {"", claiming("db", "renamed"), "./data/renamed", "demo/renamed: {host_path: ./data/rows}"},
		"another namespace": {"", claiming("other/db", "rows"), "./data/rows_other", "other/rows: {host_path: ./data/rows}"},
		"another root":      {"volume_root: ./vol", claiming("db", "rows"), "./vol/rows", "demo/rows: {host_path: ./data/rows}"},
	} {
		f, _ := ct.Convert(t, "name: p", claiming("db", "rows"))
		f.Write("data/rows/table", "x")
		f.Write("dekube.yaml", c.settings)
		ct.Equal(t, change, ct.Mounts(f.Convert(c.workload).Services["db"])["/data"], c.folder)
		f.WantReported("data-left-behind", c.entry)
		ct.Equal(t, change+": still ignored", strings.Contains(f.Read(".gitignore"), "\n/data/rows/\n"), true)

		f.Write("dekube.yaml", c.settings+"\nvolumes: {"+c.entry+"}")
		ct.Equal(t, change+": by the remedy", ct.Mounts(f.Convert(c.workload).Services["db"])["/data"], "./data/rows")
		ct.Equal(t, change+": warnings then", f.Reported("data-left-behind"), nil)
	}
}

func TestATemplatesEntryStaysWithItsClaim(t *testing.T) {
	set := func(name string) string {
		return ct.Workload("StatefulSet", name, "volumeClaimTemplates: [{metadata: {name: data}}]", "", "volumeMounts: [{name: data, mountPath: /data}]")
	}
	f, _ := ct.Convert(t, "volumes: {data: {host_path: rows}}", set("one"))
	ct.Equal(t, "the next set", ct.Mounts(f.Convert(set("two")).Services["two"])["/data"], "./data/data-two-0")
	ct.Equal(t, "a claim named as the folder", ct.Mounts(f.Convert(claiming("db", "rows")).Services["db"])["/data"], "./data/rows_demo")
}

func TestClaimsOfFormatVersion1KeepTheirFolders(t *testing.T) {
	f := ct.New(t, "name: p")
	ct.Equal(t, "making folders", errors.Join(os.MkdirAll(filepath.Join(f.Dir, ".dekube/state"), 0o700), os.MkdirAll(filepath.Join(f.Dir, "data/files_a/x"), 0o700)), nil)
	f.Write(".dekube/state/state.json", `{"version": 1, "key": "a2V5", "entries": {"claims": {"m/files": {"name": "files"}, "a/files": {"name": "files_a"}}}}`)
	for range 2 {
		p := f.Convert(claiming("a/first", "files"), claiming("m/web", "files"))
		ct.Equal(t, "folders", []string{ct.Mounts(p.Services["first"])["/data"], ct.Mounts(p.Services["web"])["/data"]}, []string{"./data/files_a", "./data/files"})
	}
}

func TestFoldersThatTheUserMakesLaterAreNotTaken(t *testing.T) {
	f, _ := ct.Convert(t, "", ct.Deployment("web", "", ""))
	ct.Equal(t, "making folders", errors.Join(os.MkdirAll(filepath.Join(f.Dir, "data/rows"), 0o755), os.Mkdir(filepath.Join(f.Dir, "secrets"), 0o755)), nil)
	f.Write("data/rows/mine", "x")
	f.Write("secrets/mine", "x")
	ct.Fails(t, f.Try(claiming("db", "rows")), "would take over ./data/rows", "volume_root")
	ct.Fails(t, f.Try(shop("a: A")...), "holds files of yours", "secrets_root")
}
