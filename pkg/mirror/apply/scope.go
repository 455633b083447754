package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/cluster"
)

// Scope is the sources that a run answers for: those that it mirrors, and those whose copies it
// prunes once they are gone.
type Scope struct {
	// Client reads the sources. It is nil if they are the given Objects.
	Client  *cluster.Client
	Objects map[mirror.Ref]*unstructured.Unstructured
	// Origins holds those of the Objects that come from files. Each has that of its own folder.
	Origins map[mirror.Ref]mirror.Origin
	// Generated holds the Objects that differ each time they are rendered.
	Generated map[mirror.Ref]Keeper

	Kinds []mirror.Kind
	// Namespace is where the sources are. It is empty for all namespaces.
	Namespace string
	// Names, if there are any, are the only sources.
	Names map[mirror.Ref]bool
	// Selector, if it is set, narrows the sources.
	Selector labels.Selector
	Options  mirror.Options
	// Secrets holds the values that the run's messages and diffs must not show.
	Secrets mirror.Secrets

	// unannotated makes objects without the annotation sources too, although the run has no targets.
	unannotated bool
}

// Keeper carries values such as a chart's generated passwords over from a copy to its replacement.
type Keeper interface {
	Keep(replacement, earlier map[string]any) map[string]any
}

// AddKind adds a kind, unless it is there.
func (s *Scope) AddKind(kind mirror.Kind) {
	if !slices.Contains(s.Kinds, kind) {
		s.Kinds = append(s.Kinds, kind)
	}
}

// Covers tells whether a source at some place would be the run's.
func (s *Scope) Covers(ref mirror.Ref) bool {
	if s.Names != nil {
		return s.Names[ref]
	}
	return s.Namespace == "" || s.Namespace == ref.Namespace
}

// Picks tells whether an object is a source. One that is being deleted is not: kubemirror's
// finalizer may hold it for ever.
func (s *Scope) Picks(kind mirror.Kind, m *mirror.Meta) bool { return s.picks(kind, m, &s.Options) }

func (s *Scope) picks(kind mirror.Kind, m *mirror.Meta, options *mirror.Options) bool {
	return s.Covers(m.Ref(kind)) && m.DeletionTimestamp == "" &&
		(s.Selector == nil || s.Selector.Matches(labels.Set(m.Labels))) &&
		(options.Targets != nil || s.unannotated || mirror.IsAnnotated(m.Annotations)) &&
		// A copy is passed over, unless the user has named it and so needs to hear why it is refused.
		(s.Names != nil || m.Owner() == nil)
}

// SourceOf returns the source of the copy in some place. It also tells whether the run should look that
// source up, to learn if it is gone.
func (s *Scope) SourceOf(at mirror.Ref, owner *mirror.Owner) (mirror.Ref, bool) {
	if owner == nil {
		return mirror.Ref{}, false
	}
	ref := owner.Source(at.Kind)
	for _, kind := range s.Kinds {
		// The API server lists each object in every version of its kind.
		if twin := (mirror.Ref{Kind: kind, Namespace: ref.Namespace, Name: ref.Name}); kind != at.Kind && kind.GroupKind() == at.Kind.GroupKind() && s.Objects[twin] != nil {
			return ref, false
		}
	}
	return ref, s.Options.Answers(owner.Origin) && s.Covers(ref) &&
		(s.Selector == nil || owner.Selector != "" && owner.Selector == s.Options.Selector)
}

// Given lists the sources that need not be looked for: those that the user has named or supplied.
func (s *Scope) Given() []mirror.Ref {
	if s.Names != nil {
		return slices.Collect(maps.Keys(s.Names))
	}
	return slices.Collect(maps.Keys(s.Objects))
}

// find lists the places of the sources.
func (s *Scope) find(ctx context.Context, notify func(string)) ([]mirror.Ref, error) {
	refs := s.Given()
	if len(refs) > 0 {
		return refs, nil
	}
	err := s.keepKinds(notify, func(of cluster.Collection) error {
		_, err := s.Client.List(ctx, of, func(m *mirror.Meta) {
			if s.Picks(of.Kind, m) {
				refs = append(refs, m.Ref(of.Kind))
			}
		})
		return err
	})
	return refs, err
}

// Narrow drops the kinds of which the user may not list the sources.
func (s *Scope) Narrow(ctx context.Context, notify func(string)) error {
	if s.Client == nil {
		return nil
	}
	return s.keepKinds(notify, func(of cluster.Collection) error { return s.Client.Probe(ctx, of) })
}

// keepKinds keeps the kinds that list may read. It is an error if that leaves none.
func (s *Scope) keepKinds(notify func(string), list func(cluster.Collection) error) error {
	var kept []mirror.Kind
	var refusals []error
	for _, kind := range s.Kinds {
		switch err := list(cluster.Collection{Kind: kind, Namespace: s.Namespace}); {
		case err == nil:
			kept = append(kept, kind)
		case apierrors.IsForbidden(err):
			refusals = append(refusals, err)
		default:
			return fmt.Errorf("looking for sources among %s: %w", kind.Resource, err)
		}
	}
	if len(kept) == 0 && len(refusals) > 0 {
		return fmt.Errorf("looking for sources: %w", refusals[0])
	}
	for _, refusal := range refusals {
		notify(fmt.Sprintf("One kind is left out: %v", refusal))
	}
	s.Kinds = kept
	return nil
}
