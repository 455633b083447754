package rules

import (
	"errors"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/config"
	"dekube/pkg/manifest"
	"dekube/pkg/rules/sandbox"
	"dekube/pkg/rules/shape"
)

// The limits of a rule set in an annotation or a file of its own.
const (
	MaxRules = 50
	MaxSize  = 10 << 10
	// maxExpandedSize bounds what YAML aliases can make of MaxSize.
	maxExpandedSize = 256 << 10
)

// Rule is one rule, compiled. It is safe for concurrent use.
type Rule struct {
	// Origin names the annotation or file that the rule is from, and Line is its line there.
	Origin string
	Line   int
	// Path is the path as it was written.
	Path string

	selector   selector
	namespaces config.Patterns
	path       path
	// value is nil for a rule that deletes.
	value     *value
	merges    bool
	templates sandbox.Group
	// fault is set for a rule that could not be compiled. The rule then fails wherever it applies.
	fault error
}

// Set is rules in the order in which they apply.
type Set []*Rule

type ruleYAML struct {
	Path             string       `yaml:"path"`
	Value            yaml.Node    `yaml:"value"`
	Template         yaml.Node    `yaml:"template"`
	Merge            yaml.Node    `yaml:"merge"`
	Delete           yaml.Node    `yaml:"delete"`
	NamespacePattern config.Texts `yaml:"namespacePattern"`
	Selector         selector     `yaml:"selector"`
}

// Parse reads a rule set: a mapping with the key "rules", or the list alone. The origin names the
// text in messages.
func Parse(data []byte, origin string) (Set, error) {
	text, err := manifest.Text(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	if len(text)-strings.Count(string(text), "\r\n") > MaxSize {
		return nil, fmt.Errorf("%s: the rules are over the limit of %d KB", origin, MaxSize>>10)
	}
	list, err := config.ParseTree(text, maxExpandedSize)
	if err != nil {
		return nil, fmt.Errorf("%s: %s", origin, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if list == nil {
		return nil, nil
	}
	file := &config.Config{File: origin}
	if list.Kind != yaml.SequenceNode {
		var document struct {
			Rules yaml.Node `yaml:"rules"`
		}
		if err := file.Decode(list, "", &document); err != nil {
			return nil, err
		}
		if document.Rules.IsZero() && len(list.Content) > 0 {
			return nil, fmt.Errorf(`%s: the key "rules" is missing`, origin)
		}
		list = &document.Rules
	}
	return parseList(list, file)
}

// FromConfig reads the rules of dekube.yaml.
func FromConfig(c *config.Config) (Set, error) { return parseList(&c.Rules, c) }

func parseList(list *yaml.Node, file *config.Config) (Set, error) {
	switch {
	case !given(list):
		return nil, nil
	case list.Kind != yaml.SequenceNode:
		return nil, fmt.Errorf(`%s:%d: rules: give a list, with "- path:" at the start of each rule`, file.File, list.Line)
	case len(list.Content) > MaxRules:
		return nil, fmt.Errorf("%s: there are %d rules, and the limit is %d", file.File, len(list.Content), MaxRules)
	}
	var set Set
	for _, n := range list.Content {
		var y ruleYAML
		if err := file.Decode(n, "rules", &y); err != nil {
			return nil, err
		}
		r := &Rule{Origin: file.File, Line: n.Line, Path: y.Path, selector: y.Selector}
		r.fault = r.compile(&y)
		set = append(set, r)
	}
	return set, nil
}

func given(n *yaml.Node) bool { return !n.IsZero() && n.Tag != "!!null" }

// compile reads the namespaces and the path first: they tell where a later fault matters.
func (r *Rule) compile(y *ruleYAML) error {
	var patternErr, pathErr error
	if r.namespaces, patternErr = NamespacePatterns(strings.Join(y.NamespacePattern, ",")); patternErr != nil {
		patternErr = fmt.Errorf("namespacePattern: %w", patternErr)
	}
	r.path, pathErr = parsePath(y.Path)
	for _, err := range []error{patternErr, pathErr} {
		if err != nil {
			return err
		}
	}
	if err := checkPath(r.path); err != nil {
		return err
	}
	return r.compileAction(y)
}

func (r *Rule) compileAction(y *ruleYAML) (err error) {
	actions := 0
	if given(&y.Delete) {
		deletes, ok := convert(y.Delete.Value, manifest.Scalar(&y.Delete), shape.Boolean)
		if !ok {
			return errors.New("delete takes true or false")
		}
		if deletes == true {
			actions++
		}
	}
	for _, n := range []*yaml.Node{&y.Value, &y.Template, &y.Merge} {
		if given(n) {
			actions++
		}
	}
	switch {
	case actions != 1:
		err = errors.New("a rule needs exactly one of value, template, merge and delete: true")
	case given(&y.Value):
		r.value, err = newValue(&y.Value, nil)
	case given(&y.Template) && y.Template.Kind != yaml.ScalarNode:
		err = errors.New("template takes a text: put it in quotes")
	case given(&y.Template):
		r.value, err = newValue(&y.Template, &r.templates)
	case given(&y.Merge) && y.Merge.Kind != yaml.MappingNode:
		err = errors.New("merge takes a mapping")
	case given(&y.Merge):
		r.merges = true
		r.value, err = newValue(&y.Merge, &r.templates)
	}
	return err
}
