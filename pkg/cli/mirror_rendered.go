package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"dekube/pkg/manifest"
	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/mirror/cluster"
	"dekube/pkg/report"
	"dekube/pkg/source"
	"dekube/pkg/source/files"
	"dekube/pkg/source/generated"
	"dekube/pkg/state"
)

var notMirrored = report.Code{
	ID: "mirror-object-passed-over", Severity: report.Note,
	Title: "Objects that do not belong in a target namespace are passed over",
}

// readRendered fills a scope with the objects of -f or --chart.
func (m *mirrorSelection) readRendered(ctx context.Context, scope *apply.Scope, kinds cluster.Kinds) error {
	var from source.Source = files.Source{Paths: m.files}
	isChart := m.chart.Location.Chart != ""
	if m.chart.Namespace = m.namespace; isChart {
		from = m.chart
	}
	env := source.Env{State: state.New(), Report: &m.report, Stdin: m.app.Stdin, Stderr: m.app.Stderr}
	in, err := from.Read(ctx, env)
	if err != nil {
		return err
	}
	for _, o := range in.Objects {
		o.SetNamespace(m.namespace)
	}
	keepers, err := generated.Keepers(env.State, in.Objects, m.namespace)
	if err != nil {
		return err
	}
	scope.Objects, scope.Generated = map[mirror.Ref]*unstructured.Unstructured{}, map[mirror.Ref]apply.Keeper{}
	fileOf := map[mirror.Ref]string{}
	for _, o := range in.Objects {
		ref, err := m.addObject(scope, kinds, o)
		if err != nil {
			return fmt.Errorf("%s: %w", o.Subject(), err)
		}
		fileOf[ref] = o.File
		if keeper := keepers[o]; keeper != nil {
			scope.Generated[ref] = keeper
		}
	}
	if len(scope.Objects) == 0 {
		return errors.Join(m.app.text().Diagnostics(m.app.Stderr, m.report.Diagnostics()), m.nothingRendered(scope))
	}
	scope.Options.Remote = true
	if isChart {
		// A chart also answers for the objects that it no longer renders. Files answer only for those that they hold.
		scope.Options.Origin = mirror.Chart(in.Name)
		return addKinds(scope, kinds, m.searchedTypes())
	}
	scope.Names = map[mirror.Ref]bool{}
	for ref := range scope.Objects {
		scope.Names[ref] = true
	}
	m.setFileOrigins(ctx, scope, fileOf)
	return nil
}

func (m *mirrorSelection) setFileOrigins(ctx context.Context, scope *apply.Scope, fileOf map[mirror.Ref]string) {
	options, folders := &scope.Options, folderOrigins{}
	if m.chart.Release != "" {
		options.Origin = mirror.Folder(m.chart.Release)
		options.Folders = []mirror.Origin{options.Origin}
		return
	}
	options.Origin, scope.Origins = folders.of(ctx, m.files[0]), map[mirror.Ref]mirror.Origin{}
	for _, given := range m.files {
		if info, err := os.Stat(given); err == nil && info.IsDir() {
			options.Folders = append(options.Folders, folders.of(ctx, given))
		}
	}
	for ref := range scope.Objects {
		scope.Origins[ref] = folders.of(ctx, fileOf[ref])
	}
}

func (m *mirrorSelection) nothingRendered(scope *apply.Scope) error {
	if scope.Options.Targets == nil && !m.deleting {
		return fmt.Errorf("no object in the input has the annotation %s: give the targets with --to or --to-selector", mirror.KeySync)
	}
	return errors.New("the input has no namespaced object to mirror")
}

// addObject adds an object if it is a source, and returns its place.
func (m *mirrorSelection) addObject(scope *apply.Scope, kinds cluster.Kinds, o *manifest.Object) (ref mirror.Ref, err error) {
	u, err := o.Unstructured()
	if err != nil {
		return ref, err
	}
	// Even a Secret that is no source may have its values repeated in one.
	scope.Secrets.Add(u.Object)
	untargeted := scope.Options.Targets == nil && !m.deleting && !mirror.IsAnnotated(o.Annotations)
	if untargeted || scope.Selector != nil && !scope.Selector.Matches(labels.Set(o.Labels)) {
		return ref, nil
	}
	// To create a Job is to run it, and this one may be meant to clean up after the release.
	if hook := o.Annotations["helm.sh/hook"]; hook != "" && !strings.Contains(hook, "install") {
		m.report.Add(notMirrored, o.Subject(), "", "it is a %s hook", hook)
		return ref, nil
	}
	kind, err := kinds.Of(u.GroupVersionKind())
	if errors.Is(err, cluster.ErrClusterScoped) {
		m.report.Add(notMirrored, o.Subject(), "", "%v", cluster.ErrClusterScoped)
		return ref, nil
	}
	if err != nil {
		return ref, err
	}
	ref = mirror.Ref{Kind: kind, Namespace: o.Namespace, Name: o.Name}
	scope.AddKind(kind)
	scope.Objects[ref] = u
	return ref, nil
}
