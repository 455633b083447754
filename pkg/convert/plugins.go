package convert

import (
	"cmp"
	"maps"
	"slices"

	"dekube/pkg/config"
	"dekube/pkg/ingress"
	"dekube/pkg/ingress/gateway"
	"dekube/pkg/operators/operator"
	"dekube/pkg/plugin"
	"dekube/pkg/report"
)

var (
	stageKept = report.Code{
		ID: "stage-always-runs", Severity: report.Warning,
		Title:  "dekube.yaml switches off a stage of the conversion, which runs all the same",
		Remedy: "Remove the setting. Use exclude, overrides or allow_egress to change what the stage makes.",
	}
	unusedSettings = report.Code{
		ID: "extension-not-loaded", Severity: report.Note,
		Title:  "dekube.yaml has settings for an extension that is not loaded",
		Remedy: "Load it with --extensions-dir, or remove the settings.",
	}
)

// stages are the names under which a user may try to switch a stage off. standIns can be, since a
// cluster need not have those controllers either.
var (
	stages   = []string{"aliases", "claims", "isolate", "pods", "revision", "rules", "services", "stack", "support", "swarm", "workloads"}
	standIns = []string{"gateway", "ingress", "mirrors"}
)

// With gives a copy of the pipeline that has more extensions.
func (p *Pipeline) With(more plugin.Extensions) *Pipeline {
	extended := *p
	extended.Extensions = p.Extensions.With(more)
	return &extended
}

// OperatorOrder lists the operators that no extension replaces, as they run.
func (p *Pipeline) OperatorOrder() []operator.Operator {
	return slices.DeleteFunc(slices.Clone(p.Operators), func(o operator.Operator) bool { return named(p.Extensions.Converters, o.Name()) })
}

// RewriterOrder lists the rewriters as they are asked.
func (p *Pipeline) RewriterOrder() []ingress.Rewriter {
	return withExtensions(p.Extensions.Rewriters, p.Rewriters)
}

// TransformOrder lists the transforms as they run.
func (p *Pipeline) TransformOrder() []plugin.Transform {
	all := withExtensions(p.Extensions.Transforms, p.Transforms)
	slices.SortStableFunc(all, func(a, b plugin.Transform) int { return cmp.Compare(a.Priority(), b.Priority()) })
	return all
}

// CustomKinds lists the kinds that the pipeline converts besides Kubernetes' own.
func (p *Pipeline) CustomKinds() []string {
	exported := slices.DeleteFunc(slices.Clone(p.Operators), operator.Operator.IsUnexported)
	return slices.Concat(kindsOf(p.Extensions.Converters), kindsOf(exported), kindsOf(p.Rewriters), gateway.Kinds)
}

func (c *conversion) checkPlugins() error {
	for _, d := range c.Extensions.Diagnostics {
		c.Report.Add(d.Code, d.Subject, d.Field, "%s", d.Message)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Config.Extensions)) {
		switch {
		case named(c.Extensions.Converters, name), named(c.Operators, name), named(c.RewriterOrder(), name), named(c.TransformOrder(), name):
		case name == c.Ingress.Name(), slices.Contains(standIns, name):
		case slices.Contains(stages, name) && !c.Config.Enabled(name, true):
			c.Report.Add(stageKept, c.Config.At("extensions", name), "extensions."+name, "")
		default:
			c.Report.Add(unusedSettings, c.Config.At("extensions", name), "extensions."+name, "")
		}
	}
	return c.Extensions.Check(c.Config)
}

func kindsOf[T plugin.Named](plugins []T) (kinds []string) {
	for _, p := range plugins {
		if reader, ok := any(p).(interface{ Kinds() []string }); ok {
			kinds = append(kinds, reader.Kinds()...)
		}
	}
	return kinds
}

func named[T plugin.Named](plugins []T, name string) bool {
	return slices.ContainsFunc(plugins, func(p T) bool { return p.Name() == name })
}

func withExtensions[T plugin.Named](extensions, builtIn []T) []T {
	return slices.Concat(extensions, slices.DeleteFunc(slices.Clone(builtIn), func(p T) bool { return named(extensions, p.Name()) }))
}

func enabled[T plugin.Named](cfg *config.Config, plugins []T) []T {
	return slices.DeleteFunc(slices.Clone(plugins), func(p T) bool { return !plugin.Enabled(cfg, p) })
}
