package inventory

import (
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
)

// Cron says when and how a CronJob's pod runs.
type Cron struct {
	// Schedule starts with its time zone.
	Schedule    string                    `json:"schedule"`
	Concurrency batchv1.ConcurrencyPolicy `json:"concurrency,omitempty"`
	// Latest is how long after its time a run may still start, or 0 for no limit.
	Latest  time.Duration `json:"latest,omitempty"`
	Retries int           `json:"retries"`
}

// cronOf gives nil for a workload that never fires. Without a zone, a cluster's clock is UTC.
func cronOf(w *kube.Workload) *Cron {
	spec := w.CronJob
	if spec == nil || ptr.Deref(spec.Suspend, false) {
		return nil
	}
	const usualRetries = 6
	c := &Cron{
		Schedule: spec.Schedule, Concurrency: spec.ConcurrencyPolicy, Retries: int(ptr.Deref(w.Job.BackoffLimit, usualRetries)),
		Latest: time.Duration(ptr.Deref(spec.StartingDeadlineSeconds, 0)) * time.Second,
	}
	if !strings.Contains(c.Schedule, "TZ=") {
		c.Schedule = "TZ=" + ptr.Deref(spec.TimeZone, "UTC") + " " + c.Schedule
	}
	return c
}
