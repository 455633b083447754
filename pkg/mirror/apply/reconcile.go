package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/pkg/mirror"
)

// reconciler does the work in one place. Only one goroutine at a time may reconcile a place.
type reconciler struct {
	*Job
	at mirror.Ref
	// wanted is set if some source wants the place.
	wanted bool
	// have is the object in the place, as far as is known. In a mode that does not write, it is the
	// object that would be there.
	have *mirror.Copy
	// looked is set once the place itself has been read. content then holds the object's content.
	looked  bool
	content map[string]any
}

// Reconcile brings a place in line with the plans of the sources that want or hold it. The source that
// holds the place goes first, and keeps it for as long as it wants it.
func (j *Job) Reconcile(ctx context.Context, at mirror.Ref, plans []*mirror.Plan) []Outcome {
	p := j.reconciler(at)
	p.wanted = Wanted(at, plans)
	rank := func(plan *mirror.Plan) int {
		if plan.Source.Owns(p.have) {
			return 0
		}
		return 1
	}
	plans = slices.SortedFunc(slices.Values(plans), func(a, b *mirror.Plan) int {
		return cmp.Or(rank(a)-rank(b), a.Source.Compare(b.Source.Ref))
	})
	var outcomes []Outcome
	for _, plan := range plans {
		if outcome := p.reconcile(ctx, plan); outcome.State != "" {
			outcome.Source, outcome.At = plan.Source, at
			outcomes = append(outcomes, outcome)
		}
	}
	return outcomes
}

// Wanted tells whether one of some plans wants a copy in a place.
func Wanted(at mirror.Ref, plans []*mirror.Plan) bool {
	return slices.ContainsFunc(plans, func(plan *mirror.Plan) bool { return plan.Verdict(at) == mirror.Wanted })
}

func (j *Job) reconciler(at mirror.Ref) *reconciler {
	return &reconciler{Job: j, at: at, have: j.Index.Get(at)}
}

// Refresh reads a place again, after someone else has changed it.
func (j *Job) Refresh(ctx context.Context, at mirror.Ref) error { return j.reconciler(at).look(ctx) }

func (p *reconciler) reconcile(ctx context.Context, plan *mirror.Plan) Outcome {
	verdict := plan.Verdict(p.at)
	if verdict == mirror.Wanted {
		return p.fill(ctx, plan)
	}
	if outcome := p.prune(ctx, func() Outcome { return p.fate(plan) }); outcome.State != "" {
		return outcome
	}
	switch {
	case p.at != plan.Place(p.at.Namespace):
		return Outcome{}
	case verdict == mirror.Nameless:
		return Outcome{State: Blocked, Reason: p.Scope.Secrets.Mask(plan.Targets[p.at.Namespace].Fault.Error(), plan.Source.Content())}
	case plan.Names(p.at.Namespace):
		return Outcome{State: Unavailable, Reason: verdict.Reason()}
	}
	return Outcome{State: Skipped, Reason: verdict.Reason()}
}

// fate decides on the object in a place that a plan does not want.
func (p *reconciler) fate(plan *mirror.Plan) Outcome {
	if !plan.Source.Owns(p.have) {
		return Outcome{}
	}
	fate := plan.Fate(p.at, p.have)
	switch {
	case fate.Reason == "":
		return Outcome{}
	case !fate.Delete:
		return Outcome{State: Kept, Reason: fate.Reason}
	}
	for _, first := range fate.After {
		// Two sources that swap names would each wait for the other.
		swapping := p.wanted && first.Namespace == p.at.Namespace
		if !swapping && !plan.Source.Owns(p.Index.Get(first)) {
			reason := fmt.Sprintf("%s, but it stays until the copy %s/%s is made", fate.Reason, first.Namespace, first.Name)
			return Outcome{State: Kept, Reason: reason, Waiting: true}
		}
	}
	return Outcome{State: Deleted, Reason: fate.Reason}
}

// prune deletes the copy in the place if decide gives the state Deleted. It asks again whenever the
// object turns out to have changed.
func (p *reconciler) prune(ctx context.Context, decide func() Outcome) (outcome Outcome) {
	deletes := func() bool {
		if outcome = (Outcome{}); p.have != nil && p.have.Owner != nil && !p.have.Terminating {
			outcome = decide()
		}
		return outcome.State == Deleted
	}
	if !deletes() {
		return outcome
	}
	err := p.retrying(ctx, func() error {
		if err := p.lookForDiff(ctx); err != nil || !deletes() {
			return err
		}
		if p.Mode == Preview {
			outcome.Diff = p.Scope.Secrets.Diff(p.at, p.content, nil)
		}
		return p.remove(ctx)
	})
	if err != nil {
		return Outcome{State: Failed, Reason: "the copy is no longer wanted, but cannot be deleted: " + p.Scope.Secrets.Mask(err.Error(), p.content)}
	}
	return outcome
}

func (p *reconciler) remove(ctx context.Context) error {
	if p.Mode == Write {
		switch err := p.Target.Delete(ctx, p.at, p.have); {
		case apierrors.IsConflict(err):
			return errStale
		case err != nil && !apierrors.IsNotFound(err):
			return err
		}
	}
	p.looked = true
	p.record(nil)
	return nil
}

// errStale means that the place is not as it was last seen.
var errStale = errors.New("the object keeps changing, or is still being deleted")

// retrying tries again, with a fresh look, while someone else gets in between.
func (p *reconciler) retrying(ctx context.Context, try func() error) error {
	const firstPause, longestPause = 50 * time.Millisecond, 2 * time.Second
	for pause := time.Duration(0); ; pause = max(firstPause, 2*pause) {
		if err := try(); !errors.Is(err, errStale) || pause > longestPause {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
		if err := p.look(ctx); err != nil {
			return err
		}
	}
}

func (p *reconciler) look(ctx context.Context) error {
	live, err := p.Target.Get(ctx, p.at)
	if err != nil {
		return err
	}
	before := p.have
	p.looked, p.have, p.content = true, nil, nil
	if live != nil {
		p.have, p.content = mirror.Observe(p.at.Kind, live), mirror.Content(p.at.Kind, live)
		if before != nil && before.Digest == p.have.Digest {
			p.have.Sent = before.Sent
		}
		p.have.Newcomer = before == nil || before.UID != p.have.UID || before.Newcomer
	}
	p.Index.put(p.at, p.have)
	return nil
}

// lookForDiff reads the place in the modes that do not write. A real write needs no read, since it
// fails if the index is out of date. A user who may not read the place still gets the rest of the plan.
func (p *reconciler) lookForDiff(ctx context.Context) error {
	if p.Mode == Write || p.looked {
		return nil
	}
	if err := p.look(ctx); !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// record notes what a write has left, or would have left.
func (p *reconciler) record(c *mirror.Copy) {
	p.have, p.content = c, nil
	p.Index.put(p.at, c)
}

func (p *reconciler) recordStored(stored *unstructured.Unstructured, sent mirror.Digest) {
	c := mirror.Observe(p.at.Kind, stored)
	c.Sent = sent
	p.record(c)
}
