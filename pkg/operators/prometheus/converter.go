// Package prometheus stands in for the Prometheus operator: a Prometheus becomes one server with
// its rules, and with a static target for each pod that its monitors would discover.
package prometheus

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
	"dekube/pkg/report"
)

const (
	group              = "monitoring.coreos.com"
	serverKind         = "Prometheus." + group
	serviceMonitorKind = "ServiceMonitor." + group
	podMonitorKind     = "PodMonitor." + group
	ruleKind           = "PrometheusRule." + group
)

var unselected = report.Code{
	ID: "monitor-unused", Severity: report.Note,
	Title:  "No Prometheus in the input selects a monitor or a set of rules",
	Remedy: "To run one that takes them all, set extensions.prometheus.standalone to true in dekube.yaml.",
}

// New returns the stand-in.
func New() operator.Operator {
	return operator.New("prometheus", reconcile, serverKind, serviceMonitorKind, podMonitorKind, ruleKind)
}

func reconcile(ctx *operator.Input, objects []*manifest.Object) error {
	resources, err := listServers(ctx, objects)
	if err != nil {
		return err
	}
	// A server may scrape itself or another, so all are there before any looks for targets.
	servers := map[*manifest.Object]*server{}
	err = operator.Each(ctx, resources, func(r *operator.Resource) error {
		s, err := newServer(r)
		if err == nil {
			servers[r.Object] = s
		}
		return err
	})
	if err != nil {
		return err
	}
	used := map[*manifest.Object]bool{}
	if len(servers) > 0 {
		cluster, err := ctx.Preview()
		if err != nil {
			return err
		}
		found := newDiscovery(cluster)
		for _, o := range resources {
			if s := servers[o]; s != nil {
				if err := s.configure(objects, found, used); err != nil {
					return err
				}
			}
		}
	}
	for _, o := range objects {
		if !used[o] && !o.Is(serverKind) {
			ctx.Report.Add(unselected, o.Subject(), "", "")
		}
	}
	return nil
}

// listServers lists the Prometheus resources, or makes one that selects everything if the settings ask.
func listServers(ctx *operator.Input, objects []*manifest.Object) ([]*manifest.Object, error) {
	var settings struct {
		Standalone bool `yaml:"standalone"`
	}
	err := ctx.Config.Settings("prometheus", &settings)
	if given := operator.Only(objects, serverKind); err != nil || !settings.Standalone || len(given) > 0 || len(objects) == 0 {
		return given, err
	}
	spec := map[string]metav1.LabelSelector{}
	for _, kind := range []string{"serviceMonitor", "podMonitor", "rule"} {
		spec[kind+"Selector"], spec[kind+"NamespaceSelector"] = metav1.LabelSelector{}, metav1.LabelSelector{}
	}
	o, err := manifest.FromValue(map[string]any{
		"apiVersion": group + "/v1", "kind": "Prometheus", "spec": spec,
		"metadata": metav1.ObjectMeta{Name: "standalone", Namespace: objects[0].Namespace},
	}, ctx.Config.At("extensions", "prometheus", "standalone"))
	return []*manifest.Object{o}, err
}

// selection is a server's pair of selectors for one kind.
type selection struct {
	kind                string
	objects, namespaces labels.Selector
}

func (s *server) selection(kind, field string, objects, namespaces *metav1.LabelSelector) (err error) {
	if namespaces == nil {
		namespaces = &metav1.LabelSelector{MatchLabels: map[string]string{"kubernetes.io/metadata.name": s.Namespace}}
	}
	chosen := selection{kind: kind}
	if chosen.objects, err = s.Selector("spec."+field+"Selector", objects); err != nil {
		return err
	}
	chosen.namespaces, err = s.Selector("spec."+field+"NamespaceSelector", namespaces)
	s.selections = append(s.selections, chosen)
	return err
}

func (s *server) selects(o *manifest.Object) bool {
	return slices.ContainsFunc(s.selections, func(chosen selection) bool {
		return o.Is(chosen.kind) && chosen.objects.Matches(labels.Set(o.Labels)) && operator.SelectsNamespace(s.Ctx, chosen.namespaces, o.Namespace)
	})
}
