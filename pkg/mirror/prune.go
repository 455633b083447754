package mirror

import (
	"cmp"
	"fmt"
	"slices"
)

// Pruning says which copies a run deletes once they are no longer wanted.
type Pruning int

// The values of --prune.
const (
	// PruneDeclared deletes what is revoked, and what annotations no longer list.
	PruneDeclared Pruning = iota
	// PruneAll also deletes what the targets and sources of an ad hoc run leave out.
	PruneAll
	PruneNothing
)

// Fate is what becomes of a source's copy in a place where the plan does not want one. The zero value
// leaves the copy alone, with nothing to report.
type Fate struct {
	Delete bool
	// Reason is why the copy is deleted, or why it is kept.
	Reason string
	// After lists the places where the source must have copies before this one is deleted.
	After []Ref
}

// Fate is the only place that decides on pruning. The source must own the copy.
func (p *Plan) Fate(at Ref, c *Copy) Fate {
	s, verdict := p.Source, p.Verdict(at)
	if verdict != Unwanted && verdict != Renamed && verdict != OptedOut {
		return Fate{}
	}
	why := cmp.Or(verdict.Reason(), s.Stopped, "the namespace is not among the targets")
	if verdict == Renamed {
		why = "the copy is now to have another name"
	}
	kept := func(but string) Fate { return Fate{Reason: why + ", but " + but} }
	adHoc := s.options.Targets != nil
	switch protection := s.Protection(c); {
	case s.options.Prune == PruneNothing:
		return kept("--prune=false was given")
	case protection != "":
		return kept(protection)
	case verdict == OptedOut || s.revoked:
		return Fate{Delete: true, Reason: why}
	case s.options.Prune == PruneDeclared && (adHoc || c.Owner.Flags.Has(FlagTo)):
		return kept("an ad hoc copy is deleted only by --prune or mirror delete")
	case adHoc && c.Newcomer:
		// Two watchers with --prune would otherwise delete each other's copies without end.
		return kept("another run has just made the copy")
	case p.doubt != "":
		return kept("nothing is pruned while " + p.doubt)
	case verdict == Renamed:
		return Fate{Delete: true, Reason: why, After: append(slices.Clip(p.unconfirmed), p.Place(at.Namespace))}
	}
	return Fate{Delete: true, Reason: why, After: p.unconfirmed}
}

// doubtOf looks for signs of a mistyped list in the result of Targets.Among.
func doubtOf(verdicts map[string]Verdict, err error) string {
	var missing []string
	for namespace, verdict := range verdicts {
		if verdict == Missing {
			missing = append(missing, namespace)
		}
	}
	switch {
	case len(missing) > 0:
		return fmt.Sprintf("the target %s does not exist", slices.Min(missing))
	case err != nil || len(verdicts) == 0:
		return "no namespace matches the targets"
	}
	return ""
}

// Protection says why a copy may be deleted only by name. It is empty for an ordinary copy.
func (s *Source) Protection(c *Copy) string {
	var what string
	switch {
	case s.Kind.GroupKind().String() == "PersistentVolumeClaim":
		what = "a claim"
	case c.keep || hasKeepPolicy(s.variables.Annotations):
		what = "an object with " + keyResourcePolicy + ": keep"
	default:
		return ""
	}
	return fmt.Sprintf("%s is deleted only by a mirror delete that names it", what)
}
