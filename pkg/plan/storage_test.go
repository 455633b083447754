package plan_test

import (
	"strings"
	"testing"

	ct "dekube/internal/converttest"
)

func statefulSet(name, replicas string) string {
	return ct.Workload("StatefulSet", name, "replicas: "+replicas+", volumeClaimTemplates: [{metadata: {name: data}}]", "", "volumeMounts: [{name: data, mountPath: /data}]")
}

func claiming(name, claim string) string {
	return ct.Deployment(name, "volumes: [{name: v, persistentVolumeClaim: {claimName: "+claim+"}}]", "volumeMounts: [{name: v, mountPath: /data}]")
}

func wantSources(t *testing.T, f *ct.Folder, want map[string]string) {
	t.Helper()
	p := f.Load()
	for service, source := range want {
		ct.Equal(t, service, ct.Mounts(p.Services[service])["/data"], source)
	}
}

func TestFirstRunListsEveryClaim(t *testing.T) {
	f, _ := ct.Convert(t, "", statefulSet("db", "1"), claiming("a/web", "files"), claiming("b/other", "files"))
	_, volumes, _ := strings.Cut(f.Read("dekube.yaml"), "volumes:\n")
	ct.Equal(t, "volumes", volumes, "  b/files:\n    host_path: files_b\n  data-db-0:\n    host_path: data-db-0\n  files:\n    host_path: files\n")
	wantSources(t, f, map[string]string{"db": "./data/data-db-0", "web": "./data/files", "other": "./data/files_b"})
}

func TestEntriesInTheConfiguration(t *testing.T) {
	f, p := ct.Convert(t, `
volume_root: store
volumes:
  bare: {host_path: sub/bare}
  relative: {host_path: ./here}
  placed: {host_path: $volume_root/placed-here}
  named: {driver: local, driver_opts: {type: nfs}}
  gone: {host_path: gone}`,
		claiming("a", "bare"), claiming("b", "relative"), claiming("c", "placed"), claiming("d", "named"), claiming("e", "unlisted"))
	wantSources(t, f, map[string]string{"a": "./store/sub/bare", "b": "./here", "c": "./store/placed-here", "d": "named", "e": "./store/unlisted"})
	ct.Equal(t, "settings", p.Volumes["named"].DriverOpts["type"], "nfs")
	f.WantReported("volume-key-stale", "dekube.yaml:8: volumes.gone")
	ct.Equal(t, "hidden from git", strings.HasSuffix(f.Read("store/.gitignore"), "\n*\n"), true)
}

func TestLaterInputNeverMovesData(t *testing.T) {
	f, _ := ct.Convert(t, "volumes: {data: {host_path: old-place}}", statefulSet("db", "1"), claiming("m/web", "files"))
	f.Convert(statefulSet("db", "2"), statefulSet("cache", "1"), claiming("m/web", "files"), claiming("a/first", "files"))
	wantSources(t, f, map[string]string{
		"db": "./data/old-place", "db-1": "./data/data-db-1", "cache": "./data/data-cache-0", "web": "./data/files", "first": "./data/files_a",
	})
	f.Convert(claiming("a/first", "files"))
	wantSources(t, f, map[string]string{"first": "./data/files_a"})
}

func TestTwoClaimsNeverShareAFolder(t *testing.T) {
	f, _ := ct.Convert(t, "volumes: {data: {host_path: shared}}", statefulSet("a", "1"), statefulSet("b", "1"))
	wantSources(t, f, map[string]string{"a": "./data/data-a-0", "b": "./data/data-b-0"})
	f.WantReported("volume-key-ambiguous", "2 claims")

	err := ct.New(t, "volumes: {one: {host_path: ./data/two/}}").Try(claiming("a", "one"), claiming("b", "two"))
	ct.Fails(t, err, "dekube.yaml:1", "demo/one and demo/two would share the folder ./data/two")
}
