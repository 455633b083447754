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
	// have is what is there, as far as is known. In a mode that does not write, it is what would be.
	have *mirror.Copy
	// looked is set once the place itself has been read, and content is then have's.
	looked  bool
	content map[string]any
}

// Reconcile brings a place in line with the plans of all sources that have its kind and name. The source
// that holds the place goes first, and keeps it for as long as it wants it.
func (j *Job) Reconcile(ctx context.Context, at mirror.Ref, plans []*mirror.Plan) []Outcome {
	p := &reconciler{Job: j, at: at, have: j.Index.Get(at)}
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

// Refresh reads a place again, after someone else has changed it.
func (j *Job) Refresh(ctx context.Context, at mirror.Ref) error {
	return (&reconciler{Job: j, at: at, have: j.Index.Get(at)}).look(ctx)
}

func (p *reconciler) reconcile(ctx context.Context, plan *mirror.Plan) Outcome {
	verdict := plan.Verdict(p.at.Namespace)
	switch verdict {
	case mirror.Wanted:
		return p.fill(ctx, plan)
	case mirror.Unwanted, mirror.OptedOut:
		if !p.KeepStale && plan.Source.Owns(p.have) && !p.have.Terminating {
			return p.prune(ctx, plan.Source, cmp.Or(noTarget[verdict], plan.Source.Stopped, "the namespace is no longer a target"))
		}
	}
	switch reason := noTarget[verdict]; {
	case reason == "":
		return Outcome{}
	case plan.Names(p.at.Namespace):
		return Outcome{State: Unavailable, Reason: reason}
	default:
		return Outcome{State: Skipped, Reason: reason}
	}
}

func (p *reconciler) prune(ctx context.Context, source *mirror.Source, reason string) Outcome {
	outcome := Outcome{State: Deleted, Reason: reason}
	err := p.retrying(ctx, func() error {
		if err := p.lookForDiff(ctx); err != nil {
			return err
		}
		if !source.Owns(p.have) {
			outcome = Outcome{}
			return nil
		}
		if p.Mode == Preview {
			outcome.Diff = mirror.Diff(p.at, p.content, nil)
		}
		return p.remove(ctx)
	})
	if err != nil {
		return Outcome{State: Failed, Reason: fmt.Sprintf("the copy is no longer wanted, but cannot be deleted: %v", err)}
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
	}
	p.Index.put(p.at, p.have)
	return nil
}

// lookForDiff reads the place in a mode that does not write, where no failed write would tell what
// is there. A user who may not read it is told the rest of the plan all the same.
func (p *reconciler) lookForDiff(ctx context.Context) error {
	if p.Mode == Write || p.looked {
		return nil
	}
	if err := p.look(ctx); !apierrors.IsForbidden(err) {
		return err
	}
	return nil
}

// record notes what a write has left.
func (p *reconciler) record(c *mirror.Copy) {
	if p.have, p.content = c, nil; p.Mode == Write {
		p.Index.put(p.at, c)
	}
}

func (p *reconciler) recordStored(stored *unstructured.Unstructured, sent mirror.Digest) {
	c := mirror.Observe(p.at.Kind, stored)
	c.Sent = sent
	p.record(c)
}
