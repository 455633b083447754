package rules

import (
	"fmt"
	"slices"

	"dekube/pkg/rules/sandbox"
	"dekube/pkg/rules/shape"
)

// Failure is a rule that was skipped.
type Failure struct {
	Rule *Rule
	Err  error
	// Unsafe is set for a rule that was, or may have been, meant for a Secret's data. The result may
	// then hold what the rule was to remove, and must not be used.
	Unsafe bool
	// Exists is set if the input has a value at the rule's path, which the result then still has.
	Exists bool
}

func (f Failure) Error() string {
	return fmt.Sprintf("rule %q (%s:%d): %v", f.Rule.Path, f.Rule.Origin, f.Rule.Line, f.Err)
}

// Input is an object that rules are to be applied to.
type Input struct {
	// Object is decoded JSON. A Secret's stringData must already be merged into its data.
	Object    map[string]any
	Shape     *shape.Shape
	Variables Variables
	// Refused holds the rules whose results the API server has refused, with its reasons.
	Refused map[*Rule]error
}

// Result is what Apply gives.
type Result struct {
	// Object shares its unchanged parts with the input. Neither may be changed in place.
	Object   map[string]any
	Applied  Set
	Failures []Failure
}

// Apply applies each rule that is meant for the object and its target namespace.
func (s Set) Apply(in Input) Result {
	result := Result{Object: in.Object}
	kind, _ := in.Object["kind"].(string)
	a := application{Input: &in, kind: kind, core: in.Object["apiVersion"] == "v1"}
	for _, r := range s {
		if !r.Applies(kind, in.Variables.TargetNamespace, in.Variables.SourceName, in.Variables.Labels) {
			continue
		}
		edited, err := a.apply(r, result.Object)
		if err != nil {
			result.Failures = append(result.Failures, a.failure(r, err))
			continue
		}
		result.Object, result.Applied = edited, append(result.Applied, r)
	}
	// A Secret's type and keys must agree only in the end, since separate rules set them.
	if a.isSecret() && len(result.Applied) > 0 && checkSecretType(in.Object) == nil {
		if err := checkSecretType(result.Object); err != nil {
			culprit := result.Applied.Blame(err.field, "data", "type")
			result.Failures = append(result.Failures, Failure{Rule: culprit, Err: err, Unsafe: true})
		}
	}
	return result
}

// application is the state of one Apply.
type application struct {
	*Input
	kind string
	core bool
	// size is what the rules have written so far.
	size int
}

func (a *application) isSecret() bool { return a.core && a.kind == "Secret" }

// notData lists the fields that are clearly not a Secret's data. Any other may be a misspelling of it.
var notData = []string{"metadata", "type", "immutable", "kind", "apiVersion", "spec", "status"}

func (a *application) failure(r *Rule, err error) Failure {
	harmless := slices.ContainsFunc(notData, func(field string) bool { return r.path.begins(field) })
	return Failure{Rule: r, Err: err, Unsafe: a.isSecret() && !harmless, Exists: a.exists(a.pathOf(r))}
}

// exists tells whether the input has a value at a path. An empty mapping or list holds none.
func (a *application) exists(p path) (found bool) {
	e := editor{deletes: true, change: func(old any, _ *shape.Shape) (any, error) {
		switch old := old.(type) {
		case map[string]any:
			found = found || len(old) > 0
		case []any:
			found = found || len(old) > 0
		default:
			found = found || old != absent
		}
		return old, nil
	}}
	// The second walk finds a field that is newer than the kind's known shape.
	for _, s := range []*shape.Shape{a.Shape, shape.Unknown} {
		if len(p) > 0 && !found {
			_, _ = e.edit(a.Object, "the object", s, p) // A path that cannot be walked leads to no value.
		}
	}
	return found
}

func (a *application) pathOf(r *Rule) path {
	if a.isSecret() && r.path.begins("stringData") {
		return append(path{{name: "data"}}, r.path[1:]...)
	}
	return r.path
}

func (a *application) apply(r *Rule, object map[string]any) (map[string]any, error) {
	if r.fault != nil {
		return nil, r.fault
	}
	if err := a.Refused[r]; err != nil {
		return nil, err
	}
	p := a.pathOf(r)
	w := writer{templates: expander{variables: &a.Variables}, merges: r.merges, size: a.size}
	e := editor{deletes: r.value == nil, change: func(old any, s *shape.Shape) (any, error) {
		if r.value == nil {
			return absent, nil
		}
		return w.write(r.value, old, s)
	}}
	var node any
	err := r.templates.Run(func(execute sandbox.Execute) (err error) {
		w.templates.execute = execute
		node, err = e.edit(object, "the object", a.Shape, p)
		return err
	})
	if err != nil {
		return nil, err
	}
	edited := node.(map[string]any)
	if err := a.check(p, object, edited); err != nil {
		return nil, err
	}
	a.size = w.size
	return edited, nil
}

// Blame returns the rule that most likely made the API server refuse a field: the last of those whose
// path is nearest to it. Further fields are tried in turn. It returns nil if no rule touches any.
func (s Set) Blame(fields ...string) *Rule {
	for _, field := range fields {
		p, _ := parsePath(field) // What cannot be read overlaps no path.
		var culprit *Rule
		nearest := 1
		for _, r := range s {
			if shared := r.overlap(p); shared >= nearest {
				culprit, nearest = r, shared
			}
		}
		if culprit != nil {
			return culprit
		}
	}
	return nil
}

// overlap counts the names that a field shares with the rule's path. A merge counts with each of its keys.
func (r *Rule) overlap(field path) int {
	p := r.path
	if p.begins("stringData") && field.begins("data") {
		field = append(path{p[0]}, field[1:]...)
	}
	if !r.merges {
		return p.overlap(field)
	}
	shared := 0
	for _, key := range r.value.keys {
		shared = max(shared, append(slices.Clip(p), step{name: key}).overlap(field))
	}
	return shared
}

// changed lists the keys that differ between two flat maps of texts.
func changed(before, after map[string]any) []string {
	var keys []string
	for key, value := range after {
		if text, _ := value.(string); before[key] != text && value != absent {
			keys = append(keys, key)
		}
	}
	for key := range before {
		if _, kept := after[key]; !kept {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
