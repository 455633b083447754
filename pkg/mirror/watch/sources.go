package watch

import (
	"context"
	"maps"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/cluster"
	"dekube/pkg/rules"
)

// tracked is a source, or the departed source of copies that are still there.
type tracked struct {
	// plan is nil until the source has been read.
	plan *mirror.Plan
	// version is that of the object that was last read or seen. stale is set until it has been read.
	version string
	stale   bool
}

// The methods that end in Locked need the controller's mutex.

func (c *controller) trackedLocked(ref mirror.Ref) *tracked {
	return c.sources[ref.In("")][ref.Namespace]
}

// track starts to follow a source, unless it is followed already.
func (c *controller) track(ref mirror.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trackLocked(ref)
}

func (c *controller) trackLocked(ref mirror.Ref) *tracked {
	if c.trackedLocked(ref) == nil {
		if c.sources[ref.In("")] == nil {
			c.sources[ref.In("")] = map[string]*tracked{}
		}
		c.sources[ref.In("")][ref.Namespace] = &tracked{stale: true}
		c.sourceQueue.Add(ref)
	}
	return c.trackedLocked(ref)
}

// trackOwner follows the source of a copy, which is how the copies of a source that went while
// nobody watched are found.
func (c *controller) trackOwner(at mirror.Ref, found *mirror.Copy) {
	if found == nil {
		return
	}
	if ref, ours := c.job.Scope.SourceOf(at, found.Owner); ours {
		c.track(ref)
	}
}

func (c *controller) eachSourceLocked(visit func(mirror.Ref, *tracked)) {
	for name, byNamespace := range c.sources {
		for namespace, t := range byNamespace {
			visit(name.In(namespace), t)
		}
	}
}

func (c *controller) setRules(set rules.Set, fault error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	options := *c.options
	options.Rules, options.RulesFault = set, fault
	c.options = &options
	c.eachSourceLocked(func(ref mirror.Ref, t *tracked) {
		t.stale = true
		c.sourceQueue.Add(ref)
	})
}

type sourceFollower struct{ *controller }

func (c sourceFollower) known(of cluster.Collection) (refs []mirror.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eachSourceLocked(func(ref mirror.Ref, _ *tracked) {
		if of.Holds(ref) {
			refs = append(refs, ref)
		}
	})
	return refs
}

func (c sourceFollower) changed(at mirror.Ref, m *cluster.Meta) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.trackedLocked(at) == nil && (m == nil || !c.job.Scope.Picks(at.Kind, m)) {
		return
	}
	if t := c.trackLocked(at); m == nil || m.ResourceVersion != t.version {
		t.version, t.stale = "", true
		c.sourceQueue.Add(at)
	}
}

// planSource reads a source if it has changed, and queues the places that its new plan bears on.
func (c *controller) planSource(ctx context.Context, ref mirror.Ref) (retry bool) {
	c.mu.Lock()
	t, options := c.trackedLocked(ref), c.options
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
	if t.plan = plan; stale {
		t.version = version
	}
	c.monitor.planned(plan)
	places := c.job.Places(plan)
	if plan.Source.Gone && (len(places) == 0 || c.job.KeepStale) && !t.stale {
		if delete(c.sources[ref.In("")], ref.Namespace); len(c.sources[ref.In("")]) == 0 {
			delete(c.sources, ref.In(""))
		}
		c.monitor.forget(ref)
	}
	for _, at := range places {
		if verdict := plan.Verdict(at.Namespace); stale || verdict != old.Verdict(at.Namespace) {
			c.followLocallyLocked(ctx, at, verdict)
			c.copyQueue.Add(at)
		}
	}
	return false
}

func (c *controller) replan(ctx context.Context, ref mirror.Ref, old *mirror.Plan, stale bool, options *mirror.Options) (plan *mirror.Plan, version string, err error) {
	var source *mirror.Source
	if stale {
		var found *cluster.Meta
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

func (c namespaceFollower) changed(at mirror.Ref, m *cluster.Meta) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m == nil {
		delete(c.namespaces, at.Name)
		c.stopLocalWatchesLocked(at.Name)
	} else {
		now := m.AsNamespace()
		if was, known := c.namespaces[at.Name]; known && was.Terminating == now.Terminating && maps.Equal(was.Labels, now.Labels) {
			return
		}
		c.namespaces[at.Name] = now
	}
	c.snapshot = nil
	c.eachSourceLocked(func(ref mirror.Ref, _ *tracked) { c.sourceQueue.Add(ref) })
}
