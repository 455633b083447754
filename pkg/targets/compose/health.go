package compose

import (
	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

var noLivenessRestart = report.Code{
	ID: "liveness-no-restart", Severity: report.Note,
	Title:  "Docker restarts a container that exits, but not one that only fails its liveness probe",
	Remedy: "Watch the health column of `docker compose ps`.",
}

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

func (p *pod) healthcheck(c *kube.Container, service *model.Service) error {
	if c.LivenessProbe != nil && !service.Origin.OneShot {
		p.Report.Add(noLivenessRestart, p.Workload.Object.Subject(), "livenessProbe", "")
	}
	probe, field := healthProbe(c)
	return p.AddProbe(c, service, probe, field)
}
