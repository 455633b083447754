package watch

import (
	"context"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/mirror/cluster"
)

const (
	sourceWorkers = 4
	// longestRetry is the longest that a failing source or place waits for its next turn.
	longestRetry = 30 * time.Second
	// Each repair of one copy doubles the wait for its next, in case another controller
	// keeps changing it back.
	firstRepairDelay, longestRepairDelay = 10 * time.Millisecond, 10 * time.Second
)

type queue = workqueue.TypedRateLimitingInterface[mirror.Ref]

// controller is one term of work. A process that loses its lease, and wins it again, makes a new one.
type controller struct {
	job     *apply.Job
	silence time.Duration
	monitor *monitor

	sourceQueue, copyQueue queue
	repairs                *flowcontrol.Backoff
	running                sync.WaitGroup

	mu      sync.Mutex
	options *mirror.Options
	// namespaces is nil where the user may not list them. snapshot is nil when it is out of date.
	namespaces map[string]mirror.Namespace
	snapshot   *mirror.Namespaces
	sources    map[mirror.Ref]*tracked
	// byCopyName finds the sources whose plans have a copy of some kind and name. Its keys have no namespace.
	byCopyName map[mirror.Ref]map[*tracked]bool
	backlog    backlog
	// sightings holds the version that a watch last saw in a place, or "" for a deletion.
	sightings map[mirror.Ref]string
	// confined holds the kinds that the user may not watch in the whole cluster, and localWatches
	// stops the watches that follow them in single namespaces.
	confined     map[mirror.Kind]bool
	localWatches map[cluster.Collection]context.CancelFunc
	// unlisted counts the local watches that have not tried to list yet.
	unlisted map[cluster.Collection]int
}

func newController(job *apply.Job, silence time.Duration, monitor *monitor) *controller {
	newQueue := func() queue {
		return workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[mirror.Ref](firstPause, longestRetry))
	}
	return &controller{
		job: &apply.Job{Scope: job.Scope, Target: job.Target}, silence: silence, monitor: monitor,
		sourceQueue: newQueue(), copyQueue: newQueue(), repairs: flowcontrol.NewBackOff(firstRepairDelay, longestRepairDelay),
		options: &job.Scope.Options, sources: map[mirror.Ref]*tracked{}, byCopyName: map[mirror.Ref]map[*tracked]bool{},
		backlog: backlog{}, sightings: map[mirror.Ref]string{},
		confined: map[mirror.Kind]bool{}, localWatches: map[cluster.Collection]context.CancelFunc{}, unlisted: map[cluster.Collection]int{},
	}
}

// run returns when the context ends, or with an error if the cluster cannot be read at first.
func (c *controller) run(ctx context.Context, ruleFile *RuleFile) error {
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		c.sourceQueue.ShutDown()
		c.copyQueue.ShutDown()
		c.running.Wait()
		c.monitor.reset()
	}()
	if ruleFile != nil {
		c.setRules(ruleFile.Read())
		c.running.Go(func() { ruleFile.follow(ctx, c.setRules) })
	}
	if err := c.survey(ctx); err != nil {
		return err
	}
	c.startWatches(ctx)
	for _, ref := range c.job.Scope.Given() {
		c.track(ref)
	}
	for at, found := range c.job.Index.All() {
		c.trackOwner(at, found)
	}
	for range sourceWorkers {
		c.running.Go(func() { c.work(ctx, c.sourceQueue, c.planSource) })
	}
	for range apply.Concurrency {
		c.running.Go(func() { c.work(ctx, c.copyQueue, c.reconcileCopy) })
	}
	c.monitor.started()
	for tidy := time.Tick(longestRetry); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-tidy:
			c.repairs.GC()
		}
	}
}

// survey reads the namespaces, and the content of all copies in one go, which saves a request for each.
func (c *controller) survey(ctx context.Context) error {
	namespaces, err := c.job.ListNamespaces(ctx)
	if err != nil {
		return err
	}
	for _, kind := range c.job.Scope.Kinds {
		everywhere, err := c.job.IndexCopies(ctx, kind, slices.Collect(maps.Keys(namespaces.ByName)))
		if err != nil {
			return err
		}
		c.confined[kind] = !everywhere
	}
	if namespaces.Complete {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.namespaces = namespaces.ByName
	}
	return nil
}

// startWatches returns once each watch has tried to list.
func (c *controller) startWatches(ctx context.Context) {
	type stream struct {
		client *cluster.Client
		of     cluster.Collection
	}
	scope, streams := c.job.Scope, map[stream][]follower{}
	if c.namespaces != nil {
		streams[stream{c.job.Target, cluster.Collection{Kind: cluster.Namespace}}] = []follower{namespaceFollower{c}}
	}
	for _, kind := range scope.Kinds {
		copies := stream{c.job.Target, cluster.Collection{Kind: kind}}
		sources := stream{scope.Client, cluster.Collection{Kind: kind, Namespace: scope.Namespace}}
		if !c.confined[kind] {
			streams[copies] = []follower{copyFollower{c}}
			if scope.Client == c.job.Target {
				sources = copies
			}
		}
		if scope.Client != nil {
			streams[sources] = append(streams[sources], sourceFollower{c})
		}
	}
	var listing sync.WaitGroup
	for s, followers := range streams {
		listing.Add(1)
		c.startWatch(ctx, s.client, s.of, followers, listing.Done)
	}
	listing.Wait()
}

func (c *controller) startWatch(ctx context.Context, client *cluster.Client, of cluster.Collection, followers []follower, listed func()) {
	f := &listWatch{client: client, of: of, followers: followers, silence: c.silence, monitor: c.monitor}
	c.running.Go(func() { f.run(ctx, listed) })
}

// work takes items off a queue until it is shut down. One whose handler says so is tried again later.
func (c *controller) work(ctx context.Context, q queue, handle func(context.Context, mirror.Ref) (retry bool)) {
	guarded := func(ref mirror.Ref) (retry bool) {
		// One tenant's object must never stop the mirroring of all others.
		defer func() {
			if cause := recover(); cause != nil {
				c.monitor.log.Error("internal error", "object", ref, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
				retry = true
			}
		}()
		return handle(ctx, ref)
	}
	for {
		ref, shutDown := q.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		if guarded(ref) {
			q.AddRateLimited(ref)
		} else {
			q.Forget(ref)
		}
		q.Done(ref)
	}
}
