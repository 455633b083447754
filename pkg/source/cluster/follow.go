package cluster

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
)

// follow adds what the chosen objects refer to, and what that refers to in turn.
func (e *export) follow(ctx context.Context) error {
	e.addCompanions()
	keys := map[id][]string{}
	for done := 0; done < len(e.chosen); {
		wanted := map[id]bool{}
		for _, it := range e.chosen[done:] {
			for _, ref := range references(it) {
				if e.follows(it, ref) {
					wanted[ref.id], keys[ref.id] = true, append(keys[ref.id], ref.keys...)
				}
			}
		}
		done = len(e.chosen)
		ids := slices.SortedFunc(maps.Keys(wanted), id.compare)
		faults, err := e.fetch(ctx, ids)
		if err != nil {
			return err
		}
		for _, id := range ids {
			e.take(e.items[id])
			// What does not exist may be optional, which the converters know. Rights often end at the
			// namespace's own workloads, and the other kinds add little.
			if apierrors.IsForbidden(faults[id]) && (id.kind == secretKind || id.kind == configMapKind) {
				e.env.Report.Add(objectUnfit, id.subject(), "", "%v", faults[id])
				e.take(e.standIn(id, keys[id]))
			}
		}
	}
	if e.Placeholders {
		return e.replaceValues()
	}
	return nil
}

// follows tells whether a reference is one to act on.
func (e *export) follows(from *item, ref reference) bool {
	switch {
	case len(validation.IsDNS1123Subdomain(ref.name)) > 0:
		return false
	case ref.tls && e.Placeholders: // The proxy has a CA of its own, and no use for a placeholder.
		return false
	case ref.kind == serviceKind && isRoute(from.kind): // A route does not bring its other backends.
		return false
	}
	// An export of one namespace takes nothing from another.
	return ref.namespace == from.namespace || e.Namespace == "" && len(validation.IsDNS1123Label(ref.namespace)) == 0
}

// fetch gets those of the objects that have not been read yet. It returns why some are not there.
func (e *export) fetch(ctx context.Context, ids []id) (map[id]error, error) {
	items, faults := make([]*item, len(ids)), make([]error, len(ids))
	requests, ctx := errgroup.WithContext(ctx)
	requests.SetLimit(sideBySide)
	for i, wanted := range ids {
		if e.items[wanted] != nil {
			continue
		}
		if r := e.api.of(wanted.kind); r != nil {
			requests.Go(func() error {
				if items[i], faults[i] = e.api.get(ctx, r, wanted.namespace, wanted.name); faults[i] == nil {
					e.progress.add(1)
					items[i].clean()
				}
				return unexpected(faults[i])
			})
		}
	}
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	absent := map[id]error{}
	for i, wanted := range ids {
		if absent[wanted] = faults[i]; items[i] != nil {
			e.items[wanted] = items[i]
		}
	}
	return absent, nil
}

// unexpected passes on an error, unless it only says that an object is missing or denied.
func unexpected(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// addEndpoints adds the endpoints of the chosen Services that have no selector, if the user may list them.
func (e *export) addEndpoints(ctx context.Context) error {
	handMade := map[id]bool{}
	for _, it := range e.chosen {
		if service, ok := it.object.Value.(*corev1.Service); ok && len(service.Spec.Selector) == 0 {
			handMade[it.id] = true
		}
	}
	r := e.api.of(endpointSliceKind)
	if r == nil || len(handMade) == 0 {
		return nil
	}
	items, err := e.api.list(ctx, r, e.Namespace, e.progress.add)
	cleanAll(items)
	for _, it := range items {
		// One that has an owner was made from a selector, or from an Endpoints object.
		if it.object != nil && it.owner == nil && handMade[id{serviceKind, it.namespace, it.object.Labels[discoveryv1.LabelServiceName]}] {
			e.take(it)
		}
	}
	return unexpected(err)
}
