package swarm

import (
	"cmp"
	"reflect"
	"slices"

	"dekube/pkg/kube"
	"dekube/pkg/model"
)

// healthcheck picks the one probe that Swarm gets. Swarm keeps a task out of DNS until it is
// healthy, as readiness does, and replaces one that becomes unhealthy, as liveness does.
func (p *pod) healthcheck(c *kube.Container, service *model.Service) error {
	probe := cmp.Or(c.ReadinessProbe, c.LivenessProbe, c.StartupProbe)
	if probe == nil || service.Origin.OneShot {
		return nil
	}
	if p.Subdomain != "" && len(p.Workload.Pods) > 1 || slices.ContainsFunc(p.Services, func(s *kube.Service) bool { return s.Spec.PublishNotReadyAddresses }) {
		p.Warn(differs, c.Field("readinessProbe"), "there is no healthcheck, since peers must find each other before they are ready")
		return nil
	}
	kills := c.LivenessProbe != nil && reflect.DeepEqual(probe.ProbeHandler, c.LivenessProbe.ProbeHandler)
	if kills {
		probe = c.LivenessProbe
	} else if c.LivenessProbe != nil {
		p.Warn(differs, c.Field("livenessProbe"), "the readiness probe is the healthcheck, and its failure replaces no task")
	}
	err := p.AddProbe(c, service, probe, "readinessProbe")
	if check := service.Healthcheck; check != nil && !kills {
		const never = "1000000"
		check.Retries = never
	}
	return err
}
