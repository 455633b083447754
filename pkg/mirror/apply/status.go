package apply

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dekube/pkg/mirror"
)

// Status tells what Once would do, and writes nothing. If the run has no targets of its own, the results
// also cover the copies that other runs have made, among the scope's kinds and some further ones.
func (j *Job) Status(ctx context.Context, further []mirror.Kind) ([]Result, error) {
	j.Mode = Diagnose
	if j.Scope.Client == nil || j.Scope.Options.Targets != nil {
		return j.Once(ctx)
	}
	plans, namespaces, err := j.plan(ctx, j.copiesOfAnyOrigin)
	if err != nil {
		return nil, err
	}
	j.indexFurther(ctx, further)
	others := j.othersCopies()
	results, err := j.reconcileAll(ctx, plans)
	if err != nil {
		return nil, err
	}
	runs := slices.Collect(maps.Keys(others))
	checked := make([]Result, len(runs))
	indices := make([]int, len(runs))
	for i := range indices {
		indices[i] = i
	}
	err = each(ctx, indices, func(i int) (err error) {
		checked[i], err = j.checkOthers(ctx, runs[i], others[runs[i]], namespaces)
		return err
	})
	if err != nil {
		return nil, err
	}
	return append(results, slices.DeleteFunc(checked, func(r Result) bool { return len(r.Outcomes) == 0 })...), nil
}

// indexFurther reads the copies of kinds that the user has not asked for, so no fault is an error.
func (j *Job) indexFurther(ctx context.Context, kinds []mirror.Kind) {
	_ = each(ctx, kinds, func(kind mirror.Kind) error {
		if slices.ContainsFunc(j.Scope.Kinds, func(k mirror.Kind) bool { return k.GroupKind() == kind.GroupKind() }) {
			return nil
		}
		if _, err := j.IndexCopies(ctx, kind, nil); err != nil && ctx.Err() == nil {
			j.Notify(fmt.Sprintf("One kind is left out: %v", err))
		}
		return nil
	})
}

// otherRun stands for the copies of one source that have the same marks.
type otherRun struct {
	kind  mirror.Kind
	owner mirror.Owner
}

func (j *Job) othersCopies() map[otherRun][]mirror.Ref {
	runs := map[otherRun][]mirror.Ref{}
	for at, c := range j.Index.All() {
		if c.Owner != nil && !j.Scope.Options.Answers(c.Owner.Origin) && j.Scope.Covers(c.Owner.Source(at.Kind)) {
			run := otherRun{at.Kind, *c.Owner}
			runs[run] = append(runs[run], at)
		}
	}
	return runs
}

// checkOthers compares ad hoc copies with their source, as far as that needs no file of the run that made them.
func (j *Job) checkOthers(ctx context.Context, run otherRun, places []mirror.Ref, namespaces *mirror.Namespaces) (Result, error) {
	options, ref := j.Scope.Options, run.owner.Source(run.kind)
	options.Origin, options.Selector, options.Targets = run.owner.Origin, run.owner.Selector, &mirror.Targets{}
	source, unchecked := mirror.Dropped(ref, &options), "give status the arguments of the run that made the copy"
	if run.owner.Origin == j.Scope.Options.Origin.AsAdHoc() {
		switch loaded, _, err := j.Load(ctx, ref, &options); {
		case apierrors.IsForbidden(err):
			unchecked = "you may not read the source"
		case err != nil:
			return Result{}, fmt.Errorf("reading %s: %w", ref, err)
		case loaded.Refusal != nil:
			source, unchecked = loaded, loaded.Refusal.Error()
		case loaded.Stopped != "" || !run.owner.Flags.Has(mirror.FlagRules):
			source, unchecked = loaded, ""
		default:
			source = loaded
		}
	}
	result := Result{Plan: &mirror.Plan{Source: source}}
	// Only a live source has labels to match, so a selector leaves out all other copies.
	if j.Scope.Selector != nil && source.Gone {
		return result, nil
	}
	for _, at := range places {
		outcomes := []Outcome{{Source: source, At: at, State: Unchecked, Reason: unchecked}}
		if unchecked == "" {
			outcomes = j.Reconcile(ctx, at, []*mirror.Plan{source.PlanFor(at, namespaces)})
		}
		for _, outcome := range outcomes {
			outcome.Origin = run.owner.Origin
			result.Outcomes = append(result.Outcomes, outcome)
		}
	}
	return result, nil
}
