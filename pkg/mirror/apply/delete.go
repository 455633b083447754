package apply

import (
	"context"
	"fmt"
	"slices"

	"dekube/pkg/mirror"
)

// Delete deletes the copies of the scope's sources: those in the run's targets, or all if it has none.
// Its results are as those of Once.
func (j *Job) Delete(ctx context.Context) ([]Result, error) {
	scope := j.Scope
	scope.unannotated = scope.Client != nil && (scope.Names != nil || scope.Selector != nil)
	planned, namespaces, err := j.plan(ctx, j.copiesOfAnyOrigin)
	if err != nil {
		return nil, err
	}
	var targets map[string]mirror.Verdict
	if scope.Options.Targets != nil {
		if targets, err = scope.Options.Targets.Among(namespaces); err != nil {
			return nil, err
		}
	}
	byPlace, steps := map[mirror.Ref]*mirror.Plan{}, map[int][]mirror.Ref{}
	for _, plan := range planned {
		// What keeps a source from being mirrored does not keep its copies from being deleted.
		plan.Refusal = nil
		for _, at := range j.Index.CopiesOf(plan.Source.Ref) {
			if _, listed := targets[at.Namespace]; listed || targets == nil {
				step := stepOf(at.Kind, false)
				byPlace[at], steps[step] = plan, append(steps[step], at)
			}
		}
	}
	results, err := gather(ctx, planned, steps, func(at mirror.Ref) []Outcome {
		p, plan := j.reconciler(at), byPlace[at]
		outcome := p.prune(ctx, func() Outcome { return p.asked(plan) })
		if outcome.Source, outcome.At = plan.Source, at; outcome.State == "" {
			return nil
		}
		return []Outcome{outcome}
	})
	for i := range results {
		results[i].Outcomes = append(results[i].Outcomes, missingTargets(results[i].Plan.Source, targets)...)
	}
	return results, err
}

// missingTargets reports mistyped targets, so that nobody believes a copy to be gone that is not.
func missingTargets(source *mirror.Source, targets map[string]mirror.Verdict) (outcomes []Outcome) {
	for namespace, verdict := range targets {
		if verdict == mirror.Missing {
			outcomes = append(outcomes, Outcome{Source: source, At: source.In(namespace), State: Unavailable, Reason: verdict.Reason()})
		}
	}
	slices.SortFunc(outcomes, func(a, b Outcome) int { return a.At.Compare(b.At) })
	return outcomes
}

// asked decides whether mirror delete was asked to delete the copy in the place.
func (p *reconciler) asked(plan *mirror.Plan) Outcome {
	source, owner, options := plan.Source, p.have.Owner, &p.Scope.Options
	if owner.Source(p.at.Kind) != source.Ref {
		return Outcome{}
	}
	if options.Name != nil {
		name, err := plan.CopyName(options.Name, p.at.Namespace)
		if err != nil {
			return Outcome{State: Blocked, Reason: "--name: " + p.Scope.Secrets.Mask(err.Error())}
		}
		if name != p.at.Name {
			return Outcome{}
		}
	}
	named, protection := p.Scope.Client != nil && p.Scope.Names != nil, source.Protection(p.have)
	selected := source.Owns(p.have) || p.Scope.unannotated && owner.Origin == options.Origin.AsAdHoc() && (named || !source.Gone)
	// Neither -f nor --chart names an object, so their protected copies are named with TYPE/NAME and a namespace.
	pinpointed := named && protection != "" && owner.Origin.Rendered() && options.Targets != nil && options.Targets.Has(p.at.Namespace)
	switch {
	case pinpointed, selected && (named || protection == ""):
		return Outcome{State: Deleted, Origin: owner.Origin}
	case protection != "" && (selected || named && owner.Origin.Rendered()):
		return Outcome{State: Kept, Reason: protection + ": " + deleteCommand(source, owner)}
	case named:
		return Outcome{State: Kept, Reason: fmt.Sprintf("its origin is %q: give mirror delete the arguments of the run that made it", owner.Origin)}
	}
	return Outcome{}
}

func deleteCommand(source *mirror.Source, owner *mirror.Owner) string {
	command := fmt.Sprintf("mirror delete %s/%s -n %s", source.Kind, source.Name, source.Namespace)
	if !owner.Origin.Annotated() {
		command += " --to NAMESPACE"
	}
	return command
}
