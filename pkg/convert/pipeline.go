// Package convert is the fixed sequence of stages that turns Kubernetes objects into a project. It
// does no I/O: values go in, and values come out.
package convert

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"dekube/pkg/build"
	"dekube/pkg/config"
	"dekube/pkg/credentials"
	"dekube/pkg/ingress"
	"dekube/pkg/ingress/gateway"
	"dekube/pkg/isolate"
	"dekube/pkg/kube"
	"dekube/pkg/kube/support"
	"dekube/pkg/local"
	"dekube/pkg/lock"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/operators/operator"
	"dekube/pkg/override"
	"dekube/pkg/passwords"
	"dekube/pkg/pki"
	"dekube/pkg/plan"
	"dekube/pkg/plugin"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/revision"
	"dekube/pkg/state"
	"dekube/pkg/targets"
)

// Pipeline is a target, and what plugs into the stages for it.
type Pipeline struct {
	Target     targets.Target
	Operators  []operator.Operator
	Rewriters  []ingress.Rewriter
	Ingress    ingress.Provider
	Transforms []plugin.Transform
	// Extensions are the user's own.
	Extensions plugin.Extensions
}

// Input is what a conversion works from.
type Input struct {
	// Objects all have their namespace. The first stages add, replace and remove some.
	Objects *manifest.Set
	Config  *config.Config
	State   *state.State
	Lock    *lock.Lock
	Report  *report.Report
	// Secrets gets the values of all Secrets, and any other value that must not be shown.
	Secrets *redact.Index
	// Passwords, if set, keeps existing data from getting another password.
	Passwords *passwords.Guard
	// Releases are in the order in which they are installed.
	Releases []*manifest.Release
	// ChartVersion is set if the objects come from a chart.
	ChartVersion string
}

// Result is what a conversion has made.
type Result struct {
	Project *model.Project
	Routes  []*ingress.Route
	Storage plan.Storage
	Plan    *plan.Plan
	// Revision gives the digest of a pod.
	Revision func(*kube.Pod) string
	// FirstConfig is the dekube.yaml to write, on a first run.
	FirstConfig []byte
}

// ErrNothingToRun means that the project has no service to start.
var ErrNothingToRun = errors.New("nothing to run")

// conversion carries each stage's result to the next.
type conversion struct {
	*Pipeline
	Input
	draft        *plugin.Draft
	replacements config.Replacements
	plan         *plan.Plan
	finish       targets.Finish
	issuer       *credentials.Issuer
	revisions    *revision.Revisions
	// claimed lists the kinds that extensions convert. taken has the objects that some step has read.
	claimed []string
	taken   map[*manifest.Object]bool
	// indexed has the Secrets whose values are known to Secrets.
	indexed map[*manifest.Object]bool
}

// Run converts.
func (p *Pipeline) Run(in Input) (_ *Result, err error) {
	project := model.NewProject(in.Config.Name, in.Config.ComposeFile)
	c := &conversion{
		Pipeline: p, Input: in, taken: map[*manifest.Object]bool{}, indexed: map[*manifest.Object]bool{},
		issuer: &credentials.Issuer{Store: pki.Store{State: in.State, Now: time.Now()}, Secrets: in.Secrets},
		draft:  &plugin.Draft{Project: project, Objects: in.Objects, Config: in.Config, Report: in.Report, Secrets: in.Secrets},
	}
	for _, stage := range []func() error{
		c.checkPlugins, c.editObjects, c.noteInput, c.runExtensions, c.runOperators,
		c.makePlan, c.guardPasswords, c.buildProject, c.readRoutes, c.replaceTexts, c.transform,
		c.override, c.runLocally, c.buildImages, c.isolate, c.revise, c.checkNotEmpty,
	} {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	result := &Result{Project: project, Routes: c.draft.Routes, Storage: c.plan.Storage, Plan: c.plan}
	result.Revision = func(pod *kube.Pod) string { return c.revisions.Pod(pod).Digest }
	if in.Config.FirstRun {
		result.FirstConfig, err = in.Config.FirstFile(c.plan.Storage.Entries(), c.plan.ClusterOnly)
	}
	return result, err
}

func (c *conversion) makePlan() (err error) {
	if c.replacements, err = override.Replacements(c.Config, c.Objects); err != nil {
		return err
	}
	addresses := plan.NewAddresses(c.Config, c.Lock, c.Target.OneHost(), c.Report)
	cluster, err := kube.Build(kube.Input{
		Objects: c.Objects, Workloads: c.take(kube.WorkloadKinds...), Config: c.Config, Replacements: c.replacements,
		Report: c.Report, Node: addresses, Issuer: c.issuer, Taken: c.draft.Project.TakenNames(), Lock: c.Lock,
	})
	if err != nil {
		return err
	}
	c.take("Service")
	for _, s := range cluster.Services {
		s.Claimed = slices.ContainsFunc(c.claimed, s.Object.Is)
	}
	c.Target.Admit(cluster, c.Report)
	support.Check(cluster, c.Report)
	c.draft.Cluster = cluster
	c.plan, err = plan.New(plan.Input{
		Cluster: cluster, Addresses: addresses, Releases: c.Releases, ChartVersion: c.ChartVersion, Config: c.Config, State: c.State, Lock: c.Lock, Report: c.Report,
	})
	return err
}

func (c *conversion) buildProject() (err error) {
	project := c.draft.Project
	// Compose puts a service's name in DNS, so no helper may have the name of a Kubernetes Service.
	project.Names = c.plan.Names
	for _, s := range c.plan.Services {
		project.Names.Reserve(s.Object.Name)
	}
	if c.Config.Network != "" {
		project.Networks[model.DefaultNetwork] = &model.Network{Name: c.Config.Network, External: true}
	}
	for _, service := range override.Given(c.Config) {
		project.ReservePorts(service.Ports...)
	}
	for _, port := range c.Config.Local {
		project.ReservePorts(model.Port{Host: model.Number(int32(port))})
	}
	c.finish, err = c.Target.Build(&targets.Input{
		Plan: c.plan, Project: project, Config: c.Config, Report: c.Report, Secrets: c.Secrets, Objects: c.Objects, Issuer: c.issuer,
	})
	// Linux refuses a hostname of over 63 characters.
	for name, service := range project.Services {
		if len(name) > kube.MaxLabel && service.Hostname == "" && service.NetworkMode == "" {
			service.Hostname = kube.Hostname(name)
		}
	}
	return err
}

func (c *conversion) ingressInput() *ingress.Input {
	return &ingress.Input{
		Objects: c.Objects, Cluster: c.plan.Cluster, Config: c.Config, State: c.State, Report: c.Report, Secrets: c.Secrets, Project: c.draft.Project,
	}
}

// readRoutes stands in for the controllers of Ingresses and Gateways. It is the last stage that reads objects.
func (c *conversion) readRoutes() (err error) {
	var ingresses, gateways []*ingress.Route
	if c.Config.Enabled("ingress", true) {
		rewriters := enabled(c.Config, c.RewriterOrder())
		c.take(kindsOf(rewriters)...)
		ingresses, err = ingress.Read(c.ingressInput(), c.take(ingress.Kinds...), rewriters)
	}
	if err == nil && c.Config.Enabled("gateway", true) {
		gateways, err = gateway.Read(c.ingressInput(), c.take(gateway.Kinds...))
	}
	c.draft.Routes = slices.Concat(c.draft.Routes, ingresses, gateways)
	c.indexSecrets()
	c.reportUnconverted()
	return err
}

// replaceTexts edits variables and upstreams. Mounted files had their replacements when they were projected.
func (c *conversion) replaceTexts() error {
	if len(c.replacements) == 0 {
		return nil
	}
	for _, service := range c.draft.Project.Services {
		for name, value := range service.Environment {
			var secret bool
			if service.Environment[name], secret = c.replacements.Apply(value); secret {
				service.Hide("environment." + name)
			}
		}
	}
	for _, route := range c.draft.Routes {
		var secret bool
		if route.Upstream, secret = c.replacements.Apply(route.Upstream); secret {
			return c.Config.Errorf([]string{"replacements"}, "one would put a Secret's value in the proxy's configuration, which is not private: narrow its old text")
		}
	}
	return nil
}

// transform adds the proxy before the transforms, so that they see it, and configures it after them.
func (c *conversion) transform() error {
	started := false
	startProxy := func() error {
		if started || len(c.draft.Routes) == 0 || !plugin.Enabled(c.Config, c.Ingress) {
			return nil
		}
		started = true
		return c.Ingress.Start(c.ingressInput(), c.draft.Routes)
	}
	if err := startProxy(); err != nil {
		return err
	}
	for _, t := range enabled(c.Config, c.TransformOrder()) {
		if err := t.Transform(c.draft); err != nil {
			return err
		}
	}
	c.indexSecrets()
	c.draft.Project.MoveSecrets(c.Config.SecretsFolder())
	// A transform may have added the first route.
	if err := startProxy(); err != nil || !started {
		return err
	}
	return c.Ingress.Configure(c.ingressInput(), c.draft.Routes)
}

func (c *conversion) override() error {
	return override.Apply(c.draft.Project, c.Config, c.Objects, c.Report)
}

func (c *conversion) runLocally() error {
	return local.Apply(c.draft.Project, c.plan.Cluster, c.Config, c.Target.OneHost())
}

func (c *conversion) buildImages() error {
	return build.Apply(c.draft.Project, c.Config, c.Target.OneHost(), c.Report)
}

func (c *conversion) isolate() error { return isolate.Apply(c.draft.Project, c.Config, c.Report) }

func (c *conversion) revise() error {
	revisions, err := revision.New(revision.Input{Plan: c.plan, Project: c.draft.Project, Config: c.Config, State: c.State, Secrets: c.Secrets, Replacements: c.replacements})
	if err != nil {
		return err
	}
	c.revisions = revisions
	return c.finish(revisions)
}

func (c *conversion) checkNotEmpty() error {
	for _, service := range c.draft.Project.Services {
		if role := service.Origin.Role; role != model.RoleProxy && role != model.RoleForwarder && role != model.RoleHelper {
			return nil
		}
	}
	switch {
	case len(c.plan.ClusterOnly) > 0:
		return fmt.Errorf("%w: all workloads are excluded, as software that only works in a cluster: to run them anyway, write \"exclude: []\" to %s",
			ErrNothingToRun, c.Config.File)
	case len(c.plan.Workloads) > 0:
		return fmt.Errorf("%w: no workload is left that has a replica", ErrNothingToRun)
	case c.plan.Excluded > 0:
		return fmt.Errorf("%w: all workloads are excluded (see exclude in %s)", ErrNothingToRun, c.Config.File)
	}
	return fmt.Errorf("%w: the input has no workload", ErrNothingToRun)
}
