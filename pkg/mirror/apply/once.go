package apply

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"dekube/pkg/mirror"
)

// Result is what one run did for one source.
type Result struct {
	Plan *mirror.Plan
	// Outcomes are sorted by place.
	Outcomes []Outcome
}

// Once reconciles every place once. Its results are sorted by source. An error other than that of the
// context means that nothing was changed.
func (j *Job) Once(ctx context.Context) ([]Result, error) {
	plans, _, err := j.plan(ctx, j.Index.Holding)
	if err != nil {
		return nil, err
	}
	return j.reconcileAll(ctx, plans)
}

func (j *Job) reconcileAll(ctx context.Context, plans []*mirror.Plan) ([]Result, error) {
	byPlace := map[mirror.Ref][]*mirror.Plan{}
	for _, plan := range plans {
		for _, at := range j.Places(plan) {
			byPlace[at] = append(byPlace[at], plan)
		}
	}
	steps := map[int][]mirror.Ref{}
	for at, interested := range byPlace {
		step := stepOf(at.Kind, Wanted(at, interested))
		steps[step] = append(steps[step], at)
	}
	return gather(ctx, plans, steps, func(at mirror.Ref) []Outcome { return j.Reconcile(ctx, at, byPlace[at]) })
}

// stepOf orders the work: all writes in Helm's order, and then all deletions in the reverse of it.
func stepOf(kind mirror.Kind, writes bool) int {
	if writes {
		return kind.Rank()
	}
	return math.MaxInt - kind.Rank()
}

// gather works on the places of each step side by side, and on one step after another.
func gather(ctx context.Context, plans []*mirror.Plan, steps map[int][]mirror.Ref, work func(mirror.Ref) []Outcome) (results []Result, err error) {
	var mu sync.Mutex
	outcomes := map[*mirror.Source][]Outcome{}
	for _, step := range slices.Sorted(maps.Keys(steps)) {
		slices.SortFunc(steps[step], mirror.Ref.Compare)
		err = each(ctx, steps[step], func(at mirror.Ref) error {
			done := work(at)
			mu.Lock()
			defer mu.Unlock()
			for _, outcome := range done {
				outcomes[outcome.Source] = append(outcomes[outcome.Source], outcome)
			}
			return nil
		})
	}
	for _, plan := range plans {
		own := outcomes[plan.Source]
		slices.SortFunc(own, func(a, b Outcome) int { return a.At.Compare(b.At) })
		results = append(results, Result{plan, own})
	}
	return results, err
}

// plan reads all that the run needs, and writes nothing. A named object that is no source is an error,
// unless copiesOf finds copies of it.
func (j *Job) plan(ctx context.Context, copiesOf func(*mirror.Source) []mirror.Ref) ([]*mirror.Plan, *mirror.Namespaces, error) {
	refs, err := j.Scope.find(ctx, j.Notify)
	if err != nil {
		return nil, nil, err
	}
	sources := map[mirror.Ref]*mirror.Source{}
	if err := j.loadAll(ctx, refs, sources); err != nil {
		return nil, nil, err
	}
	namespaces, err := j.survey(ctx, slices.Collect(maps.Values(sources)))
	if err != nil {
		return nil, nil, err
	}
	orphaned := map[mirror.Ref]bool{}
	for at, c := range j.Index.All() {
		if ref, ours := j.Scope.SourceOf(at, c.Owner); ours && sources[ref] == nil {
			orphaned[ref] = true
		}
	}
	if err := j.loadAll(ctx, slices.Collect(maps.Keys(orphaned)), sources); err != nil {
		return nil, nil, err
	}
	var plans []*mirror.Plan
	for _, ref := range slices.SortedFunc(maps.Keys(sources), mirror.Ref.Compare) {
		source := sources[ref]
		if source.Gone && j.Scope.Names[ref] && len(copiesOf(source)) == 0 {
			return nil, nil, j.explainAbsent(ctx, ref)
		}
		j.Scope.Secrets.Add(source.Content())
		plans = append(plans, source.Plan(namespaces))
	}
	return plans, namespaces, nil
}

func (j *Job) copiesOfAnyOrigin(source *mirror.Source) []mirror.Ref {
	return j.Index.CopiesOf(source.Ref)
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
		searched = j.namedTargets(sources)
	}
	blind := false
	for _, kind := range j.Scope.Kinds {
		everywhere, err := j.IndexCopies(ctx, kind, searched)
		if err != nil {
			return nil, err
		}
		blind = blind || !everywhere && !namespaces.Complete
	}
	if options := j.Scope.Options; blind && (options.Prune == mirror.PruneAll || options.Prune == mirror.PruneDeclared && options.Targets == nil) {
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
