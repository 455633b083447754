package watch

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/cluster"
)

// follower takes the changes to a collection.
type follower interface {
	// known lists the objects that the follower believes to be in the collection. Those that a new
	// list lacks were deleted while the watch was down.
	known(of cluster.Collection) []mirror.Ref
	// changed is given nil for an object that is deleted.
	changed(at mirror.Ref, m *mirror.Meta)
}

// listWatch lists and then watches one collection, for as long as its context lasts.
type listWatch struct {
	client    *cluster.Client
	of        cluster.Collection
	followers []follower
	silence   time.Duration
	monitor   *monitor
}

const (
	firstPause = 200 * time.Millisecond
	// Missing rights are retried more slowly than an outage, since a person must grant them.
	longestPause, longestPauseForRights = 5 * time.Second, time.Minute
)

// run calls listed once, after its first attempt to list.
func (f *listWatch) run(ctx context.Context, listed func()) {
	listed = sync.OnceFunc(listed)
	defer listed()
	defer f.monitor.watchStopped(f)
	version, pause := "", firstPause
	for ctx.Err() == nil {
		var err error
		started := time.Now()
		if version == "" {
			version, err = f.list(ctx)
			listed()
		}
		if err == nil {
			version, err = f.client.Watch(ctx, f.of, version, f.silence, func() { f.monitor.watchState(f, nil) }, f.deliver)
		}
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, cluster.ErrExpired):
			version = ""
		case apierrors.IsForbidden(err):
			// A user who may list but not watch still sees changes, if late.
			version = ""
			fallthrough
		case err != nil:
			f.monitor.watchState(f, err)
		}
		f.monitor.metrics.reconnects.Inc()
		if time.Since(started) > longestPause {
			pause = firstPause
		}
		select {
		case <-ctx.Done():
		case <-time.After(wait.Jitter(pause, 0.2)):
		}
		if pause = min(2*pause, longestPauseForRights); !apierrors.IsForbidden(err) {
			pause = min(pause, longestPause)
		}
	}
}

func (f *listWatch) deliver(m *mirror.Meta, deleted bool) {
	at := m.Ref(f.of.Kind)
	if deleted {
		m = nil
	}
	for _, follower := range f.followers {
		follower.changed(at, m)
	}
}

func (f *listWatch) list(ctx context.Context) (version string, err error) {
	unseen := map[mirror.Ref]bool{}
	for _, follower := range f.followers {
		for _, at := range follower.known(f.of) {
			unseen[at] = true
		}
	}
	version, err = f.client.List(ctx, f.of, func(m *mirror.Meta) {
		delete(unseen, m.Ref(f.of.Kind))
		f.deliver(m, false)
	})
	if err != nil {
		return "", err
	}
	for at := range unseen {
		f.deliver(&mirror.Meta{Namespace: at.Namespace, Name: at.Name}, true)
	}
	return version, nil
}
