package model

import "time"

// Probe is a liveness or startup probe. Compose has no key for one, so the supervise command runs it.
type Probe struct {
	Command  []string      `json:"command"`
	Delay    time.Duration `json:"delay,omitempty"`
	Period   time.Duration `json:"period"`
	Timeout  time.Duration `json:"timeout"`
	Failures int           `json:"failures"`
	// Grace is in seconds. It replaces the pod's grace period when this probe has failed.
	Grace *int `json:"grace,omitempty"`
}

// Probes are those of one container. Either may be nil.
type Probes struct {
	Startup  *Probe `json:"startup,omitempty"`
	Liveness *Probe `json:"liveness,omitempty"`
}
