// Package container turns one container into a service: its process, limits, security settings,
// probes and files. What joins containers into a pod is up to each target.
package container

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/targets"
)

// Builder holds what the containers of one project share.
type Builder struct {
	*targets.Input
	// installer is the service that installs busybox and our scripts, once something needs them.
	installer string
	folders   folders
}

// Pod is one pod on its way to services.
type Pod struct {
	*kube.Pod
	*Builder
}

// Warn records a diagnostic about a field, given relative to the pod spec.
func (p Pod) Warn(code report.Code, field, format string, args ...any) {
	p.Diagnose(p.Report, code, field, format, args...)
}

// Add adds a container's service, with its process, limits, restart policy and security settings.
func (p Pod) Add(c *kube.Container) *model.Service {
	service, role := process(p.Pod, c), model.RoleSidecar
	if c.Service == p.Service {
		role = model.RoleMain
	} else if c.Init && !c.Sidecar() {
		role = model.RoleInit
	}
	p.Adopt(service, role)
	p.runtime(c, service)
	p.secure(c, service)
	p.Project.Services[c.Service] = service
	return service
}

// Adopt makes a service a part of the pod.
func (p Pod) Adopt(service *model.Service, role model.Role) {
	service.Origin = model.Origin{Role: role, Object: p.Workload.Object.Subject(), Pod: p.Service}
	service.Profiles = p.Workload.Profiles()
}

// process gives a service that runs a container's image, command and environment.
func process(pod *kube.Pod, c *kube.Container) *model.Service {
	service := &model.Service{
		Image: c.Image, WorkingDir: c.WorkingDir, StdinOpen: model.Flag(c.Stdin), TTY: model.Flag(c.TTY),
		Entrypoint: slices.Clone(c.Entrypoint.Text), Command: slices.Clone(c.Arguments.Text),
		Environment: make(map[string]string, len(c.Variables)),
	}
	for name, value := range c.Variables {
		service.Environment[name] = value.Text
		if value.Secret {
			service.Hide("environment." + name)
		}
	}
	if c.Entrypoint.Secret {
		service.Hide("entrypoint")
	}
	if c.Arguments.Secret {
		service.Hide("command")
	}
	if c.Lifecycle != nil && c.Lifecycle.StopSignal != nil {
		service.StopSignal = string(*c.Lifecycle.StopSignal)
	}
	// Docker's own default is 10 seconds, which can cut a database's shutdown short.
	if pod.Spec.TerminationGracePeriodSeconds != nil || !runsToCompletion(pod, c) {
		service.StopGracePeriod = seconds(GracePeriod(pod))
	}
	return service
}

// GracePeriod is how many seconds a pod has to stop.
func GracePeriod(pod *kube.Pod) int64 {
	return max(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds), 0)
}

func seconds[N int32 | int64](n N) string { return fmt.Sprintf("%ds", n) }

func runsToCompletion(pod *kube.Pod, c *kube.Container) bool {
	return !c.Sidecar() && (c.Init || pod.Workload.Finite())
}

// runtime sets how the engine treats the container: pulling, limits and restarts.
func (p Pod) runtime(c *kube.Container, service *model.Service) {
	if c.ImagePullPolicy == corev1.PullNever {
		service.PullPolicy = "never"
	}
	service.MemLimit = Memory(p.Limit(c.Container, corev1.ResourceMemory))
	// Docker refuses more cpus than the machine has. A quota has no such rule, as in Kubernetes.
	if cpu := p.Limit(c.Container, corev1.ResourceCPU); cpu.MilliValue() > 1000 {
		service.CPUQuota = model.Number(cpu.MilliValue() * cpuPeriod / 1000)
	} else {
		service.CPUs = model.Plain(CPUs(cpu))
	}
	service.Origin.OneShot = runsToCompletion(p.Pod, c)
	switch tries := p.Tries(); {
	case !service.Origin.OneShot:
		service.Restart = model.UnlessStopped
	case tries == 0:
		service.Restart = "on-failure"
	case tries == 1:
		service.Restart = "no"
	default:
		service.Restart = "on-failure:" + strconv.Itoa(tries-1)
	}
}

// Docker's least limits, and the scheduler's period in microseconds.
const (
	leastMemory   = 6 << 20
	leastMilliCPU = 10
	cpuPeriod     = 100_000
)

// Tries is how often a container that fails is run in all, or 0 for no end.
func (p Pod) Tries() int {
	const defaultBackoffLimit = 6
	switch job := p.Workload.Job; {
	case job != nil:
		return max(int(ptr.Deref(job.BackoffLimitPerIndex, ptr.Deref(job.BackoffLimit, defaultBackoffLimit))), 0) + 1
	case p.Workload.Finite() && p.Spec.RestartPolicy == corev1.RestartPolicyNever:
		return 1
	}
	return 0
}

// CPUs writes an amount of processor time as Docker reads it, or nothing for none.
func CPUs(amount resource.Quantity) string {
	if amount.Sign() <= 0 {
		return ""
	}
	return strconv.FormatFloat(float64(max(amount.MilliValue(), leastMilliCPU))/1000, 'f', -1, 64)
}

// Memory does the same for memory.
func Memory(amount resource.Quantity) string {
	if amount.Sign() <= 0 {
		return ""
	}
	return byteSize(max(amount.Value(), leastMemory))
}

// byteSize writes a size as Docker reads it, in the largest unit that is exact.
func byteSize(n int64) string {
	unit := ""
	for _, larger := range []string{"k", "m", "g"} {
		if n%1024 != 0 || n == 0 {
			break
		}
		n, unit = n/1024, larger
	}
	return strconv.FormatInt(n, 10) + unit
}
