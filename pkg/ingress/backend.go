package ingress

import (
	"net"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/report"
)

var (
	backendMissing = report.Code{
		ID: "route-service-missing", Severity: report.Warning,
		Title:  "A route leads to a Service that is not in the input",
		Remedy: "Add the Service, or a service of that name under services in dekube.yaml. Until then the proxy answers 502.",
	}
	backendUnusable = report.Code{
		ID: "route-backend-unusable", Severity: report.Warning,
		Title:  "A route has no backend that a proxy can reach, and answers with an error",
		Remedy: "Point the backend at a TCP port of a Service.",
	}
)

// appProtocols gives the scheme for each appProtocol of a Service's port that is not plain HTTP.
var appProtocols = map[string]string{
	"kubernetes.io/h2c": SchemeH2C, "h2c": SchemeH2C, "grpc": SchemeH2C,
	"kubernetes.io/wss": SchemeHTTPS, "https": SchemeHTTPS,
}

// Connect leads a route to a port of a Service, and reports what is wrong with that.
func Connect(ctx *Input, route *Route, field, namespace, name string, port intstr.IntOrString) Backend {
	service := ctx.Cluster.Service(namespace, name)
	host, number := ctx.Cluster.Upstream(namespace, name, port)
	_, own := ctx.Config.Services[name]
	switch {
	case number == 0 && service == nil:
		ctx.Report.Add(backendUnusable, route.Source, field, "Service %q is not in the input, so its port %q is unknown", name, port.String())
	case number == 0:
		ctx.Report.Add(backendUnusable, route.Source, field, "Service %q has no port %s", name, port.String())
	case service == nil && !own:
		ctx.Report.Add(backendMissing, route.Source, field, "Service %q", name)
	}
	if number == 0 {
		route.Status = http.StatusServiceUnavailable
		return Backend{}
	}
	route.Upstream, route.Scheme = net.JoinHostPort(host, strconv.Itoa(int(number))), SchemeHTTP
	if service == nil {
		return Backend{}
	}
	backend := Backend{Service: service.Object}
	for _, p := range service.Spec.Ports {
		if kube.IsTCP(p.Protocol) && (port == intstr.FromInt32(p.Port) || port == intstr.FromString(p.Name)) {
			backend.Port = p
		}
	}
	if scheme := appProtocols[strings.ToLower(ptr.Deref(backend.Port.AppProtocol, ""))]; scheme != "" {
		route.Scheme = scheme
	}
	return backend
}

// Secret finds the Secret that a route from the source names, or returns nil.
func Secret(ctx *Input, source report.Subject, reference string) *corev1.Secret {
	if namespace, name, qualified := strings.Cut(reference, "/"); qualified {
		return ctx.Objects.Secret(namespace, name)
	}
	if source.Namespace != "" {
		return ctx.Objects.Secret(source.Namespace, reference)
	}
	for _, o := range ctx.Objects.Of("Secret") {
		if o.Name == reference {
			return ctx.Objects.Secret(o.Namespace, o.Name)
		}
	}
	return nil
}
