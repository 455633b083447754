// Package forwarder makes the helper that stands in for a cluster IP on one host. It is a real proxy,
// whose configuration the forward script keeps to the pods that are ready.
package forwarder

import (
	"fmt"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/model"
	"dekube/pkg/scripts"
	"dekube/pkg/targets/container"
	"dekube/pkg/targets/haproxy"
)

// Forwarder is what one Service does.
type Forwarder struct {
	Pods      []Pod
	Listeners []Listener
	// Sticky keeps each client on one pod.
	Sticky bool
}

// Pod is one pod behind the Service.
type Pod struct {
	// Host is a DNS name that leads to this pod and no other.
	Host string
	// Fixed is set if no other container can get the pod's address.
	Fixed  bool
	Probes []Probe
}

// Probe must pass before a pod gets connections.
type Probe struct {
	Port int32
	// Request has the path and the headers of an HTTP probe.
	Request []string
	// Period is 0 for a probe that has to pass only once. It and Timeout are in seconds.
	Period, Timeout, Failures, Successes int32
}

// Listener is one port of the Service.
type Listener struct {
	Port    int32
	UDP     bool
	Targets []Target
}

// Target is a port of one of the Forwarder's Pods.
type Target struct {
	Pod  int
	Port int32
}

// tag is what the script replaces with the target's address, while it is ready.
func (l Listener) tag(t Target) string {
	if l.UDP {
		return fmt.Sprintf("<%d:udp>", t.Pod)
	}
	return fmt.Sprintf("<%d:%d>", t.Pod, t.Port)
}

// UsesTraefik tells whether the forwarder is Traefik, since HAProxy cannot forward UDP.
func (f Forwarder) UsesTraefik() bool {
	return slices.ContainsFunc(f.Listeners, func(l Listener) bool { return l.UDP })
}

// Add adds the forwarder to the project, under the wanted name if that is free.
func (f Forwarder) Add(b *container.Builder, want string) (string, *model.Service) {
	images, defaults := b.Config.HelperImages, config.Default().HelperImages
	proxy, image, known, template := "haproxy", images.HAProxy, defaults.HAProxy, f.haproxy
	if f.UsesTraefik() {
		proxy, image, known, template = "traefik", images.Traefik, defaults.Traefik, f.traefik
	}
	service := &model.Service{Image: image, Restart: model.UnlessStopped, Origin: model.Origin{Role: model.RoleForwarder}}
	name := b.Project.Add(want, service)
	const path = "/etc/forwarder.template"
	service.Entrypoint = []string{"sh", scripts.Mount(b.Project, service, "forward"), proxy, path}
	service.Command = f.arguments()
	service.Mount(model.Mount{Source: b.Project.AddFile(haproxy.ConfigFile(name), []byte(template())), Target: path, ReadOnly: true})
	container.KeepShortNames(service)
	for _, l := range f.Listeners {
		container.AllowPort(service, l.Port)
	}
	// The images that we know have a busybox of their own.
	if image != known || slices.ContainsFunc(f.Pods, func(p Pod) bool {
		return slices.ContainsFunc(p.Probes, func(probe Probe) bool { return probe.Request != nil })
	}) {
		b.Tool(service, "probe")
	}
	return name, service
}

// mostChecked bounds the work for a Service with a range of ports. The rest open with their pod.
const mostChecked = 16

func (f Forwarder) arguments() (words []string) {
	ports := make([][]int32, len(f.Pods))
	for _, l := range f.Listeners {
		for _, t := range l.Targets {
			probed := slices.ContainsFunc(f.Pods[t.Pod].Probes, func(p Probe) bool { return p.Port == t.Port })
			if !l.UDP && !probed && len(ports[t.Pod]) < mostChecked && !slices.Contains(ports[t.Pod], t.Port) {
				ports[t.Pod] = append(ports[t.Pod], t.Port)
			}
		}
	}
	for i, pod := range f.Pods {
		words = append(words, pod.Host)
		for _, p := range pod.Probes {
			kind := "tcp"
			if p.Request != nil {
				kind = "http"
			}
			words = append(words, fmt.Sprintf("probe %d %d %d %d %s %d", p.Period, p.Timeout, p.Failures, p.Successes, kind, p.Port))
			for _, part := range p.Request {
				words = append(words, " "+strings.ReplaceAll(part, "\t", " "))
			}
		}
		for _, port := range ports[i] {
			words = append(words, fmt.Sprintf("port %d", port))
		}
	}
	return words
}
