package rules

import (
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"

	"dekube/pkg/rules/sandbox"
	"dekube/pkg/rules/shape"
)

// Variables are what a template can read, besides the value of its field.
type Variables struct {
	TargetNamespace, TargetName string
	SourceNamespace, SourceName string
	// Labels and Annotations are those of the source.
	Labels, Annotations map[string]string
	// Namespace is the target namespace. It is nil if the user may not read it.
	Namespace *Namespace
}

// Namespace is the variable .Namespace.
type Namespace struct {
	Name                string
	Labels, Annotations map[string]string
}

func (n Namespace) String() string { return n.Name }

const variableNames = ".Value, .TargetNamespace, .TargetName, .SourceNamespace, .SourceName, .Labels, .Annotations, " +
	".Namespace.Name, .Namespace.Labels and .Namespace.Annotations"

// dot is the data of one execution of a template.
type dot struct {
	Variables
	value func() any
}

func (d dot) Value() any { return d.value() }

// Namespace fails for an unreadable namespace, since empty labels would give a wrong copy in silence.
func (d dot) Namespace() (*Namespace, error) {
	if d.Variables.Namespace == nil {
		return nil, fmt.Errorf("you may not read the namespace %s: ask for the right to get it", d.TargetNamespace)
	}
	return d.Variables.Namespace, nil
}

var (
	unknownVariable = regexp.MustCompile(`can't evaluate field (\w+) in type .*`)
	errOnSecret     = errors.New("the template fails after it has read .Value; the reason is not shown, since it may quote the Secret")
)

// expander runs the templates of one rule on one object.
type expander struct {
	execute   sandbox.Execute
	variables *Variables
	// constant holds the outputs of templates that do not read .Value, which serve for every field.
	constant map[int]string
}

// expand runs a template for a field. If the template has read .Value, it also returns that value.
func (e *expander) expand(index int, old any, s *shape.Shape) (output string, read any, err error) {
	if output, known := e.constant[index]; known {
		return output, absent, nil
	}
	output, err = e.execute(index, dot{*e.variables, func() any {
		read = readable(old, s)
		return read
	}})
	switch {
	case err == nil && read == absent:
		if e.constant == nil {
			e.constant = map[int]string{}
		}
		e.constant[index] = output
	case err == nil:
	case unknownVariable.MatchString(err.Error()):
		err = fmt.Errorf("the template has the unknown variable .%s: use %s", unknownVariable.FindStringSubmatch(err.Error())[1], variableNames)
	case read != absent && s.Type == shape.SecretText:
		err = errOnSecret
	}
	return output, read, err
}

// readable gives a field's value in the form in which a rule would write it.
func readable(old any, s *shape.Shape) any {
	if old == absent {
		return ""
	}
	if encoded, _ := old.(string); s.Type == shape.SecretText {
		plain, _ := base64.StdEncoding.DecodeString(encoded) // A Secret's data was checked when it was read.
		return string(plain)
	}
	return old
}

// Template is a template outside any rule, such as that of a copy's name. It is safe for concurrent use.
type Template struct{ group sandbox.Group }

// ParseTemplate compiles a template.
func ParseTemplate(text string) (*Template, error) {
	t := &Template{}
	_, err := t.group.Add(text)
	return t, err
}

// Run returns the template's output, with value as its .Value.
func (t *Template) Run(variables Variables, value string) (output string, err error) {
	err = t.group.Run(func(execute sandbox.Execute) error {
		output, _, err = (&expander{execute: execute, variables: &variables}).expand(0, value, shape.Unknown)
		return err
	})
	return output, err
}
