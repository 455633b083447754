// Package listed reads the input that the command line names or, without one, the sources of
// dekube.yaml or of the last run. It remembers what it was given for the next.
package listed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/cli/values"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/manifest"
	"dekube/pkg/source"
	"dekube/pkg/source/chart"
	"dekube/pkg/source/files"
	"dekube/pkg/source/gitops"
	"dekube/pkg/source/helmfile"
	"dekube/pkg/source/kustomize"
)

// Source is the input of one run.
type Source struct {
	// Given has paths relative to the working folder. If it is empty, the run converts again.
	Given []config.Source
	// Set holds the --set flags and their kin. Without Given, they add to those that are remembered.
	Set values.Options
	// Login holds what reaches a chart's repository, and is never remembered.
	Login chart.Location
	// IsUpgrade renders charts as for an upgrade. It is not remembered.
	IsUpgrade bool
}

// ErrNoInput means that a run was given no input, and that the project has none that can be read again.
var ErrNoInput = errors.New("there is no input to convert again")

// reading is one run of a Source.
type reading struct {
	Source
	env        source.Env
	all        *source.Input
	sets       *assignments
	pending    []deployment
	releasesOf map[*manifest.Object][]string
	// paths holds what deployments read from the repository.
	paths map[string]bool
}

func (s Source) Read(ctx context.Context, env source.Env) (_ *source.Input, err error) {
	r := &reading{Source: s, env: env, all: &source.Input{}, releasesOf: map[*manifest.Object][]string{}}
	entries, err := r.entries()
	if err != nil {
		return nil, err
	}
	if r.sets, err = newAssignments(s, env, r.all); err != nil {
		return nil, err
	}
	if charts := slices.DeleteFunc(slices.Clone(entries), func(e config.Source) bool { return e.Chart == "" }); len(r.sets.typed) > 0 && len(charts) != 1 {
		return nil, fmt.Errorf("--set is for one release, and the project has %d: put the value in a file under values in %s", len(charts), config.FileName)
	}
	for i, entry := range entries {
		r.env.OtherReleases = nil
		for j, other := range entries {
			if j != i && other.Chart != "" {
				r.env.OtherReleases = append(r.env.OtherReleases, other.Release)
			}
		}
		if err := r.read(ctx, entry); err != nil {
			return nil, err
		}
	}
	if err := r.readDeployments(ctx); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(entries, fleeting) {
		r.all.Sources = nil
	}
	r.all.Remember = r.sets.remember
	return r.all, nil
}

// entries lists what to read, with paths relative to the working folder.
func (r *reading) entries() (entries []config.Source, err error) {
	if !r.Repeats() {
		return r.Given, nil
	}
	if entries = slices.Clone(r.env.Listed); len(entries) == 0 {
		entries = slices.Clone(r.env.Lock.Sources)
	}
	switch {
	case len(entries) == 0 && r.env.Lock.Piped:
		return nil, fmt.Errorf("%w: the last was a pipe or a cluster, so give it again, or list sources in %s", ErrNoInput, config.FileName)
	case len(entries) == 0:
		return nil, fmt.Errorf("%w: name a chart or manifests, or give --output-dir the folder of a project", ErrNoInput)
	}
	r.all.Sources = slices.Clone(entries)
	for i := range entries {
		entries[i] = movePaths(entries[i], r.env.ProjectDir, func(path string) string { return source.FromProject(r.env.ProjectDir, path) })
	}
	return entries, nil
}

func (r *reading) read(ctx context.Context, entry config.Source) error {
	in, err := r.add(ctx, &entry, r.open(entry), func() gitops.Repository { return repositoryOf(entry) })
	if err != nil {
		return err
	}
	if r.all.Name == "" {
		r.all.Name, r.all.Folder = in.Name, folderOf(entry)
	}
	if !r.Repeats() {
		r.all.Sources = append(r.all.Sources, recorded(entry, r.env.ProjectDir))
	}
	return nil
}

// add reads a source into the input, and gives its entry the name and the namespace of its release.
func (r *reading) add(ctx context.Context, entry *config.Source, from source.Source, repository func() gitops.Repository) (*source.Input, error) {
	env := r.env
	env.Earlier = r.all.Objects
	in, err := from.Read(ctx, env)
	if err != nil {
		return nil, err
	}
	for _, release := range in.Releases {
		if slices.ContainsFunc(r.all.Releases, func(other *manifest.Release) bool { return other.Name == release.Name }) {
			return nil, fmt.Errorf("two sources have the release %q: give each its own under release in %s", release.Name, config.FileName)
		}
		r.all.Releases = append(r.all.Releases, release)
		r.lockVersion(*entry, release)
		entry.Release, entry.Namespace = release.Name, release.Namespace
	}
	r.all.ChartVersion = cmp.Or(r.all.ChartVersion, in.ChartVersion)
	r.all.Objects, r.all.Notes = append(r.all.Objects, r.takeDeployments(in.Objects, repository)...), append(r.all.Notes, in.Notes...)
	return in, nil
}

func (r *reading) open(e config.Source) source.Source {
	var from source.Source = files.Source{Paths: e.Manifests}
	switch {
	case e.Chart != "":
		return r.chart(e)
	case e.Kustomize != "":
		from = kustomize.Source{Dir: e.Kustomize}
	case e.Helmfile != "":
		from = helmfile.Source{Dir: e.Helmfile, Environment: e.Environment}
	}
	return source.Joined{Sources: []source.Source{from}, Namespace: e.Namespace}
}

func (r *reading) chart(e config.Source) chart.Source {
	at := r.Login
	at.Chart, at.Repo, at.Version, at.CAFile = e.Chart, e.Repo, e.Version, e.CAFile
	at.Devel, at.DependencyUpdate, at.PlainHTTP, at.Insecure = e.Devel, e.DependencyUpdate, e.PlainHTTP, e.Insecure
	if r.Repeats() {
		// Neither the kubeconfig nor a newer chart may make a clone's output differ.
		e.Namespace = cmp.Or(e.Namespace, "default")
		for release, locked := range r.env.Lock.Charts {
			if locked.Asked == asked(e) && cmp.Or(e.Release, release) == release {
				at.Version = locked.Version
			}
		}
	}
	return chart.Source{
		Location: at, Release: e.Release, Namespace: e.Namespace, Values: values.Options{ValueFiles: e.Values}, SetFor: r.sets.apply, IsUpgrade: r.IsUpgrade,
		KubeVersion: e.KubeVersion, APIVersions: e.APIVersions, NoHooks: e.NoHooks, SkipTests: e.SkipTests, SkipSchema: e.SkipSchema,
		PostRenderer: e.PostRenderer, PostRendererArgs: e.PostRendererArgs, Manifests: e.Manifests,
	}
}

// lockVersion records the version of a chart that was fetched.
func (r *reading) lockVersion(e config.Source, release *manifest.Release) {
	l := r.env.Lock
	if delete(l.Charts, release.Name); e.Repo == "" && isPath(e.Chart, ".") {
		return
	}
	if l.Charts == nil {
		l.Charts = map[string]lock.Chart{}
	}
	l.Charts[release.Name] = lock.Chart{Asked: asked(e), Version: release.ChartVersion}
}

func asked(e config.Source) string {
	return strings.TrimSpace(withoutLogin(e.Repo) + " " + withoutLogin(e.Chart) + " " + e.Version)
}

// folderOf gives the folder that a project would be named after, if it is named after one.
func folderOf(e config.Source) string {
	if e.Chart != "" || e.Namespace != "" {
		return ""
	}
	if len(e.Manifests) == 0 {
		return cmp.Or(e.Kustomize, e.Helmfile)
	}
	switch info, err := os.Stat(e.Manifests[0]); {
	case err == nil && info.IsDir():
		return e.Manifests[0]
	case isPipe(e.Manifests[0]):
		return files.Stdin
	}
	return filepath.Dir(e.Manifests[0])
}

// Repeats tells whether the run was given no input.
func (s Source) Repeats() bool { return len(s.Given) == 0 }
