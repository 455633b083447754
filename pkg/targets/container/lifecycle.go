package container

import (
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

var (
	hooksNeedCompose = report.Code{
		ID: "lifecycle-by-compose", Severity: report.Note,
		Title:  "A postStart hook runs when Compose starts its container, but not when Docker restarts it",
		Remedy: "After a crash or a reboot, run `docker compose restart` for the service.",
	}
	hookDropped = report.Code{
		ID: "lifecycle-dropped", Severity: report.Warning,
		Title:  "A lifecycle hook over HTTPS is not run",
		Remedy: "Give the hook an exec command.",
	}
)

// leastAfterHook is how many seconds the kubelet gives a container whose preStop hook has used up the grace period.
const leastAfterHook = 2

// AddHooks has Compose run the container's postStart and preStop hooks.
func (p Pod) AddHooks(c *kube.Container, service *model.Service) {
	if c.Lifecycle == nil {
		return
	}
	if command := p.handler(c, service, "lifecycle.postStart", c.Lifecycle.PostStart); len(command) > 0 {
		service.PostStart = []model.Hook{{Command: command}}
		if !service.Origin.OneShot {
			p.Warn(hooksNeedCompose, c.Field("lifecycle.postStart"), "")
		}
	}
	if command := p.handler(c, service, "lifecycle.preStop", c.Lifecycle.PreStop); len(command) > 0 && GracePeriod(p.Pod) > 0 {
		// The kubelet stops the container even if the hook fails or hangs. Compose would not.
		bounded := []string{p.Tool(service, "run"), "--within=" + strconv.FormatInt(GracePeriod(p.Pod), 10), "--"}
		service.PreStop = []model.Hook{{Command: append(bounded, command...)}}
		// The hook counts within the grace period. Only a sleep's length is known beforehand.
		if sleep := c.Lifecycle.PreStop.Sleep; sleep != nil {
			service.StopGracePeriod = seconds(max(GracePeriod(p.Pod)-max(sleep.Seconds, 0), leastAfterHook))
		}
	}
}

func (p Pod) handler(c *kube.Container, service *model.Service, field string, h *corev1.LifecycleHandler) []string {
	switch {
	case h == nil:
	case h.Exec != nil:
		return h.Exec.Command
	case h.Sleep != nil:
		return []string{p.Tool(service, "busybox"), "sleep", strconv.FormatInt(max(h.Sleep.Seconds, 0), 10)}
	case h.HTTPGet != nil && h.HTTPGet.Scheme == corev1.URISchemeHTTPS:
		p.Warn(hookDropped, c.Field(field), "")
	case h.HTTPGet != nil:
		return p.httpGet(c, service, c.Field(field), h.HTTPGet)
	}
	return nil
}
