package cli

import (
	"context"
	"errors"
	"fmt"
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
	for _, o := range in.Objects {
		ref, err := m.addObject(scope, kinds, o)
		if err != nil {
			return fmt.Errorf("%s: %w", o.Subject(), err)
		}
		if keeper := keepers[o]; keeper != nil {
			scope.Generated[ref] = keeper
		}
	}
	if len(scope.Objects) == 0 {
		return errors.Join(m.app.text().Diagnostics(m.app.Stderr, m.report.Diagnostics()), m.nothingRendered(scope))
	}
	scope.Options.Remote = true
	if isChart {
		// A release answers for what it once rendered, too. Files have no such name to go by.
		scope.Options.Origin = mirror.Chart(in.Name)
		return addKinds(scope, kinds, m.searchedTypes())
	}
	scope.Options.Origin, scope.Names = mirror.File, map[mirror.Ref]bool{}
	for ref := range scope.Objects {
		scope.Names[ref] = true
	}
	return nil
}

func (m *mirrorSelection) nothingRendered(scope *apply.Scope) error {
	if scope.Options.Targets == nil {
		return fmt.Errorf("no object in the input has the annotation %s: give the targets with --to or --to-selector", mirror.KeySync)
	}
	return errors.New("the input has no namespaced object to mirror")
}

// addObject adds an object if it is a source, and returns its place.
func (m *mirrorSelection) addObject(scope *apply.Scope, kinds cluster.Kinds, o *manifest.Object) (ref mirror.Ref, err error) {
	if scope.Selector != nil && !scope.Selector.Matches(labels.Set(o.Labels)) || scope.Options.Targets == nil && !mirror.IsAnnotated(o.Annotations) {
		return ref, nil
	}
	// To create a Job is to run it, and this one may be meant to clean up after the release.
	if hook := o.Annotations["helm.sh/hook"]; hook != "" && !strings.Contains(hook, "install") {
		m.report.Add(notMirrored, o.Subject(), "", "it is a %s hook", hook)
		return ref, nil
	}
	u, err := o.Unstructured()
	if err != nil {
		return ref, err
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
