package mirror

import (
	"errors"
	"fmt"
	"maps"

	"dekube/pkg/rules"
)

// Rendering is the copy for one namespace.
type Rendering struct {
	// Object is nil if the copy is blocked. It shares parts with its source, and must not be changed.
	Object  map[string]any
	Blocked error
	Applied rules.Set
	// Skipped are the rules that failed without blocking the copy.
	Skipped []rules.Failure
}

// Render makes the copy for a target that wants one. The rules in refused fail with the errors given there.
func (p *Plan) Render(namespace string, refused map[*rules.Rule]error) Rendering {
	s, at := p.Source, p.Place(namespace)
	result := s.Rules.Apply(rules.Input{Object: s.content, Shape: s.Shape, Variables: p.variables(at), Refused: refused})
	for _, failure := range result.Failures {
		switch {
		case failure.Unsafe:
			return Rendering{Blocked: fmt.Errorf("%w (a failing rule on a Secret's data blocks the copy)", failure)}
		case s.strict:
			return Rendering{Blocked: fmt.Errorf("%w (strict mode)", failure)}
		case failure.Exists && !s.lenient:
			return Rendering{Blocked: fmt.Errorf(`%w (the copy would keep the source's value: correct the rule, or set %s to "false" to skip it)`, failure, KeyStrict)}
		}
	}
	if err := checkMirrorable(s.Kind, result.Object); err != nil {
		return Rendering{Blocked: errors.New("after its rules, " + err.Error())}
	}
	return Rendering{Object: s.mark(result.Object, at), Applied: result.Applied, Skipped: result.Failures}
}

// mark comes after the rules, so that none can undo it.
func (s *Source) mark(content map[string]any, at Ref) map[string]any {
	labels := map[string]any{}
	maps.Copy(labels, mapAt(content, "metadata", "labels"))
	labels[LabelMirror], labels[LabelManagedBy] = "true", Manager

	annotations := map[string]any{}
	maps.Copy(annotations, mapAt(content, "metadata", "annotations"))
	annotations[KeySourceNamespace], annotations[KeySourceName] = s.Namespace, s.Name
	annotations[KeySourceUID], annotations[KeySourceOrigin] = string(s.UID), string(s.options.Origin)
	annotations[KeyPlace] = at.Namespace + "/" + at.Name
	if s.options.Selector != "" {
		annotations[KeySourceSelector] = s.options.Selector
	}
	if flags := s.options.flags(); flags != "" {
		annotations[KeyFlags] = string(flags)
	}

	object := maps.Clone(content)
	object["metadata"] = map[string]any{"name": at.Name, "namespace": at.Namespace, "labels": labels, "annotations": annotations}
	if s.Kind.Plain() {
		asStored(s.Kind, object)
	}
	return object
}

// asStored applies the API server's few defaults for Secrets and ConfigMaps.
func asStored(kind Kind, object map[string]any) {
	for _, field := range []string{"data", "binaryData"} {
		if len(mapAt(object, field)) == 0 {
			delete(object, field)
		}
	}
	if secretType, _ := object["type"].(string); kind == Secret && secretType == "" {
		object["type"] = "Opaque"
	}
}
