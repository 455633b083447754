package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"dekube/pkg/convert"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/origin"
	"dekube/pkg/output"
	"dekube/pkg/passwords"
	"dekube/pkg/report"
	"dekube/pkg/source"
)

// read settles the settings, and reads the input. The pipeline changes neither.
func (r *running) read(ctx context.Context, folder *output.Folder) (in convert.Input, input *source.Input, err error) {
	cfg, err := output.ReadConfig(r.OutputDir, &r.report)
	if err != nil {
		return in, nil, err
	}
	if r.Deployer != nil && cfg.FirstRun {
		cfg.Engine = r.Deployer.Engine
	}
	options, l := r.options(folder.Lock), folder.Lock
	if r.Pipeline == nil {
		if r.Pipeline, err = r.Pipelines(options.Target, r.extensionsDir(options)); err != nil {
			return in, nil, err
		}
	}
	settleLayout(cfg, folder, options.ComposeFile)
	cfg.Publish = append(cfg.Publish, options.Publish...)

	env := source.Env{
		State: folder.State, Report: &r.report, Lock: l, Listed: cfg.Sources, ProjectDir: r.OutputDir,
		Secrets: &r.secrets, Origins: &origin.Origins{},
		IsOutput: new(output.Recognizer).IsOutput, Stdin: r.Stdin, Stderr: r.Stderr,
		Outputs: []string{cfg.SecretsFolder() + "/", model.SupportFolder + "/"},
	}
	if r.writes() {
		env.OutputDir = r.OutputDir
	}
	if root, inside := strings.CutPrefix(cfg.VolumeRoot, "./"); inside {
		env.Outputs = append(env.Outputs, root+"/")
	}
	if input, err = r.Source.Read(ctx, env); err != nil {
		return in, nil, err
	}
	if err := r.addSupplied(ctx, env, input); err != nil {
		return in, nil, err
	}
	if len(input.Objects) > manifest.MaxObjects {
		return in, nil, fmt.Errorf("the input has more than %d objects, which is the limit", manifest.MaxObjects)
	}
	if cfg.Name == "" {
		if cfg.Name = projectName(input, r.OutputDir, l.Upgraded); !cfg.FirstRun {
			l.Name = cfg.Name
		}
	}
	if input.Isolated {
		cfg.AllowEgress = cmp.Or(cfg.AllowEgress, new(false))
	}
	r.remember(cfg, l, input, options)
	manifest.FillNamespaces(input.Objects, cfg.InferNamespaces)
	if err := manifest.NameGenerated(input.Objects); err != nil {
		return in, nil, err
	}
	return convert.Input{
		Objects: r.index(input.Objects), Config: cfg, State: folder.State, Lock: l, Report: &r.report, Secrets: &r.secrets,
		Releases: installOrder(input), ChartVersion: input.ChartVersion,
		Passwords: &passwords.Guard{Choice: r.SecretsChange, Dir: r.OutputDir, Origins: env.Origins},
	}, input, nil
}

// installOrder puts nil among the releases, where the first workload is that no chart has made.
func installOrder(input *source.Input) []*manifest.Release {
	place := 0
	for _, o := range input.Objects {
		if template, _ := o.PodTemplate(); template != nil && o.Release == nil {
			return slices.Insert(slices.Clone(input.Releases), place, nil)
		} else if o.Release != nil {
			place = slices.Index(input.Releases, o.Release) + 1
		}
	}
	return input.Releases
}

func (r *running) index(all []*manifest.Object) *manifest.Set {
	objects := manifest.NewSet()
	r.names = make(map[string]bool, len(all))
	for _, o := range all {
		r.names[o.Name], r.names[o.Namespace] = true, true
		if earlier := objects.Put(o); earlier != nil {
			r.report.Add(duplicate, o.Subject(), "", "it replaces the one in %s", report.Subject{File: earlier.File, Line: earlier.Line})
		}
	}
	return objects
}
