// Package plugin holds the contracts of transforms and extensions. They edit what a conversion
// makes, and can neither replace a stage of it nor switch one off.
package plugin

import (
	"dekube/pkg/config"
	"dekube/pkg/ingress"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/redact"
	"dekube/pkg/report"
)

// Draft is a project before its overrides, with what it is made from.
type Draft struct {
	Project *model.Project
	Routes  []*ingress.Route

	Objects *manifest.Set
	// Cluster is what Kubernetes would run. It is nil for a Converter, which comes before it.
	Cluster *kube.Cluster
	Config  *config.Config
	Report  *report.Report
	// Secrets takes any value that must not be shown.
	Secrets *redact.Index
}

// Named is a plug-in. Its name is its key under extensions in dekube.yaml.
type Named interface {
	Name() string
}

// Converter turns objects of some kinds into services, routes or other objects.
type Converter interface {
	Named
	// Kinds lists the kinds that it takes from all other steps, as manifest.Object.Is reads them.
	Kinds() []string
	Convert(draft *Draft, objects []*manifest.Object) error
}

// Transform edits the project and its routes.
type Transform interface {
	Named
	// Priority orders transforms. Lower is earlier.
	Priority() int
	Transform(draft *Draft) error
}

// DefaultPriority is that of a script that gives none.
const DefaultPriority = 1000

// Optional is a plug-in that runs only if extensions.<name>.enabled is true.
type Optional interface {
	Optional()
}

// Preview gives Cluster or, before that is built, what would run as the objects now stand.
func (d *Draft) Preview() (*kube.Cluster, error) {
	if d.Cluster != nil {
		return d.Cluster, nil
	}
	return kube.Preview(kube.Input{Objects: d.Objects, Config: d.Config, Taken: d.Project.TakenNames()})
}
