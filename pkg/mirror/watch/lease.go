package watch

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// The timings are those of Kubernetes' own controllers.
const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// Lease names the Lease for leader election.
type Lease struct {
	Config          *rest.Config
	Namespace, Name string
}

func (l *Lease) lock(ctx context.Context) (resourcelock.Interface, error) {
	config := rest.CopyConfig(l.Config)
	// One request that hangs must not use up the time to renew.
	config.Timeout = renewDeadline / 2
	client, err := coordinationv1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	if _, err := client.Leases(l.Namespace).Get(ctx, l.Name, metav1.GetOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("--leader-elect: %w", err)
	}
	host, _ := os.Hostname() // It is only for people to read.
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: l.Namespace, Name: l.Name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
	}, nil
}

// takeTurns works whenever it holds the lease. If it loses the lease, as when the API server
// restarts, it stands by again.
func (w *Watcher) takeTurns(ctx context.Context) error {
	lock, err := w.Lease.lock(ctx)
	for err == nil && ctx.Err() == nil {
		err = w.takeTurn(ctx, lock)
	}
	return err
}

func (w *Watcher) takeTurn(ctx context.Context, lock resourcelock.Interface) error {
	won := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { won <- leading },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}
	// The lease is given up only after the work has stopped.
	election, resign := context.WithCancel(context.WithoutCancel(ctx))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		elector.Run(election)
	}()
	defer func() {
		resign()
		<-ended
	}()

	w.Log.Info("standing by", "lease", lock.Describe())
	w.standingBy.Store(true)
	select {
	case <-ctx.Done():
	case leading := <-won:
		w.standingBy.Store(false)
		w.Log.Info("leading", "lease", lock.Describe())
		term, stop := context.WithCancel(leading)
		defer stop()
		defer context.AfterFunc(ctx, stop)()
		if err := w.term(term); err != nil && term.Err() == nil {
			w.Log.Error("cannot start, will retry", "reason", err)
			time.Sleep(retryPeriod)
		}
	}
	return nil
}
