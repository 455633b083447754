package watch

import (
	"context"
	"maps"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/cluster"
	"dekube/pkg/rules"
)

// tracked is a source, or a former source that still has copies.
type tracked struct {
	// plan is nil until the source has been read.
	plan *mirror.Plan
	// version is the resource version that was last read. stale is set while the object must be read again.
	version string
	stale   bool
}

// The methods that end in Locked need the controller's mutex.

// track starts to follow a source, unless it is followed already.
func (c *controller) track(ref mirror.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trackLocked(ref)
}

func (c *controller) trackLocked(ref mirror.Ref) *tracked {
	if c.sources[ref] == nil {
		c.sources[ref] = &tracked{stale: true}
		c.queueSourceLocked(ref)
	}
	return c.sources[ref]
}

// setPlanLocked replaces a source's plan, and keeps byCopyName in step.
func (c *controller) setPlanLocked(t *tracked, plan *mirror.Plan) {
	if old := t.plan; old != nil {
		for namespace := range old.Targets {
			name := old.Place(namespace).In("")
			if delete(c.byCopyName[name], t); len(c.byCopyName[name]) == 0 {
				delete(c.byCopyName, name)
			}
		}
	}
	t.plan = plan
	for namespace := range plan.Targets {
		name := plan.Place(namespace).In("")
		if c.byCopyName[name] == nil {
			c.byCopyName[name] = map[*tracked]bool{}
		}
		c.byCopyName[name][t] = true
	}
}

// trackOwner follows the source of a copy. This finds sources that were deleted while no watcher ran.
func (c *controller) trackOwner(at mirror.Ref, found *mirror.Copy) {
	if found == nil {
		return
	}
	if ref, ours := c.job.Scope.SourceOf(at, found.Owner); ours {
		c.track(ref)
	}
}

func (c *controller) setRules(set rules.Set, fault error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	options := *c.options
	options.Rules, options.RulesFault = set, fault
	c.options = &options
	for ref, t := range c.sources {
		t.stale = true
		c.queueSourceLocked(ref)
	}
}

type sourceFollower struct{ *controller }

func (c sourceFollower) known(of cluster.Collection) (refs []mirror.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for ref := range c.sources {
		if of.Holds(ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (c sourceFollower) changed(at mirror.Ref, m *mirror.Meta) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sources[at] == nil && (m == nil || !c.job.Scope.Picks(at.Kind, m)) {
		return
	}
	if t := c.trackLocked(at); m == nil || m.ResourceVersion != t.version {
		t.version, t.stale = "", true
		c.queueSourceLocked(at)
	}
}

// planSource reads a source if it has changed, and queues the places that its new plan bears on.
func (c *controller) planSource(ctx context.Context, ref mirror.Ref) (retry bool) {
	defer c.tried(cluster.Collection{Kind: ref.Kind}, ref)
	c.mu.Lock()
	t, options := c.sources[ref], c.options
	if t == nil {
		c.mu.Unlock()
		return false
	}
	old, stale := t.plan, t.stale
	t.stale = false
	c.mu.Unlock()

	plan, version, err := c.replan(ctx, ref, old, stale, options)

	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		t.stale = t.stale || stale
		if ctx.Err() == nil {
			c.monitor.unreadable(ref, err)
		}
		return true
	}
	if c.setPlanLocked(t, plan); stale {
		t.version = version
	}
	c.monitor.planned(plan)
	places := c.job.Places(plan)
	if plan.Source.Gone && len(places) == 0 && !t.stale {
		delete(c.sources, ref)
		c.monitor.forget(ref)
	}
	for _, at := range places {
		if stale || plan.Differs(old, at) {
			c.followLocallyLocked(ctx, at, plan.Verdict(at))
			c.queuePlaceLocked(at)
		}
	}
	return false
}

func (c *controller) replan(ctx context.Context, ref mirror.Ref, old *mirror.Plan, stale bool, options *mirror.Options) (plan *mirror.Plan, version string, err error) {
	var source *mirror.Source
	if stale {
		var found *mirror.Meta
		if source, found, err = c.job.Load(ctx, ref, options); err != nil {
			return nil, "", err
		}
		if found != nil {
			version = found.ResourceVersion
		}
	} else {
		source = old.Source
	}
	namespaces := c.namespaceSnapshot()
	if namespaces == nil {
		if namespaces, err = c.job.GetNamespaces(ctx, source); err != nil {
			return nil, "", err
		}
	}
	return source.Plan(namespaces), version, nil
}

func (c *controller) namespaceSnapshot() *mirror.Namespaces {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.snapshot == nil && c.namespaces != nil {
		c.snapshot = &mirror.Namespaces{ByName: maps.Clone(c.namespaces), Complete: true}
	}
	return c.snapshot
}

type namespaceFollower struct{ *controller }

func (c namespaceFollower) known(cluster.Collection) (refs []mirror.Ref) {
	for name := range c.namespaceSnapshot().ByName {
		refs = append(refs, mirror.Ref{Kind: cluster.Namespace, Name: name})
	}
	return refs
}

func (c namespaceFollower) changed(at mirror.Ref, m *mirror.Meta) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m == nil {
		delete(c.namespaces, at.Name)
		c.stopLocalWatchesLocked(at.Name)
	} else {
		now := m.AsNamespace()
		if was, known := c.namespaces[at.Name]; known && was.Equal(now) {
			return
		}
		c.namespaces[at.Name] = now
	}
	c.snapshot = nil
	for ref := range c.sources {
		c.queueSourceLocked(ref)
	}
}
