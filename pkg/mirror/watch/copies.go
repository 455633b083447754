package watch

import (
	"context"
	"slices"
	"time"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/mirror/cluster"
)

// copyFollower sees the metadata of every object that could be a copy, or stand in the way of one.
type copyFollower struct{ *controller }

func (c copyFollower) known(of cluster.Collection) (refs []mirror.Ref) {
	for at := range c.job.Index.All() {
		if of.Holds(at) {
			refs = append(refs, at)
		}
	}
	return refs
}

func (c copyFollower) changed(at mirror.Ref, m *mirror.Meta) {
	version, ours := "", false
	if m != nil {
		version = m.ResourceVersion
		_, ours = c.job.Scope.SourceOf(at, m.Owner())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	indexed := c.job.Index.Get(at)
	switch {
	case indexed != nil && indexed.Version == version:
		// The index has this version, from our own write or a read. Any earlier sighting is out of date.
		delete(c.sightings, at)
	case ours || c.concernsLocked(at, indexed):
		c.sightings[at] = version
		c.copyQueue.AddAfter(at, c.repairs.Get(at.String()))
	default:
		c.job.Index.Forget(at)
	}
}

// concernsLocked tells whether some source wants a place, or holds it.
func (c *controller) concernsLocked(at mirror.Ref, indexed *mirror.Copy) bool {
	plans := c.plansLocked(at, indexed)
	return apply.Wanted(at, plans) || slices.ContainsFunc(plans, func(plan *mirror.Plan) bool { return plan.Source.Owns(indexed) })
}

// plansLocked finds the plans that may want a place, and that of the source of the copy which is there.
func (c *controller) plansLocked(at mirror.Ref, indexed *mirror.Copy) (plans []*mirror.Plan) {
	named := c.byCopyName[at.In("")]
	for t := range named {
		plans = append(plans, t.plan)
	}
	if indexed != nil && indexed.Owner != nil {
		if t := c.sources[indexed.Owner.Source(at.Kind)]; t != nil && t.plan != nil && !named[t] {
			plans = append(plans, t.plan)
		}
	}
	return plans
}

func (c *controller) reconcileCopy(ctx context.Context, at mirror.Ref) (retry bool) {
	if c.mustWait(at) {
		c.copyQueue.AddAfter(at, orderPause)
		return false
	}
	defer c.tried(collectionOf(at), at)
	drifted, err := c.catchUp(ctx, at)
	if err != nil {
		if ctx.Err() == nil {
			c.monitor.unreadable(at, err)
		}
		return true
	}
	indexed := c.job.Index.Get(at)
	c.trackOwner(at, indexed)
	c.mu.Lock()
	plans := c.plansLocked(at, indexed)
	c.mu.Unlock()

	outcomes := c.job.Reconcile(ctx, at, plans)
	if ctx.Err() != nil {
		return false
	}
	c.monitor.reconciled(at, plans, outcomes)
	for _, outcome := range outcomes {
		retry = retry || outcome.State == apply.Failed || outcome.Waiting
		if drifted && outcome.State.Wrote() {
			c.repairs.Next(at.String(), time.Now())
		}
	}
	for _, plan := range plans {
		if plan.Source.Gone {
			// planSource forgets a former source once it has no copies left.
			c.sourceQueue.AddAfter(plan.Source.Ref, time.Second)
		}
	}
	return retry
}

// catchUp reads a place again if a watch has seen something there that the index lacks.
func (c *controller) catchUp(ctx context.Context, at mirror.Ref) (drifted bool, err error) {
	c.mu.Lock()
	seen, sighted := c.sightings[at]
	delete(c.sightings, at)
	c.mu.Unlock()
	indexed := c.job.Index.Get(at)
	if !sighted || indexed == nil && seen == "" || indexed != nil && indexed.Version == seen {
		return false, nil
	}
	if err := c.job.Refresh(ctx, at); err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		if _, newer := c.sightings[at]; !newer {
			c.sightings[at] = seen
		}
		return false, err
	}
	return true, nil
}

// followLocallyLocked watches a target's namespace, for a user who may not watch the whole cluster.
func (c *controller) followLocallyLocked(ctx context.Context, at mirror.Ref, verdict mirror.Verdict) {
	of := collectionOf(at)
	if c.confined[at.Kind] && verdict == mirror.Wanted && c.localWatches[of] == nil {
		ctx, c.localWatches[of] = context.WithCancel(ctx)
		c.unlisted[of]++
		c.startWatch(ctx, c.job.Target, of, []follower{copyFollower{c}}, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			if c.unlisted[of]--; c.unlisted[of] == 0 {
				delete(c.unlisted, of)
			}
		})
	}
}

func (c *controller) stopLocalWatchesLocked(namespace string) {
	for of, stop := range c.localWatches {
		if of.Namespace == namespace {
			stop()
			delete(c.localWatches, of)
			for _, at := range (copyFollower{c}).known(of) {
				c.job.Index.Forget(at)
			}
		}
	}
}
