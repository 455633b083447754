// Package targets is the contract of the things that run a project. Below it, compose and swarm are
// the two targets, and container, network and haproxy are what both are made of.
package targets

import (
	"dekube/pkg/config"
	"dekube/pkg/credentials"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/plan"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/revision"
)

// Target turns a plan into a project. Its methods are called in this order.
type Target interface {
	// OneHost tells whether every container sees the project's folder, and can be given a fixed address.
	OneHost() bool
	// Admit takes the workloads that would run wrongly out of the cluster, and reports them.
	Admit(cluster *kube.Cluster, r *report.Report)
	// Build adds the services of the plan's pods and Services, with their DNS names. Transforms,
	// overrides and isolation then change the project, and finish is called after them.
	Build(in *Input) (finish Finish, err error)
	// Up gives the command that starts the project, run in its folder.
	Up(project *model.Project, secrets *redact.Index) string
	model.SecretWriter
}

// Finish words a project as the target's engine reads it, with the revisions of its pods.
type Finish func(revisions *revision.Revisions) error

// Input is what a target works from, and the project that it fills.
type Input struct {
	Plan    *plan.Plan
	Project *model.Project
	Config  *config.Config
	Report  *report.Report
	Secrets *redact.Index
	// Objects and Issuer are for the API server.
	Objects *manifest.Set
	Issuer  *credentials.Issuer
}
