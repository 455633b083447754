package watch

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"

	"dekube/pkg/mirror/apply"
)

// DefaultSilence leaves a margin over the minute between an API server's bookmarks.
const DefaultSilence = 90 * time.Second

// Watcher runs a job until it is stopped.
type Watcher struct {
	Job *apply.Job
	// RuleFile, if it is set, is followed for changes.
	RuleFile *RuleFile
	// Silence is how long a watch may say nothing before it is started again.
	Silence time.Duration
	// Lease, if it is set, lets only one of several processes work at a time.
	Lease *Lease
	// Nothing is served on an address that is empty.
	MetricsAddress, HealthAddress string
	Log                           *slog.Logger

	monitor    *monitor
	standingBy atomic.Bool
}

// Run returns nil when the context ends. It fails only at the start: later faults are logged, and
// what they hindered is tried again.
func (w *Watcher) Run(ctx context.Context) error {
	scope := w.Job.Scope
	if err := scope.Narrow(ctx, w.Job.Notify); err != nil {
		return err
	}
	var events record.EventRecorder
	if scope.Client != nil {
		client, err := corev1client.NewForConfig(scope.Client.Config)
		if err != nil {
			return err
		}
		broadcaster := record.NewBroadcaster()
		defer broadcaster.Shutdown()
		broadcaster.StartRecordingToSink(&corev1client.EventSinkImpl{Interface: client.Events("")})
		events = broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "dekube-mirror"})
	}
	w.monitor = newMonitor(w.Log, events)
	stop, err := w.serve()
	if err != nil {
		return err
	}
	defer stop()
	if w.Lease != nil {
		err = w.takeTurns(ctx)
	} else {
		err = w.term(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (w *Watcher) term(ctx context.Context) error {
	return newController(w.Job, w.Silence, w.monitor).run(ctx, w.RuleFile)
}
