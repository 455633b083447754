package edit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"dekube/pkg/config"
	"dekube/pkg/manifest"
	"dekube/pkg/mirror"
	"dekube/pkg/report"
	"dekube/pkg/rules"
)

var ruleUnused = report.Code{
	ID: "rule-unused", Severity: report.Warning,
	Title:  "A rule in dekube.yaml matches no object",
	Remedy: "Correct its selector or namespacePattern, or remove it.",
}

// ApplyRules applies the rules of dekube.yaml.
func ApplyRules(objects *manifest.Set, cfg *config.Config, r *report.Report) error {
	set, err := rules.FromConfig(cfg)
	if err != nil || len(set) == 0 {
		return err
	}
	e := editing{objects: objects, findings: r, set: set, shapes: shapesOf(objects), matched: map[*rules.Rule]bool{}, fits: map[*rules.Rule]bool{}}
	all := objects.All()
	e.namespaces = namespacesOf(all)
	for _, o := range all {
		if err := e.edit(o); err != nil {
			return err
		}
	}
	return e.report()
}

type editing struct {
	objects    *manifest.Set
	findings   *report.Report
	set        rules.Set
	shapes     *shapes
	namespaces *mirror.Namespaces
	// matched holds the rules whose selectors have picked an object. fits holds those whose path is
	// in the schema of such an object.
	matched, fits map[*rules.Rule]bool
	failures      []failure
}

type failure struct {
	rules.Failure
	object *manifest.Object
}

func (e *editing) edit(o *manifest.Object) error {
	meant := slices.DeleteFunc(slices.Clone(e.set), func(r *rules.Rule) bool { return !r.Applies(o.Kind, o.Namespace, o.Name, o.Labels) })
	if len(meant) == 0 {
		return nil
	}
	u, err := o.Unstructured()
	if err != nil {
		return err
	}
	in := rules.Input{
		Object: u.Object, Shape: e.shapes.of(u.GroupVersionKind()), Refused: map[*rules.Rule]error{},
		Variables: rules.Variables{
			TargetNamespace: o.Namespace, TargetName: o.Name, SourceNamespace: o.Namespace, SourceName: o.Name,
			Labels: o.Labels, Annotations: o.Annotations,
			// An object of the whole cluster has an empty namespace.
			Namespace: cmp.Or(e.namespaces.Variable(o.Namespace), &rules.Namespace{}),
		},
	}
	for {
		result := meant.Apply(in)
		edited, err := o, error(nil)
		if len(result.Applied) > 0 {
			edited, err = manifest.FromValue(result.Object, o.Subject())
		}
		if refuse(in.Refused, result.Applied, err) {
			continue
		}
		if err != nil {
			return err
		}
		for _, r := range meant {
			e.matched[r] = true
		}
		for _, r := range result.Applied {
			// A kind without a schema takes any path, so it proves nothing.
			e.fits[r] = e.fits[r] || in.Shape.Elem == nil
		}
		for _, f := range result.Failures {
			e.failures = append(e.failures, failure{f, o})
		}
		edited.Release = o.Release
		e.objects.Remove(o) // A rule may have made it a hook for other events.
		e.objects.Put(edited)
		return nil
	}
}

func (e *editing) report() error {
	for _, f := range e.failures {
		switch {
		case f.Rule.AnyKind() && e.fits[f.Rule] && errors.Is(f.Err, rules.ErrNoField):
			// A rule that names no kind is for the kinds that have its path.
		case f.Unsafe:
			return fmt.Errorf("%s: %w: a failing rule on a Secret's data is never skipped, so correct it", f.object.Subject(), f.Failure)
		default:
			e.findings.Add(mirror.RuleSkipped, f.object.Subject(), "", "%v", f.Failure)
		}
	}
	for _, r := range e.set {
		if !e.matched[r] {
			e.findings.Add(ruleUnused, report.Subject{File: r.Origin, Line: r.Line}, r.Path, "")
		}
	}
	return nil
}

// refuse blames a rule for an object that its rules have made invalid. It reports whether it has.
func refuse(refused map[*rules.Rule]error, applied rules.Set, err error) bool {
	var invalid *manifest.Error
	if !errors.As(err, &invalid) || len(applied) == 0 {
		return false
	}
	refused[cmp.Or(applied.Blame(invalid.Field), applied[len(applied)-1])] = errors.New(invalid.Reason)
	return true
}
