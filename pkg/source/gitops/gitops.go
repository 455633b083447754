// Package gitops reads what Flux's HelmReleases and Argo CD's Applications would deploy. Manifests are
// not trusted: one names only charts in a repository, and files inside the repository that it is in.
package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"dekube/pkg/config"
	"dekube/pkg/manifest"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/source"
)

const (
	releaseKind     = "HelmRelease.helm.toolkit.fluxcd.io"
	applicationKind = "Application.argoproj.io"
)

var notApplied = report.Code{
	ID: "gitops-field-lost", Severity: report.Warning,
	Title:  "A field of a HelmRelease or an Application is not applied",
	Remedy: "Make the same change with rules or overrides in dekube.yaml.",
}

// Deploys tells whether an object stands for others.
func Deploys(o *manifest.Object) bool { return o.Is(releaseKind) || o.Is(applicationKind) }

// Part is one thing to read: a chart, or else manifests.
type Part struct {
	// Chart is an entry as under sources. Fetched is set if it names no path, whatever this machine has.
	Chart   config.Source
	Fetched bool
	Values  func(*helmchart.Chart) (map[string]any, error)

	Manifests source.Source
}

// Reader finds the parts of objects.
type Reader struct {
	Repository Repository
	// Objects has those that a release may refer to.
	Objects []*manifest.Object
	Secrets *redact.Index
	Report  *report.Report
}

// Parts gives those of an object that Deploys.
func (r Reader) Parts(o *manifest.Object) ([]Part, error) {
	if o.Is(applicationKind) {
		return r.application(o)
	}
	part, err := r.release(o)
	return []Part{part}, err
}

// find gives the last object of a kind and a name, or nil. An object may have no namespace yet.
func (r Reader) find(kind, namespace, name string) *manifest.Object {
	for _, o := range slices.Backward(r.Objects) {
		if o.Kind == kind && o.Name == name && (o.Namespace == namespace || o.Namespace == "" || namespace == "") {
			return o
		}
	}
	return nil
}

// Order sorts objects by their sync wave, and puts each release after those that it depends on.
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
		var release helmRelease
		_ = o.Decode(&release) // Parts reports a fault.
		for _, ref := range release.Spec.DependsOn {
			visit(Reader{Objects: objects}.find("HelmRelease", cmp.Or(ref.Namespace, o.Namespace), ref.Name))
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

// valuesFile reads a file of a fetched chart or, for any other, one in the repository.
func (r Reader) valuesFile(c *helmchart.Chart, inChart bool, name string) (map[string]any, error) {
	if !inChart {
		text, err := r.Repository.read(name)
		if err != nil {
			return nil, err
		}
		return parseValues(text, name)
	}
	for _, file := range c.Raw {
		if file.Name == path.Clean(name) {
			return parseValues(file.Data, name)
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
