package listed

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
	"dekube/pkg/source"
	"dekube/pkg/source/gitops"
)

var releaseSkipped = report.Code{
	ID: "release-skipped", Severity: report.Error,
	Title:  "What a HelmRelease, a Kustomization or an Application deploys cannot be had, so it is left out",
	Remedy: "Add what it needs to the input, or list its chart or its rendered manifests under sources in dekube.yaml and leave it out.",
}

var deployedTwice = report.Code{
	ID: "release-repeated", Severity: report.Warning,
	Title:  "The input has two different HelmReleases, Kustomizations or Applications of one name",
	Remedy: "Convert the folder of one cluster or one environment.",
}

// deployment holds the objects of one source that stand for others. Those that have been read are nil.
type deployment struct {
	repository gitops.Repository
	objects    []*manifest.Object
}

// takeDeployments moves the objects that stand for others out of what has been read.
func (r *reading) takeDeployments(objects []*manifest.Object, repository func() gitops.Repository) []*manifest.Object {
	if !slices.ContainsFunc(objects, gitops.Deploys) {
		return objects
	}
	found := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !gitops.Deploys(o) })
	r.pending = append(r.pending, deployment{repository(), gitops.Order(found)})
	return slices.DeleteFunc(slices.Clone(objects), gitops.Deploys)
}

// repositoryOf gives the one that an entry's files are in. A chart that was fetched has none.
func repositoryOf(e config.Source) gitops.Repository {
	path := cmp.Or(e.Chart, e.Kustomize, e.Helmfile)
	if path == "" {
		path = e.Manifests[0]
	}
	switch info, err := os.Stat(path); {
	case isPipe(path):
		path = "."
	case err != nil:
		return ""
	case !info.IsDir():
		path = filepath.Dir(path)
	}
	return gitops.RepositoryOf(path)
}

// readDeployments comes after all sources, any of which may have what a release refers to. So may
// what a Kustomization deploys, so those are read first.
func (r *reading) readDeployments(ctx context.Context) error {
	had, seen := r.env.Lock.GitOps, map[string]*manifest.Object{}
	r.env.Lock.GitOps, r.paths = nil, map[string]bool{}
	read := func(o *manifest.Object, from deployment) error {
		// An Application often deploys the folder that it is in.
		id := strings.TrimSpace(o.Kind + "/" + o.Name + " " + o.Namespace)
		if first := seen[id]; first != nil {
			if !gitops.SameSpec(first, o) {
				r.env.Report.Add(deployedTwice, o.Subject(), "", "the one in %s is used", first.File)
			}
			return nil
		}
		seen[id] = o
		switch err := r.readDeployment(ctx, o, from); {
		case err == nil:
			r.env.Lock.GitOps = append(r.env.Lock.GitOps, id)
		case ctx.Err() != nil:
			return ctx.Err()
		case slices.Contains(had, id): // Leaving it out would take it down.
			return fmt.Errorf("%s is part of the project, and cannot be read now: %w", o.Subject(), err)
		default:
			r.env.Report.Add(releaseSkipped, o.Subject(), "", "%v", err)
		}
		return nil
	}
	for _, early := range []bool{true, false} {
		for i := 0; i < len(r.pending); i++ {
			next := r.pending[i]
			for j, o := range next.objects {
				if o == nil || early && !o.Is(gitops.KustomizationKind) {
					continue
				}
				if err := read(o, next); err != nil {
					return err
				}
				next.objects[j] = nil
			}
		}
	}
	slices.Sort(r.env.Lock.GitOps)
	r.env.Lock.GitPaths = nil
	for path := range r.paths {
		r.env.Lock.GitPaths = append(r.env.Lock.GitPaths, source.ToProject(r.env.ProjectDir, path))
	}
	slices.Sort(r.env.Lock.GitPaths)
	return nil
}

func (r *reading) readDeployment(ctx context.Context, o *manifest.Object, from deployment) error {
	reader := gitops.Reader{Repository: from.repository, Objects: r.all.Objects, Secrets: r.env.Complete().Secrets, Paths: r.paths}
	parts, err := reader.Parts(o)
	for i := 0; err == nil && i < len(parts); i++ {
		part, open := parts[i], parts[i].Manifests
		if open == nil {
			release := r.chart(part.Chart)
			locked := release.Location.Version
			release.Location = reader.Location(part)
			release.Location.Version = locked
			// --set is for the release that the user has named.
			release.SetFor, release.ValuesOf, release.Filters, open = nil, part.Values, part.PostRenderers, &release
			r.env.OtherReleases = r.otherReleases(reader, part.Chart.Release)
		}
		_, err = r.add(ctx, &part.Chart, open, func() gitops.Repository { return from.repository })
	}
	return err
}

// otherReleases names those that have been read, and those that are known to come.
func (r *reading) otherReleases(reader gitops.Reader, own string) (names []string) {
	for _, release := range r.all.Releases {
		names = append(names, release.Name)
	}
	reader.Paths = nil
	for _, waiting := range r.pending {
		for _, o := range waiting.objects {
			if o != nil && r.releasesOf[o] == nil {
				parts, _ := reader.Parts(o) // It is reported in its turn.
				r.releasesOf[o] = []string{}
				for _, part := range parts {
					r.releasesOf[o] = append(r.releasesOf[o], part.Chart.Release)
				}
			}
			names = append(names, r.releasesOf[o]...)
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == own })
}
