package mirror

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"dekube/pkg/config"
	"dekube/pkg/rules"
)

// Targets says which namespaces get a copy.
type Targets struct {
	names    map[string]bool
	patterns config.Patterns
	labeled  bool
	// selector narrows the rest, if it is set.
	selector labels.Selector
}

// ParseTargets reads a list of names, globs, "all" and "all-labeled". A selector narrows the list, or
// all namespaces if the list is empty.
func ParseTargets(list string, selector labels.Selector) (*Targets, error) {
	words, err := rules.NamespacePatterns(list)
	if err != nil {
		return nil, err
	}
	if len(words) == 0 && selector != nil {
		words = []string{"all"}
	}
	t := &Targets{names: map[string]bool{}, selector: selector}
	for _, word := range words {
		switch {
		case word == "all":
			t.patterns = append(t.patterns, "*")
		case word == "all-labeled":
			t.labeled = true
		case strings.ContainsAny(word, "*?["):
			t.patterns = append(t.patterns, word)
		default:
			t.names[word] = true
		}
	}
	return t, nil
}

// Empty tells whether no namespace can be a target.
func (t *Targets) Empty() bool { return len(t.names) == 0 && !t.needList() }

// Names lists the namespaces that are given by name.
func (t *Targets) Names() []string { return slices.Sorted(maps.Keys(t.names)) }

func (t *Targets) needList() bool { return len(t.patterns) > 0 || t.labeled || t.selector != nil }

// Has tells whether a namespace is given by name.
func (t *Targets) Has(name string) bool { return t.names[name] }

// Among gives a verdict for each namespace that the targets name or match.
func (t *Targets) Among(namespaces *Namespaces) (map[string]Verdict, error) {
	if t.needList() && !namespaces.Complete {
		return nil, errNoList
	}
	verdicts := map[string]Verdict{}
	for name := range t.names {
		if namespace, known := namespaces.ByName[name]; !known && namespaces.Complete {
			verdicts[name] = Missing
		} else if t.match(name, namespace) {
			verdicts[name] = verdictOf(namespace)
		}
	}
	if t.needList() {
		for name, namespace := range namespaces.ByName {
			if t.match(name, namespace) {
				verdicts[name] = verdictOf(namespace)
			}
		}
	}
	return verdicts, nil
}

func verdictOf(target Namespace) Verdict {
	switch {
	case target.Terminating:
		return Terminating
	case target.optedOut():
		return OptedOut
	}
	return Wanted
}

func (t *Targets) match(name string, namespace Namespace) bool {
	if t.selector != nil && !t.selector.Matches(labels.Set(namespace.Labels)) {
		return false
	}
	return t.names[name] || !strings.HasPrefix(name, "kube-") &&
		(t.labeled && namespace.Labels[KeyAllow] == "true" || t.patterns.Match(name))
}
