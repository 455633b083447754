package compose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/model"
)

// healthProbe picks the probe that a container's one healthcheck stands for, and names its field.
func healthProbe(c *kube.Container) (*corev1.Probe, string) {
	switch {
	case c.Sidecar() && c.StartupProbe != nil: // The containers after it wait for this one.
		return c.StartupProbe, "startupProbe"
	case c.ReadinessProbe != nil:
		return c.ReadinessProbe, "readinessProbe"
	case c.LivenessProbe != nil:
		return c.LivenessProbe, "livenessProbe"
	}
	return c.StartupProbe, "startupProbe"
}

const supervisedNote = "Liveness probes restart containers only while the supervise command runs."

func (p *pod) healthcheck(c *kube.Container, service *model.Service) error {
	startup, startupErr := p.Supervised(c, service, c.StartupProbe, "startupProbe")
	liveness, livenessErr := p.Supervised(c, service, c.LivenessProbe, "livenessProbe")
	service.Origin.Probes = model.Probes{Startup: startup, Liveness: liveness}
	if liveness != nil && !slices.Contains(p.Report.Notes, supervisedNote) {
		p.Report.Notes = append(p.Report.Notes, supervisedNote)
	}
	probe, field := healthProbe(c)
	return cmp.Or(startupErr, livenessErr, p.AddProbe(c, service, probe, field))
}
