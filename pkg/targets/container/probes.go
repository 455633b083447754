package container

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

var (
	probeStandIn = report.Code{
		ID: "probe-tcp-only", Severity: report.Note,
		Title:  "A gRPC or HTTPS probe only checks that its TCP port is open",
		Remedy: "For a full check, set healthcheck under overrides in dekube.yaml.",
	}
	probeDropped = report.Code{
		ID: "probe-port-unknown", Severity: report.Warning,
		Title:  "A probe or hook is dropped, since it names a port that its container does not declare",
		Remedy: "Name the port in the container's ports, or give its number.",
	}
)

// The API server's defaults for a probe.
const (
	defaultPeriod   = 10
	defaultTimeout  = 1
	defaultFailures = 3
)

// leastGrace is how many seconds a container with no startup probe has to pass its first check.
// Kubernetes waits for readiness without end, but `up --wait` gives up on an unhealthy container.
const leastGrace = 60

// A starting container is checked this often, whatever its initialDelaySeconds, on the engines that can.
const (
	startInterval      = "250ms"
	startIntervalSince = 25
)

// timing gives a healthcheck with a probe's timing, and no test yet.
func timing(c *kube.Container, probe *corev1.Probe) *model.Healthcheck {
	grace := max(int64(probe.InitialDelaySeconds), budget(c.LivenessProbe))
	if c.StartupProbe != nil {
		grace = max(grace, budget(c.StartupProbe))
	} else {
		grace = max(grace, leastGrace)
	}
	return &model.Healthcheck{
		Interval:    seconds(Period(probe)),
		Timeout:     seconds(cmp.Or(max(probe.TimeoutSeconds, 0), defaultTimeout)),
		Retries:     model.Number(Failures(probe)),
		StartPeriod: seconds(grace),
	}
}

// Period is the number of seconds between two runs of a probe.
func Period(probe *corev1.Probe) int32 { return cmp.Or(max(probe.PeriodSeconds, 0), defaultPeriod) }

// Failures is how often in a row a probe must fail to count.
func Failures(probe *corev1.Probe) int32 {
	return cmp.Or(max(probe.FailureThreshold, 0), defaultFailures)
}

// budget is how many seconds the kubelet lets a probe fail after a start.
func budget(probe *corev1.Probe) int64 {
	const longest = 1 << 31
	if probe == nil {
		return 0
	}
	failing := int64(cmp.Or(probe.FailureThreshold, defaultFailures)) * int64(cmp.Or(probe.PeriodSeconds, defaultPeriod))
	return min(int64(probe.InitialDelaySeconds)+failing, longest)
}

// probeCommand gives an exec probe's command. The kubelet expands only literal variables in it.
func probeCommand(c *kube.Container, exec *corev1.ExecAction) ([]string, error) {
	words, err := kube.ExpandAll(exec.Command, func(name string) (kube.Value, bool) {
		for _, variable := range slices.Backward(c.Env) {
			if variable.Name == name {
				return kube.Value{Text: variable.Value}, true
			}
		}
		return kube.Value{}, false
	})
	return words.Text, err
}

// test gives the command for the probe in one of a container's fields. It is empty if there is none to run.
func (p Pod) test(c *kube.Container, service *model.Service, probe *corev1.Probe, field string) ([]string, error) {
	switch field = c.Field(field); {
	case probe == nil || service.Origin.OneShot:
	case probe.Exec != nil:
		return probeCommand(c, probe.Exec)
	case probe.HTTPGet != nil:
		return p.httpGet(c, service, field, probe.HTTPGet), nil
	case probe.TCPSocket != nil:
		return p.connect(c, service, field, "tcp", probe.TCPSocket.Host, probe.TCPSocket.Port), nil
	case probe.GRPC != nil:
		p.Warn(probeStandIn, field, "")
		return p.connect(c, service, field, "tcp", "", intstr.FromInt32(probe.GRPC.Port)), nil
	}
	return nil, nil
}

// AddProbe gives a service the healthcheck for the probe in one of its container's fields.
func (p Pod) AddProbe(c *kube.Container, service *model.Service, probe *corev1.Probe, field string) error {
	test, err := p.test(c, service, probe, field)
	if len(test) > 0 {
		service.Healthcheck = timing(c, probe)
		service.Healthcheck.Test = append([]string{"CMD"}, test...)
		// The format of a stack's file has no such key.
		if p.Config.Engine >= startIntervalSince && p.Plan.OneHost {
			service.Healthcheck.StartInterval = startInterval
		}
	}
	return err
}

// Supervised gives a probe with its own timing, or nil.
func (p Pod) Supervised(c *kube.Container, service *model.Service, probe *corev1.Probe, field string) (*model.Probe, error) {
	test, err := p.test(c, service, probe, field)
	if len(test) == 0 {
		return nil, err
	}
	duration := func(seconds int32) time.Duration { return time.Duration(max(seconds, 0)) * time.Second }
	own := &model.Probe{
		Command: test, Delay: duration(probe.InitialDelaySeconds), Period: duration(Period(probe)),
		Timeout: duration(max(probe.TimeoutSeconds, defaultTimeout)), Failures: int(Failures(probe)),
	}
	if grace := probe.TerminationGracePeriodSeconds; grace != nil {
		own.Grace = new(int(max(*grace, 0)))
	}
	return own, err
}

// connect gives the start of a call of the probe script, or nil if the port is unknown.
func (p Pod) connect(c *kube.Container, service *model.Service, field, protocol, host string, port intstr.IntOrString) []string {
	number := c.Port(port, corev1.ProtocolTCP)
	if number == 0 {
		p.Warn(probeDropped, field, "%q", port.String())
		return nil
	}
	return []string{p.Tool(service, "probe"), protocol, fmt.Sprintf("%s:%d", strings.TrimLeft(host, "-"), number)}
}

func (p Pod) httpGet(c *kube.Container, service *model.Service, field string, get *corev1.HTTPGetAction) []string {
	request := Request(get)
	if request == nil {
		p.Warn(probeStandIn, field, "")
		return p.connect(c, service, field, "tcp", get.Host, get.Port)
	}
	command := p.connect(c, service, field, "http", get.Host, get.Port)
	if command == nil {
		return nil
	}
	return append(command, request...)
}

// Request gives the path and the headers of an HTTP probe, or nil if the probe script cannot send it.
func Request(get *corev1.HTTPGetAction) []string {
	if get.Scheme == corev1.URISchemeHTTPS || get.Protocol != nil && strings.Contains(string(*get.Protocol), "2") {
		return nil
	}
	target, err := url.Parse(get.Path)
	if err != nil {
		target = &url.URL{Path: get.Path}
	}
	command := []string{"/" + strings.TrimPrefix(strings.ReplaceAll(target.RequestURI(), " ", "%20"), "/")}
	for _, header := range get.HTTPHeaders {
		command = append(command, strings.NewReplacer("\r", " ", "\n", " ").Replace(header.Name+": "+header.Value))
	}
	return command
}
