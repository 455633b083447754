package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/cluster"
)

// Concurrency is the number of places that are worked on at once.
const Concurrency = 16

// Mode says whether a job writes.
type Mode int

// The modes.
const (
	Write Mode = iota
	// Preview tells what would be written. It asks the API server for a dry run only where the
	// outcome depends on the server's defaults and validation.
	Preview
	// Diagnose asks the API server for a dry run of each write, to learn why a copy is missing.
	Diagnose
)

// Job mirrors the sources of a scope into one cluster.
type Job struct {
	Scope  *Scope
	Target *cluster.Client
	Mode   Mode
	// Notify takes whole sentences about what the job cannot see.
	Notify func(string)

	Index Index
}

// TellClustersApart gives the copies of another cluster's sources their own origin.
func (j *Job) TellClustersApart(ctx context.Context) error {
	from, err := j.Scope.Client.ID(ctx)
	if err != nil {
		return err
	}
	to, err := j.Target.ID(ctx)
	if err != nil {
		return fmt.Errorf("--to-context: %w", err)
	}
	if options := &j.Scope.Options; from != to {
		options.Origin, options.Remote = options.Origin.From(from), true
	}
	return nil
}

// Load reads a source afresh. Copies are pruned only on this answer, never because a list lacks the source.
func (j *Job) Load(ctx context.Context, ref mirror.Ref, options *mirror.Options) (source *mirror.Source, found *mirror.Meta, err error) {
	scope := j.Scope
	object, own := scope.Objects[ref], *options
	own.Origin, options = cmp.Or(scope.Origins[ref], options.Origin), &own
	if scope.Client != nil {
		if object, err = scope.Client.Get(ctx, ref); err != nil {
			return nil, nil, err
		}
	}
	if object != nil {
		found = mirror.MetaOf(object)
	}
	switch {
	case scope.Client == nil && found == nil:
		return mirror.Dropped(ref, options), nil, nil
	case scope.Client == nil:
	case found == nil || found.DeletionTimestamp != "":
		return mirror.Deleted(ref, options), found, nil
	case !scope.picks(ref.Kind, found, options):
		if options.Targets == nil && scope.Selector != nil && mirror.IsAnnotated(found.Annotations) {
			// The annotation still asks for its copies. With a selector set, a former source owns none of them.
			options.Selector = scope.Selector.String()
		}
		return mirror.Dropped(ref, options), found, nil
	}
	source = mirror.NewSource(ref, object, options)
	if len(source.Rules) > 0 {
		source.Shape = j.Target.Shape(ctx, ref.Kind)
	}
	return source, found, nil
}

// ListNamespaces gives an incomplete result, and no error, to a user who may not list them.
func (j *Job) ListNamespaces(ctx context.Context) (*mirror.Namespaces, error) {
	namespaces := &mirror.Namespaces{ByName: map[string]mirror.Namespace{}}
	_, err := j.Target.List(ctx, cluster.Collection{Kind: cluster.Namespace}, func(m *mirror.Meta) {
		namespaces.ByName[m.Name] = m.AsNamespace()
	})
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	namespaces.Complete = err == nil
	return namespaces, nil
}

// GetNamespaces reads the named targets of some sources, as far as the user may, so that one which
// has opted out is honoured even by a user who may not list namespaces.
func (j *Job) GetNamespaces(ctx context.Context, sources ...*mirror.Source) (*mirror.Namespaces, error) {
	var mu sync.Mutex
	namespaces := &mirror.Namespaces{ByName: map[string]mirror.Namespace{}}
	err := each(ctx, j.namedTargets(sources), func(name string) error {
		namespace, err := j.Target.Get(ctx, mirror.Ref{Kind: cluster.Namespace, Name: name})
		if namespace != nil {
			mu.Lock()
			defer mu.Unlock()
			namespaces.ByName[name] = mirror.MetaOf(namespace).AsNamespace()
		}
		if err != nil && !apierrors.IsForbidden(err) {
			return fmt.Errorf("reading the namespace %s: %w", name, err)
		}
		return nil
	})
	return namespaces, err
}

func (j *Job) namedTargets(sources []*mirror.Source) []string {
	var names []string
	// A former source has no targets, but its copies are likely in those of the run.
	if targets := j.Scope.Options.Targets; targets != nil {
		names = targets.Names()
	}
	for _, source := range sources {
		names = append(names, source.Targets.Names()...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// IndexCopies reads the copies of a kind in the whole cluster, and reports whether the user may. If not,
// it reads them in each of the fallback namespaces that the user may read.
func (j *Job) IndexCopies(ctx context.Context, kind mirror.Kind, fallback []string) (everywhere bool, err error) {
	list := func(namespace string) error {
		return j.Target.ListCopies(ctx, cluster.Collection{Kind: kind, Namespace: namespace}, func(live *unstructured.Unstructured) {
			if j.Mode == Preview {
				// The old side of a diff may hold an old password, outside its Secret too.
				j.Scope.Secrets.Add(live.Object)
			}
			j.Index.put(mirror.Ref{Kind: kind, Namespace: live.GetNamespace(), Name: live.GetName()}, mirror.Observe(kind, live))
		})
	}
	if err = list(""); apierrors.IsForbidden(err) {
		return false, each(ctx, fallback, func(namespace string) error {
			if err := list(namespace); err != nil && !apierrors.IsForbidden(err) {
				return fmt.Errorf("listing the copies among %s in %s: %w", kind.Resource, namespace, err)
			}
			return nil
		})
	}
	if err != nil {
		return false, fmt.Errorf("listing the copies among %s: %w", kind.Resource, err)
	}
	return true, nil
}

// Places lists where a plan has work: in its targets, and where its source has copies.
func (j *Job) Places(plan *mirror.Plan) []mirror.Ref {
	places := slices.DeleteFunc(j.Index.Holding(plan.Source), func(at mirror.Ref) bool { return at == plan.Place(at.Namespace) })
	for namespace := range plan.Targets {
		places = append(places, plan.Place(namespace))
	}
	return places
}

// each calls a function for some items, several at once, until one call fails.
func each[T any](ctx context.Context, items []T, do func(T) error) error {
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(Concurrency)
	for _, item := range items {
		if failed.Err() != nil {
			break
		}
		group.Go(func() error { return do(item) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
