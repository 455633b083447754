// Package gitops reads what Flux's HelmReleases and Kustomizations, and Argo CD's Applications, would deploy.
// Manifests are not trusted: one names only charts in a repository, and files inside the repository that it is in.
package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"dekube/pkg/config"
	"dekube/pkg/manifest"
	"dekube/pkg/redact"
	"dekube/pkg/source"
	"dekube/pkg/source/chart"
)

const (
	releaseKind = "HelmRelease.helm.toolkit.fluxcd.io"
	// KustomizationKind is Flux's. What one deploys may hold the sources of any release.
	KustomizationKind = "Kustomization.kustomize.toolkit.fluxcd.io"
	applicationKind   = "Application.argoproj.io"
)

// Deploys tells whether an object stands for others.
func Deploys(o *manifest.Object) bool {
	return o.Is(releaseKind) || o.Is(KustomizationKind) || o.Is(applicationKind)
}

// Part is one thing to read: a chart, or else manifests.
type Part struct {
	// Chart is an entry as under sources. Fetched is set if it names no path, whatever this machine has.
	Chart         config.Source
	Fetched       bool
	Values        func(*helmchart.Chart) (map[string]any, error)
	PostRenderers []func(manifests []byte) ([]byte, error)

	Manifests source.Source
}

// Reader finds the parts of objects.
type Reader struct {
	Repository Repository
	// Objects has those that a release may refer to.
	Objects []*manifest.Object
	Secrets *redact.Index
	// Paths, if set, gets the files and folders that the parts read.
	Paths map[string]bool
}

// Parts gives those of an object that Deploys.
func (r Reader) Parts(o *manifest.Object) ([]Part, error) {
	if o.Is(applicationKind) {
		return r.application(o)
	}
	read := r.release
	if o.Is(KustomizationKind) {
		read = r.kustomization
	}
	part, err := read(o)
	return []Part{part}, err
}

// locatePath finds a path of a Git source.
func (r Reader) locatePath(name string) (string, error) {
	path, err := r.Repository.find(name)
	if err == nil && r.Paths != nil {
		r.Paths[path] = true
	}
	return path, err
}

func (r Reader) readFile(name string) ([]byte, error) {
	path, err := r.locatePath(name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// find gives the last object of a kind and a name, or nil.
func (r Reader) find(kind, namespace, name string) *manifest.Object {
	for _, o := range slices.Backward(r.Objects) {
		if o.Kind == kind && o.Name == name && inNamespace(o, namespace) {
			return o
		}
	}
	return nil
}

// inNamespace allows for an object that has no namespace yet.
func inNamespace(o *manifest.Object, namespace string) bool {
	return o.Namespace == namespace || o.Namespace == "" || namespace == ""
}

// Order sorts objects by their sync wave, and puts each after those that it depends on.
func Order(objects []*manifest.Object) (sorted []*manifest.Object) {
	objects = slices.Clone(objects)
	slices.SortStableFunc(objects, func(a, b *manifest.Object) int { return a.Weight() - b.Weight() })
	seen := map[*manifest.Object]bool{}
	var visit func(*manifest.Object)
	visit = func(o *manifest.Object) {
		if o == nil || seen[o] {
			return
		}
		seen[o] = true
		var release struct {
			Spec struct {
				DependsOn []reference `json:"dependsOn"`
			} `json:"spec"`
		}
		_ = o.Decode(&release) // Parts reports a fault.
		for _, ref := range release.Spec.DependsOn {
			visit(Reader{Objects: objects}.find(o.Kind, cmp.Or(ref.Namespace, o.Namespace), ref.Name))
		}
		sorted = append(sorted, o)
	}
	for _, o := range objects {
		visit(o)
	}
	return sorted
}

// fetch points a part at a chart in a repository. Any other scheme would run one of the user's plugins.
func (p *Part) fetch(address, chart, version string) error {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https", "oci"}, parsed.Scheme) {
		return errors.New("its repository must have an http, https or oci address")
	}
	p.Fetched, p.Chart.Chart, p.Chart.Repo, p.Chart.Version = true, chart, address, version
	if parsed.Scheme == "oci" {
		p.Chart.Chart, p.Chart.Repo = strings.TrimSuffix(strings.TrimSuffix(address, "/")+"/"+chart, "/"), ""
	}
	return nil
}

// Location says where a part's chart is. The login is for a chart that the user has named, so it has none.
func (r Reader) Location(part Part) chart.Location {
	at := chart.Location{Chart: part.Chart.Chart, Repo: part.Chart.Repo, Version: part.Chart.Version, PlainHTTP: part.Chart.PlainHTTP, Fetched: part.Fetched}
	if part.Fetched {
		return at
	}
	// Both controllers build the dependencies of a chart in Git.
	at.Dependency = func(repository, name, version string) (_ chart.Location, err error) {
		var dependency Part
		if relative, local := strings.CutPrefix(repository, "file://"); local {
			dependency.Chart.Chart, err = r.locatePath(path.Join(source.ToProject(string(r.Repository), at.Chart), relative))
		} else {
			err = dependency.fetch(repository, name, version)
		}
		found := r.Location(dependency)
		found.Dependency = nil
		return found, err
	}
	return at
}

func valuesFile(name string, read func(string) ([]byte, error)) (map[string]any, error) {
	text, err := read(name)
	if err != nil {
		return nil, err
	}
	return parseValues(text, name)
}

func chartFile(c *helmchart.Chart, name string) ([]byte, error) {
	for _, file := range c.Raw {
		if file.Name == path.Clean(name) {
			return file.Data, nil
		}
	}
	return nil, fmt.Errorf("the chart has no file %s: %w", name, fs.ErrNotExist)
}

// parseValues leaves out the parser's message, which may quote a password.
func parseValues(text []byte, what string) (map[string]any, error) {
	values, err := chartutil.ReadValues(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a YAML mapping: check its indentation and quotes", what)
	}
	return values, nil
}

// SameSpec tells whether two objects that Deploy stand for the same.
func SameSpec(a, b *manifest.Object) bool {
	var first, second struct {
		Spec any `json:"spec"`
	}
	return a.Decode(&first) == nil && b.Decode(&second) == nil && reflect.DeepEqual(first, second)
}
