package apply

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"dekube/pkg/mirror"
	"dekube/pkg/rules"
)

// fill puts a source's copy in the place. A rule whose result the API server refuses fails as any
// other rule does, and the copy is then made again without it.
func (p *reconciler) fill(ctx context.Context, plan *mirror.Plan) Outcome {
	source, q := plan.Source, inquiry{refused: map[*rules.Rule]error{}}
	for {
		rendering := plan.Render(p.at.Namespace, q.refused)
		if rendering.Blocked != nil {
			return Outcome{State: Blocked, Reason: p.Scope.Secrets.Mask(rendering.Blocked.Error(), source.Content())}
		}
		w := &writing{reconciler: p, source: source, want: rendering.Object, digest: mirror.DigestOf(rendering.Object)}
		err := p.retrying(ctx, func() error { return w.write(ctx) })
		if q.blameRule(err, rendering.Applied, w.mask) {
			continue
		}
		if err != nil {
			w.outcome = failure(err, plan.Names(p.at.Namespace))
		}
		w.outcome.Reason, w.outcome.Skipped = w.mask(w.outcome.Reason), rendering.Skipped
		return w.outcome
	}
}

// writing is one attempt to store one rendering.
type writing struct {
	*reconciler
	source  *mirror.Source
	want    map[string]any
	digest  mirror.Digest
	outcome Outcome
	// replaced is set once the old copy has been deleted for the new one, and previous is its content.
	replaced bool
	previous map[string]any
}

func (w *writing) mask(message string) string {
	return w.Scope.Secrets.Mask(message, w.want, w.source.Content(), w.content)
}

func (w *writing) write(ctx context.Context) error {
	if w.have == nil || w.source.Owns(w.have) && !w.have.Matches(w.digest) {
		if err := w.lookForDiff(ctx); err != nil {
			return err
		}
	}
	if err := w.keepGenerated(ctx); err != nil {
		return err
	}
	switch {
	case w.have == nil:
		return w.create(ctx)
	case !w.source.Owns(w.have):
		w.outcome = Outcome{State: Conflict, Reason: describeHolder(w.have.Owner, w.source)}
	case w.have.Terminating:
		return errStale
	case w.have.Matches(w.digest):
		w.outcome = Outcome{State: Unchanged}
		w.adopt()
	default:
		return w.update(ctx)
	}
	return nil
}

// adopt notes that this run wants a copy that another run has made, so that it may also prune it later.
func (w *writing) adopt() {
	if w.have.Newcomer {
		adopted := *w.have
		adopted.Newcomer = false
		w.record(&adopted)
	}
}

func (w *writing) keepGenerated(ctx context.Context) error {
	keeper := w.Scope.Generated[w.source.Ref]
	if keeper == nil || !w.source.Owns(w.have) || w.have.Matches(w.digest) {
		return nil
	}
	if w.content == nil {
		if err := w.look(ctx); err != nil || !w.source.Owns(w.have) {
			return err
		}
	}
	w.want = keeper.Keep(w.want, w.content)
	w.digest = mirror.DigestOf(w.want)
	return nil
}

func describeHolder(owner *mirror.Owner, source *mirror.Source) string {
	if owner == nil {
		return fmt.Sprintf("a %s of that name is there and is not a copy that dekube has put there: delete or rename one of them", source.Kind.Kind)
	}
	remedy := "rename one of the copies, or keep their targets apart"
	if folder, ok := owner.Origin.FolderName(); ok && source.Origin().Rendered() && owner.Source(source.Kind) == source.Ref {
		remedy += fmt.Sprintf("; if the files have only moved, give -f with --release %q", folder)
	}
	return fmt.Sprintf("the name is taken by a copy of %s/%s, whose origin is %q: %s", owner.Namespace, owner.Name, owner.Origin, remedy)
}

type sender func(ctx context.Context, at mirror.Ref, content map[string]any, dryRun bool) (*unstructured.Unstructured, error)

// send makes a write or, in another mode, tells what it would store.
func (w *writing) send(ctx context.Context, request sender, content map[string]any) (*unstructured.Unstructured, error) {
	assumed := &unstructured.Unstructured{Object: content}
	if w.Mode == Preview && w.at.Kind.Plain() {
		return assumed, nil
	}
	stored, err := request(ctx, w.at, content, w.Mode != Write)
	switch {
	case w.Mode == Write:
	case apierrors.IsAlreadyExists(err) && w.looked:
		// It would have been deleted first.
		return assumed, nil
	case apierrors.IsForbidden(err):
		// Someone with other rights may be the one who writes.
		w.outcome.Reason = "with your rights it would fail: " + err.Error()
		return assumed, nil
	}
	return stored, err
}

// done records a write. The diff's other side is the content from before it.
func (w *writing) done(state State, before map[string]any, stored *unstructured.Unstructured) {
	w.outcome.State = state
	if w.Mode == Preview && state != Unchanged {
		w.outcome.Diff = w.Scope.Secrets.Diff(w.at, before, mirror.Content(w.at.Kind, stored))
	}
	w.recordStored(stored, w.digest)
}

func (w *writing) create(ctx context.Context) error {
	stored, err := w.send(ctx, w.Target.Create, w.want)
	if apierrors.IsAlreadyExists(err) {
		return errStale
	}
	// Rights and quotas are checked before the name is, so the copy may be there all the same.
	if apierrors.IsForbidden(err) && !w.looked && w.look(ctx) == nil && w.have != nil {
		return w.write(ctx)
	}
	if err != nil {
		return err
	}
	if w.replaced {
		w.done(Recreated, w.previous, stored)
	} else {
		w.done(Created, nil, stored)
	}
	return nil
}

func (w *writing) update(ctx context.Context) error {
	if w.Mode != Write && w.at.Kind.Plain() && w.content != nil && mirror.Frozen(w.content, w.want) {
		return w.recreate(ctx, "its type or its immutable data would change")
	}
	if w.have.StaysHeadless(w.want) {
		return w.recreate(ctx, "a headless Service cannot get a cluster IP")
	}
	stored, err := w.send(ctx, w.Target.Update, w.have.Replacement(w.want))
	switch {
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		return errStale
	case invalidFields(err) != nil:
		return w.recreate(ctx, "the API server refuses to change "+strings.Join(invalidFields(err), ", "))
	case err != nil:
		return err
	}
	state := Updated
	if mirror.Observe(w.at.Kind, stored).Digest == w.have.Digest {
		// The two differed only by the server's defaults.
		state = Unchanged
	}
	w.done(state, w.content, stored)
	return nil
}

// recreate deals with a change that the API server refuses.
func (w *writing) recreate(ctx context.Context, why string) error {
	// If the new content is invalid in itself, the old copy must stay. A dry run of a create shows
	// that, since the server validates an object before it finds that the name is taken.
	if w.Mode == Write || !w.at.Kind.Plain() {
		if _, err := w.Target.Create(ctx, w.at, w.want, true); err != nil && !apierrors.IsAlreadyExists(err) {
			return err
		}
	}
	if protection := w.source.Protection(w.have); protection != "" {
		w.outcome = Outcome{State: Blocked, Reason: fmt.Sprintf("the copy is immutable (%s), and %s", why, protection)}
		return nil
	}
	if !w.source.Recreate {
		w.outcome = Outcome{State: Blocked, Reason: fmt.Sprintf(
			"the copy is immutable (%s): delete it, or annotate the source with %s=true", why, mirror.KeyRecreate)}
		return nil
	}
	// An interrupt must not come between the two steps.
	ctx = context.WithoutCancel(ctx)
	w.previous = w.content
	if err := w.remove(ctx); err != nil {
		return err
	}
	w.replaced = true
	return w.create(ctx)
}
