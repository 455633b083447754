package apply

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"dekube/pkg/mirror"
)

// Result is what one run did for one source.
type Result struct {
	Plan *mirror.Plan
	// Outcomes are sorted by namespace.
	Outcomes []Outcome
}

// Once reconciles every place once. Its results are sorted by source. An error other than that of the
// context means that nothing was changed.
func (j *Job) Once(ctx context.Context) ([]Result, error) {
	plans, err := j.plan(ctx)
	if err != nil {
		return nil, err
	}
	byPlace := map[mirror.Ref][]*mirror.Plan{}
	byName := map[mirror.Ref][]*mirror.Plan{}
	for _, plan := range plans {
		byName[plan.Source.In("")] = append(byName[plan.Source.In("")], plan)
	}
	for _, plan := range plans {
		for _, at := range j.Places(plan) {
			byPlace[at] = byName[at.In("")]
		}
	}
	var mu sync.Mutex
	outcomes := map[*mirror.Source][]Outcome{}
	err = each(ctx, slices.SortedFunc(maps.Keys(byPlace), mirror.Ref.Compare), func(at mirror.Ref) error {
		reconciled := j.Reconcile(ctx, at, byPlace[at])
		mu.Lock()
		defer mu.Unlock()
		for _, outcome := range reconciled {
			outcomes[outcome.Source] = append(outcomes[outcome.Source], outcome)
		}
		return nil
	})
	var results []Result
	for _, plan := range plans {
		own := outcomes[plan.Source]
		slices.SortFunc(own, func(a, b Outcome) int { return cmp.Compare(a.At.Namespace, b.At.Namespace) })
		results = append(results, Result{plan, own})
	}
	return results, err
}

// plan reads all that the run needs, and writes nothing.
func (j *Job) plan(ctx context.Context) ([]*mirror.Plan, error) {
	refs, err := j.Scope.find(ctx, j.Notify)
	if err != nil {
		return nil, err
	}
	sources := map[mirror.Ref]*mirror.Source{}
	if err := j.loadAll(ctx, refs, sources); err != nil {
		return nil, err
	}
	namespaces, err := j.survey(ctx, slices.Collect(maps.Values(sources)))
	if err != nil {
		return nil, err
	}
	orphaned := map[mirror.Ref]bool{}
	for at, c := range j.Index.All() {
		if ref, ours := j.Scope.SourceOf(at, c.Owner); ours && sources[ref] == nil {
			orphaned[ref] = true
		}
	}
	if err := j.loadAll(ctx, slices.Collect(maps.Keys(orphaned)), sources); err != nil {
		return nil, err
	}
	var plans []*mirror.Plan
	for _, ref := range slices.SortedFunc(maps.Keys(sources), mirror.Ref.Compare) {
		source := sources[ref]
		if source.Gone && j.Scope.Names[ref] && len(j.Index.Holding(source)) == 0 {
			return nil, j.explainAbsent(ctx, ref)
		}
		plans = append(plans, source.Plan(namespaces))
	}
	return plans, nil
}

func (j *Job) loadAll(ctx context.Context, refs []mirror.Ref, into map[mirror.Ref]*mirror.Source) error {
	var mu sync.Mutex
	return each(ctx, refs, func(ref mirror.Ref) error {
		source, _, err := j.Load(ctx, ref, &j.Scope.Options)
		if err != nil {
			return fmt.Errorf("reading %s: %w", ref, err)
		}
		mu.Lock()
		defer mu.Unlock()
		into[ref] = source
		return nil
	})
}

// survey reads the namespaces, and indexes the copies.
func (j *Job) survey(ctx context.Context, sources []*mirror.Source) (*mirror.Namespaces, error) {
	namespaces, err := j.ListNamespaces(ctx)
	if err != nil {
		return nil, err
	}
	searched := slices.Collect(maps.Keys(namespaces.ByName))
	if !namespaces.Complete {
		if namespaces, err = j.GetNamespaces(ctx, sources...); err != nil {
			return nil, err
		}
		searched = namedTargets(sources)
	}
	blind := false
	for _, kind := range j.Scope.Kinds {
		everywhere, err := j.IndexCopies(ctx, kind, searched)
		if err != nil {
			return nil, err
		}
		blind = blind || !everywhere && !namespaces.Complete
	}
	if blind && !j.KeepStale {
		j.Notify("You may not list namespaces, so copies in namespaces that are no longer targets were not looked for.")
	}
	return namespaces, nil
}

// explainAbsent words the error for a source that the user has named, and that is none.
func (j *Job) explainAbsent(ctx context.Context, ref mirror.Ref) error {
	switch _, found, err := j.Load(ctx, ref, &j.Scope.Options); {
	case err != nil:
		return err
	case found == nil || found.DeletionTimestamp != "":
		return fmt.Errorf("%s was not found: check its name, and give its namespace with -n", ref)
	}
	return fmt.Errorf("%s has no %s annotation: give its targets with --to or --to-selector", ref, mirror.KeySync)
}
