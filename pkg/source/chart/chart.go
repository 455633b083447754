// Package chart renders a Helm chart in process, to the objects that `helm template` prints. It calls
// the SDK's loader and engine itself: Helm's actions would parse every document once more, and keep
// a release that nothing here reads.
package chart

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	helmcli "helm.sh/helm/v3/pkg/cli"
	"helm.sh/helm/v3/pkg/cli/values"

	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/files"
)

// DefaultKubeVersion is the release of Kubernetes whose types dekube is built with. The SDK's own
// default is 1.20, which current charts refuse.
const DefaultKubeVersion = "v1.37.0"

// Source renders one release of a chart. Its fields are the flags of `helm template`.
type Source struct {
	Location Location
	// Release defaults to the chart's name, and Namespace to the one that Helm would choose.
	Release, Namespace string
	Values             values.Options
	// SetFor, if given, adds to Values once the release has its name.
	SetFor func(release string, into *values.Options)
	// ValuesOf, if given, takes the place of Values.
	ValuesOf    func(*helmchart.Chart) (map[string]any, error)
	KubeVersion string
	APIVersions []string

	IsUpgrade                      bool
	NoHooks, SkipTests, SkipSchema bool
	PostRenderer                   string
	PostRendererArgs               []string
	// Filters change the manifests as a post-renderer would, in its place.
	Filters []func(manifests []byte) ([]byte, error)
	// Manifests are files and folders of objects that the chart expects to exist. They join the
	// chart's own, and are what its lookup calls find.
	Manifests []string
}

func (s Source) Read(ctx context.Context, env source.Env) (*source.Input, error) {
	return source.Interruptible(ctx, func() (*source.Input, error) {
		defer reportHelmLog(env.Report)()
		return s.read(ctx, env)
	})
}

func (s Source) read(ctx context.Context, env source.Env) (*source.Input, error) {
	settings := helmcli.New()
	if s.Namespace == "" {
		s.Namespace = settings.Namespace()
	}
	if err := guardOutput(env); err != nil {
		return nil, err
	}
	c, err := s.Location.load(ctx, settings, env.Stderr)
	if err != nil {
		return nil, err
	}
	dropOutput(c, s.Location.Chart, env)
	s.Release = cmp.Or(s.Release, c.Name())
	if chartutil.ValidateReleaseName(s.Release) != nil {
		return nil, fmt.Errorf("%q cannot name a release: put a name of up to 53 lower-case letters, digits, dashes and dots before the chart", s.Release)
	}
	if s.SetFor != nil {
		s.SetFor(s.Release, &s.Values)
	}
	given, err := readValues(s.Values, settings)
	if s.ValuesOf != nil {
		given, err = s.ValuesOf(c)
	}
	if err != nil {
		return nil, err
	}
	env = env.Complete()
	for _, password := range env.Origins.AddValues(given) {
		env.Secrets.Add(password)
	}
	existing, err := source.Joined{Sources: []source.Source{files.Source{Paths: s.Manifests}}, Namespace: s.Namespace}.Read(ctx, env)
	if err != nil {
		return nil, err
	}
	r, err := s.newRenderer(c, given, slices.Concat(env.Earlier, existing.Objects))
	if err != nil {
		return nil, withoutSecrets(err, given, existing.Objects)
	}
	release := &manifest.Release{Name: s.Release, Namespace: s.Namespace, ChartVersion: c.Metadata.Version, Digest: r.digest}
	own := func(objects []*manifest.Object, notes string, err error) ([]*manifest.Object, string, error) {
		if err != nil {
			return nil, "", withoutSecrets(err, given, existing.Objects)
		}
		for _, o := range objects {
			o.Release = release
			env.Origins.AddTemplate(o.File)
		}
		return objects, notes, nil
	}
	installed, notes, err := own(r.install(ctx, env))
	objects := installed
	if err == nil && s.IsUpgrade {
		objects, release.Notes, err = own(r.upgrade(ctx, env, installed, installed, 1))
	}
	if err != nil {
		return nil, err
	}
	release.Notes = cmp.Or(release.Notes, notes)
	release.Upgrade = func(ctx context.Context, last []*manifest.Object, revision int) ([]*manifest.Object, string, error) {
		defer reportHelmLog(env.Report)()
		return own(r.upgrade(ctx, env, installed, last, revision))
	}
	return &source.Input{Objects: slices.Concat(existing.Objects, objects), Releases: []*manifest.Release{release}, Name: s.Release, ChartVersion: c.Metadata.Version}, nil
}

func (s Source) capabilities(c *helmchart.Chart) (*chartutil.Capabilities, error) {
	version, err := chartutil.ParseKubeVersion(cmp.Or(s.KubeVersion, DefaultKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("--kube-version %q: write it like %s", s.KubeVersion, DefaultKubeVersion)
	}
	if wanted := c.Metadata.KubeVersion; wanted != "" && !chartutil.IsCompatibleRange(wanted, version.Version) {
		return nil, fmt.Errorf("chart %s needs Kubernetes %s, and sees %s: choose another with --kube-version", c.Name(), wanted, version.Version)
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, servedKinds(version), s.APIVersions)
	return capabilities, nil
}
