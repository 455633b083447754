package mirror

import (
	"errors"
	"fmt"
	"maps"
)

// Namespace is what a plan and the templates need to know of one.
type Namespace struct {
	Labels, Annotations map[string]string
	Terminating         bool
}

// Equal tells whether two states of a namespace give the same copies.
func (n Namespace) Equal(other Namespace) bool {
	return n.Terminating == other.Terminating && maps.Equal(n.Labels, other.Labels) && maps.Equal(n.Annotations, other.Annotations)
}

func (n Namespace) optedOut() bool { return n.Labels[KeyAllow] == "false" }

// Namespaces are those of a cluster, at one moment. They are not changed once a Plan has them.
type Namespaces struct {
	ByName map[string]Namespace
	// Complete is unset where the user may not list namespaces. One that is not known may then exist.
	Complete bool
}

// Verdict is what a plan says of one place.
type Verdict int

// The verdicts.
const (
	// Unwanted is a place in a namespace that is no target.
	Unwanted Verdict = iota
	Wanted
	// Renamed is a place in a target that wants its copy under another name.
	Renamed
	// Nameless is a target for which the name's template has failed.
	Nameless
	// OptedOut is a namespace that refuses copies.
	OptedOut
	// Missing and Terminating are targets that cannot take a copy.
	Missing
	Terminating
	// Held is a place of which too little is known to change anything there.
	Held
)

// Reason says why a namespace with this verdict takes no copy. It is empty for the other verdicts.
func (v Verdict) Reason() string {
	switch v {
	case Missing:
		return "the namespace does not exist"
	case Terminating:
		return "the namespace is being deleted"
	case OptedOut:
		return "the namespace has the label " + KeyAllow + "=false"
	}
	return ""
}

// Target is a namespace that a source names or matches.
type Target struct {
	Verdict Verdict
	// Name is that of the copy. It is the source's own name where no copy is Wanted.
	Name string
	// Fault is why the verdict is Nameless.
	Fault error
}

// Plan is where the copies of one source belong.
type Plan struct {
	Source *Source
	// Refusal is why nothing is written for the source.
	Refusal error
	// Targets is keyed by namespace.
	Targets map[string]Target

	namespaces *Namespaces
	// doubt is set if the list of targets may be mistyped, and says why.
	doubt string
	// unconfirmed holds the places in named targets that the user may not read, and that may not exist.
	unconfirmed []Ref
}

var errNoList = errors.New("you may not list namespaces, which patterns and selectors need: give the targets by name")

// Plan finds the source's targets among some namespaces.
func (s *Source) Plan(namespaces *Namespaces) *Plan {
	p := &Plan{Source: s, Refusal: s.Refusal, namespaces: namespaces}
	if p.Refusal != nil {
		return p
	}
	if s.Stopped != "" {
		if s.options.Targets != nil {
			p.doubt = doubtOf(s.options.Targets.Among(namespaces))
		}
		return p
	}
	verdicts, err := s.Targets.Among(namespaces)
	if p.Refusal = err; err != nil {
		return p
	}
	targets, wanted := make(map[string]Target, len(verdicts)), 0
	for namespace, verdict := range verdicts {
		target := p.target(namespace, verdict)
		// The source's own namespace is a target only by name, and only for a copy with another name.
		if namespace == s.Namespace && !s.options.Remote && (!p.Names(namespace) || target.Name == s.Name && target.Fault == nil) {
			delete(verdicts, namespace)
			continue
		}
		if targets[namespace] = target; verdict == Wanted {
			wanted++
		}
		if _, known := namespaces.ByName[namespace]; !known {
			p.unconfirmed = append(p.unconfirmed, Ref{s.Kind, namespace, target.Name})
		}
	}
	if wanted > s.maxTargets {
		p.Refusal = fmt.Errorf("it has %d targets, and the limit is %d: narrow the targets, or raise --max-targets and %s",
			wanted, s.maxTargets, KeyMaxTargets)
		return p
	}
	p.Targets, p.doubt = targets, doubtOf(verdicts, nil)
	return p
}

// PlanFor wants a copy in one given place, whatever the source's targets and the template of its name are.
func (s *Source) PlanFor(at Ref, namespaces *Namespaces) *Plan {
	if s.Refusal != nil || s.Stopped != "" {
		return s.Plan(namespaces)
	}
	target := Target{Verdict: verdictOf(namespaces.ByName[at.Namespace]), Name: at.Name}
	return &Plan{Source: s, Targets: map[string]Target{at.Namespace: target}, namespaces: namespaces}
}

// Place returns the place of the copy in a target.
func (p *Plan) Place(namespace string) Ref {
	return Ref{p.Source.Kind, namespace, p.Targets[namespace].Name}
}

// Verdict judges any place of the source's kind.
func (p *Plan) Verdict(at Ref) Verdict {
	target, listed := p.Targets[at.Namespace]
	namespace, known := p.namespaces.ByName[at.Namespace]
	switch {
	case listed && target.Verdict == Wanted && target.Name != at.Name:
		return Renamed
	case listed:
		return target.Verdict
	case namespace.optedOut():
		return OptedOut
	case p.Refusal != nil:
		return Held
	case !known && p.Source.Targets.needList():
		// A namespace that is newer than the plan may well be a target.
		return Held
	}
	return Unwanted
}

// Differs tells whether an earlier plan of the same Source may have had another result in a place.
func (p *Plan) Differs(earlier *Plan, at Ref) bool {
	verdict := p.Verdict(at)
	return verdict != earlier.Verdict(at) || verdict != Wanted && p.doubt != earlier.doubt ||
		!p.namespaces.ByName[at.Namespace].Equal(earlier.namespaces.ByName[at.Namespace])
}

// Names tells whether the user asked for a namespace by its name, and so expects a copy there.
func (p *Plan) Names(namespace string) bool { return p.Source.Targets.Has(namespace) }
