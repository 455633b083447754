package swarm

import (
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/plan"
	"dekube/pkg/report"
	"dekube/pkg/targets/container"
)

var notScheduled = report.Code{
	ID: "swarm-on-demand", Severity: report.Note,
	Title:  "A CronJob, or a hook that an install does not run, has no replicas until you start it",
	Remedy: "Run it, by hand or from cron, with: docker service update --detach --force --replicas 1 STACK_SERVICE",
}

const (
	startFirst = "start-first"
	stopFirst  = "stop-first"
	onFailure  = "on-failure"
	// keepGoing is for services whose tasks may end, or fail while they wait, during an update.
	keepGoing = "continue"
)

// tasks gives the most tasks that a forwarder should find behind the name of a pod's service:
// enough for an update, and for scaling it by hand.
func tasks(pod *kube.Pod) int {
	const least = 16
	if pod.Workload.StatefulSet != nil {
		return 0
	}
	return max(2*pod.Workload.Replicas, least)
}

// schedule gives what all the pod's services share: how many tasks there are, and where.
func (p *pod) schedule() model.Deploy {
	deploy := model.Deploy{Replicas: "1", Placement: p.placement()}
	switch w := p.Workload; {
	case w.Object.Kind == "DaemonSet":
		deploy.Mode, deploy.Replicas = model.Global, ""
	case replicated(p.Pod.Pod):
		deploy.Replicas = model.Number(w.Replicas)
	}
	// The services of a DaemonSet's pod meet on every node.
	if p.hasLocalClaim() || p.stage != nil && deploy.Mode != model.Global {
		deploy.Placement.Constraints, deploy.Placement.MaxPerNode = append(deploy.Placement.Constraints, Pin(p.Project)), ""
	}
	return deploy
}

func (p *pod) deployContainer(c *kube.Container, service *model.Service, deploy model.Deploy) *model.Deploy {
	deploy.Placement.Constraints = slices.Clone(deploy.Placement.Constraints)
	deploy.Resources.Limits = model.Amounts{CPUs: container.CPUs(p.Limit(c.Container, corev1.ResourceCPU)), Memory: service.MemLimit}
	service.MemLimit, service.CPUs, service.CPUQuota = "", "", ""
	if request := c.Resources.Requests; !c.Init {
		deploy.Resources.Reservations = model.Amounts{CPUs: container.CPUs(*request.Cpu()), Memory: container.Memory(*request.Memory())}
	}
	switch {
	case len(service.Profiles) > 0:
		deploy.Replicas, service.Profiles = "0", nil
		p.reportOn(notScheduled, "", "%s_%s", p.Project.Name, c.Service)
	case p.Workload.RunsOnUpgrade() && p.Plan.ChartVersion != "":
		service.Label("dekube.chart-version", p.Plan.ChartVersion) // Swarm runs a finished task again if it changes.
	}
	if !service.Origin.OneShot {
		deploy.UpdateConfig = p.update(deploy.Placement)
	}
	return &deploy
}

// update follows a workload's strategy. Swarm either adds tasks first or removes them first, so
// maxSurge decides where both are allowed.
func (p *pod) update(placement model.Placement) model.UpdateConfig {
	var surge, unavailable, settle int
	scaled := func(value *intstr.IntOrString, usual intstr.IntOrString, roundUp bool) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(new(ptr.Deref(value, usual)), p.Workload.Replicas, roundUp) // A bad one is 0.
		return n
	}
	switch o := p.Workload.Object.Value.(type) {
	case *appsv1.Deployment:
		if o.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType {
			return model.UpdateConfig{Parallelism: "0", Order: stopFirst}
		}
		rolling, quarter := ptr.Deref(o.Spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{}), intstr.FromString("25%")
		surge, unavailable = scaled(rolling.MaxSurge, quarter, true), scaled(rolling.MaxUnavailable, quarter, false)
		settle = int(o.Spec.MinReadySeconds)
	case *appsv1.DaemonSet:
		rolling := ptr.Deref(o.Spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		surge, unavailable = scaled(rolling.MaxSurge, intstr.FromInt32(0), true), scaled(rolling.MaxUnavailable, intstr.FromInt32(1), true)
		settle = int(o.Spec.MinReadySeconds)
	}
	update := model.UpdateConfig{Parallelism: model.Number(max(unavailable, 1)), Order: stopFirst}
	// Two versions must not write to one claim.
	if surge > 0 && placement.MaxPerNode == "" && !slices.ContainsFunc(p.Volumes, func(v *kube.Volume) bool { return v.Claim != nil }) {
		update.Parallelism, update.Order = model.Number(surge), startFirst
	}
	if settle > 0 {
		update.Delay = strconv.Itoa(settle) + "s"
	}
	return update
}

// reportOrder names what Kubernetes or Helm would do in turn, and Swarm does at once.
func (p *pod) reportOrder() {
	switch w := p.Workload; {
	case len(w.Profiles()) > 0:
	case w.StatefulSet != nil && len(w.Pods) > 1:
		p.reportOn(lost, "spec.updateStrategy", "the ordinals start, and are updated, all at once")
	case w.Job != nil && len(w.Pods) > plan.AtOnce(w):
		p.reportOn(lost, "spec.parallelism", "all completions run at once")
	}
}
