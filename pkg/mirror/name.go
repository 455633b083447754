package mirror

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"dekube/pkg/rules"
)

// target works out the name of the copy in a namespace.
func (p *Plan) target(namespace string, verdict Verdict) Target {
	s := p.Source
	if verdict != Wanted || s.name == nil {
		return Target{Verdict: verdict, Name: s.Name}
	}
	name, err := p.CopyName(s.name, namespace)
	if err != nil {
		return Target{Nameless, s.Name, fmt.Errorf("the copy has no name: %w", err)}
	}
	return Target{Verdict: Wanted, Name: name}
}

// CopyName runs the template of a name for one namespace. In it, .TargetName and .Value are the source's name.
func (p *Plan) CopyName(template *rules.Template, namespace string) (string, error) {
	s := p.Source
	name, err := template.Run(p.variables(s.In(namespace)), s.Name)
	if err != nil {
		return "", err
	}
	name = strings.TrimSpace(name)
	// Other kinds have rules of their own for names, which the API server checks.
	valid := name != "" && len(content.IsPathSegmentName(name)) == 0 && len(name) <= validation.DNS1123SubdomainMaxLength
	if !valid || s.Kind.Plain() && len(validation.IsDNS1123Subdomain(name)) > 0 {
		return "", fmt.Errorf("%.80q is not a valid name: make --name or %s give lower-case letters, digits, dashes and dots", name, KeyTargetName)
	}
	return name, nil
}

// variables returns what templates can read for the copy in a place.
func (p *Plan) variables(at Ref) rules.Variables {
	variables := p.Source.variables
	variables.TargetNamespace, variables.TargetName = at.Namespace, at.Name
	variables.Namespace = p.namespaces.Variable(at.Namespace)
	return variables
}

// Variable returns a namespace as templates see it, or nil if it is not known.
func (n *Namespaces) Variable(name string) *rules.Namespace {
	namespace, known := n.ByName[name]
	if !known {
		return nil
	}
	return &rules.Namespace{Name: name, Labels: namespace.Labels, Annotations: namespace.Annotations}
}
