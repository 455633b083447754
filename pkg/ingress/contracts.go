package ingress

import (
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/state"
)

// Input is what routes are read from, and served with.
type Input struct {
	Objects *manifest.Set
	Cluster *kube.Cluster
	Config  *config.Config
	State   *state.State
	Report  *report.Report
	Secrets *redact.Index
	// Project takes the proxy and its files.
	Project *model.Project
}

// Ingress is an Ingress for a Rewriter to read.
type Ingress struct {
	Object *manifest.Object
	Spec   *networkingv1.IngressSpec
	// Class is the ingress class, after ingress_types. It may be empty.
	Class string
	// Routes are those that the spec gives without any annotation. A rewriter may edit and return them.
	Routes []*Route
	// Backends gives the Service behind each of those routes, where it is in the input.
	Backends map[*Route]Backend

	taken map[string]bool
}

// Backend is one port of a Service.
type Backend struct {
	Service *manifest.Object
	Port    corev1.ServicePort
}

// Take reads an annotation, and counts it as reproduced. Those that the rewriter does not take are
// reported, and the routes are refused if one of them restricts access.
func (i *Ingress) Take(annotation string) (value string, found bool) {
	if i.taken == nil {
		i.taken = map[string]bool{}
	}
	i.taken[annotation] = true
	value, found = i.Object.Annotations[annotation]
	return value, found
}

// Taken tells whether an annotation was read with Take.
func (i *Ingress) Taken(annotation string) bool { return i.taken[annotation] }

// Rewriter reads the annotations of one ingress controller.
type Rewriter interface {
	Name() string
	// Match tells whether the Ingress is meant for this rewriter's controller.
	Match(ctx *Input, ingress *Ingress) (bool, error)
	// Rewrite gives the Ingress's routes. Where they lack Source or TLS, the Ingress's apply.
	Rewrite(ctx *Input, ingress *Ingress) ([]*Route, error)
}

// Finisher is a Rewriter whose controller lets one Ingress change the paths of others.
type Finisher interface {
	// Finish may edit the Routes of all the Ingresses that the rewriter has taken. It returns further routes.
	Finish(ctx *Input, ingresses []*Ingress) []*Route
}

// Provider serves routes with one proxy.
type Provider interface {
	Name() string
	// Start adds the proxy's service, so that transforms see it. It is called if there are routes.
	Start(ctx *Input, routes []*Route) error
	// Configure writes the proxy's configuration, for the routes as transforms have left them.
	Configure(ctx *Input, routes []*Route) error
}
