package watch

import (
	"time"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/cluster"
)

// orderPause is how long a place waits before it looks again whether its turn has come.
const orderPause = 50 * time.Millisecond

// backlog holds the work that is queued and has not been tried yet, so that copies can be written in
// Helm's order. Sources are under their kind alone, and places under their kind and namespace.
type backlog map[cluster.Collection]map[mirror.Ref]bool

func (b backlog) add(of cluster.Collection, ref mirror.Ref) {
	if b[of] == nil {
		b[of] = map[mirror.Ref]bool{}
	}
	b[of][ref] = true
}

func (b backlog) remove(of cluster.Collection, ref mirror.Ref) {
	if delete(b[of], ref); len(b[of]) == 0 {
		delete(b, of)
	}
}

func collectionOf(at mirror.Ref) cluster.Collection {
	return cluster.Collection{Kind: at.Kind, Namespace: at.Namespace}
}

func (c *controller) queueSourceLocked(ref mirror.Ref) {
	c.backlog.add(cluster.Collection{Kind: ref.Kind}, ref)
	c.sourceQueue.Add(ref)
}

func (c *controller) queuePlaceLocked(at mirror.Ref) {
	c.backlog.add(collectionOf(at), at)
	c.copyQueue.Add(at)
}

// mustWait tells whether a kind that comes earlier still has work to do in a place's namespace. Work
// that has failed once holds nothing up. Secrets and ConfigMaps need no other object.
func (c *controller) mustWait(at mirror.Ref) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	// If a copy were made and deleted before its watch had started, nothing would notice.
	if c.unlisted[collectionOf(at)] > 0 {
		return true
	}
	if at.Kind.Plain() {
		return false
	}
	for _, kind := range c.job.Scope.Kinds {
		sources, places := cluster.Collection{Kind: kind}, cluster.Collection{Kind: kind, Namespace: at.Namespace}
		if kind.Rank() < at.Kind.Rank() && len(c.backlog[sources])+len(c.backlog[places]) > 0 {
			return true
		}
	}
	return false
}

func (c *controller) tried(of cluster.Collection, ref mirror.Ref) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.backlog.remove(of, ref)
}
