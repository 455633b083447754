//go:build e2e

package sources_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dekube/pkg/source/chart"
	"dekube/pkg/source/sourcetest"
	"dekube/test/lab"
)

// serve packages the chart, and serves it as a repository and as an OCI registry. Both want a password.
func serve(t *testing.T) (archive string, server *httptest.Server) {
	folder, routes := t.TempDir(), http.NewServeMux()
	archive = filepath.Join(folder, "umbrella-1.2.3.tgz")
	lab.Program("helm", "package", umbrella, "--destination", folder).Must(t)
	lab.Program("helm", "repo", "index", folder).Must(t)
	routes.Handle("/", http.FileServer(http.Dir(folder)))

	content, err := os.ReadFile(archive)
	if err != nil {
		t.Fatal(err)
	}
	put := func(mediaType string, data []byte, kind string, names ...string) (descriptor string) {
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
		for _, name := range append(names, digest) {
			routes.HandleFunc("/v2/charts/umbrella/"+kind+"/"+name, func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", mediaType)
				w.Header().Set("Content-Length", fmt.Sprint(len(data)))
				w.Header().Set("Docker-Content-Digest", digest)
				_, _ = w.Write(data)
			})
		}
		return fmt.Sprintf(`{"mediaType":%q,"digest":%q,"size":%d}`, mediaType, digest, len(data))
	}
	put("application/vnd.oci.image.manifest.v1+json", fmt.Appendf(nil, `{"schemaVersion":2,"config":%s,"layers":[%s]}`,
		put("application/vnd.cncf.helm.config.v1+json", []byte(`{"name":"umbrella","version":"1.2.3"}`), "blobs"),
		put("application/vnd.cncf.helm.chart.content.v1.tar+gzip", content, "blobs")), "manifests", "1.2.3", "v1.3.0")
	routes.HandleFunc("/v2/charts/umbrella/tags/list", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, `{"tags":["1.2.3","v1.3.0"]}`) })
	routes.HandleFunc("/v2/{$}", func(http.ResponseWriter, *http.Request) {})

	server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "open-sesame" {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return archive, server
}

func TestLocations(t *testing.T) {
	isolateHelm(t)
	archive, server := serve(t)
	host, login := strings.TrimPrefix(server.URL, "http://"), []string{"--username", "me", "--password", "open-sesame"}
	same := func(name string, l chart.Location, flags ...string) {
		t.Run(name, func(t *testing.T) { sameAsHelm(t, chart.Source{Location: l}, flags...) })
	}
	same("archive", chart.Location{Chart: archive})
	same("URL", chart.Location{Chart: server.URL + "/umbrella-1.2.3.tgz", Username: "me", Password: "open-sesame"}, login...)
	same("--repo", chart.Location{Chart: "umbrella", Repo: server.URL, Version: "1.x", Username: "me", Password: "open-sesame"},
		append(login, "--repo", server.URL, "--version", "1.x")...)

	// From here on, the passwords are those that Helm has saved.
	lab.Program(append([]string{"helm", "repo", "add", "ours", server.URL}, login...)...).Must(t)
	lab.Program(append([]string{"helm", "registry", "login", host, "--plain-http"}, login...)...).Must(t)
	same("repository", chart.Location{Chart: "ours/umbrella"})
	same("registry", chart.Location{Chart: "oci://" + host + "/charts/umbrella", PlainHTTP: true}, "--plain-http")

	// A manifest that asks for plain HTTP gets no saved login, so only a registry that needs none serves it.
	public := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.SetBasicAuth("me", "open-sesame")
		server.Config.Handler.ServeHTTP(w, r)
	}))
	defer public.Close()
	for _, ref := range []string{"semver: 1.3.x", "tag: 1.2.3"} {
		for address, served := range map[string]bool{host: false, public.Listener.Addr().String(): true} {
			flux := sourcetest.Folder(t, map[string]string{"release.yaml": `
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: o}, spec: {url: "oci://` + address + `/charts/umbrella", insecure: true, ref: {` + ref + `}}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app}, spec: {chartRef: {kind: OCIRepository, name: o}}}`})
			result := lab.Dekube("convert", "-f", flux, "--output-dir", t.TempDir()).Run(t)
			if (result.ExitCode == 0) != served || strings.Contains(result.Stderr, "cannot be fetched") == served {
				t.Errorf("%s from %s: exit %d: %s", ref, address, result.ExitCode, result.Stderr)
			}
		}
	}

	parent := sourcetest.Folder(t, map[string]string{
		"Chart.yaml": "apiVersion: v2\nname: parent\nversion: 1.0.0\ndependencies: [{name: umbrella, version: 1.2.3, repository: '" + server.URL + "'}]",
	})
	for _, failure := range [][]string{
		{"--dependency-update", parent}, {"check its name and --version", "ours/umbrella", "--version", "9"},
		{"cannot be fetched", "http://me:wrong-password@" + host + "/umbrella-1.2.3.tgz"},
		{"cannot be fetched", "umbrella", "--repo", "http://me:wrong-password@" + host},
	} {
		result := lab.Dekube(append([]string{"chart", "--output-dir", t.TempDir()}, failure[1:]...)...).Run(t)
		if result.ExitCode != 1 || !strings.Contains(result.Stderr, failure[0]) || strings.Contains(result.Stderr, "wrong-password") {
			t.Errorf("%v: exit %d: %s", failure[1:], result.ExitCode, result.Stderr)
		}
	}
	lab.Dekube("chart", parent, "--dependency-update", "--output-dir", t.TempDir()).Must(t)
}
