// Package run joins a source, a pipeline and an output folder into one conversion.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/source"
)

// Conversion is one run of a converting command.
type Conversion struct {
	Source   source.Source
	Pipeline *convert.Pipeline

	OutputDir   string
	ComposeFile string
	// Publish adds to publish in dekube.yaml.
	Publish []string
	// Strict fails the run if any behaviour would be lost.
	Strict bool
	// Force overwrites files that are not ours, or were edited.
	Force bool
	// Diff, if set, makes this a dry run, and takes the diff.
	Diff io.Writer

	Stdin  io.Reader
	Stderr io.Writer
}

var duplicate = report.Code{
	ID: "object-repeated", Severity: report.Note,
	Title:  "An object is in the input twice, and the later one is used",
	Remedy: "Remove one of them.",
}

// Do converts. It always returns a summary, whose diagnostics may explain an error. Neither holds
// the value of a Secret. The error wraps convert.ErrNothingToRun if that is the cause.
func (c *Conversion) Do(ctx context.Context) (*report.Summary, error) {
	r := &running{Conversion: c, summary: &report.Summary{Folder: c.OutputDir, Outcome: report.Failed}}
	err := r.do(ctx)
	r.summary.Diagnostics = r.report.Diagnostics()
	for i := range r.summary.Diagnostics {
		d := &r.summary.Diagnostics[i]
		d.Message = r.mask(d.Message)
	}
	if err != nil {
		err = &maskedError{r.mask(err.Error()), err}
	}
	return r.summary, err
}

type running struct {
	*Conversion
	report  report.Report
	secrets redact.Index
	summary *report.Summary
	// names holds the names of the input's objects.
	names map[string]bool
}

// mask hides the values of Secrets. One that is also an object's name is no secret, and messages
// need it: a Secret's user name is often the name of the database's Service.
func (r *running) mask(text string) string {
	return r.secrets.MaskExcept(text, func(value string) bool { return r.names[value] })
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

func (r *running) do(ctx context.Context) (err error) {
	if name := r.ComposeFile; name != filepath.Base(name) || !filepath.IsLocal(name) || name == config.FileName {
		return fmt.Errorf("--compose-file %q: give a plain file name other than %s, and choose its folder with --output-dir", name, config.FileName)
	}
	folder, err := output.Open(ctx, r.OutputDir, r.Diff != nil, r.Stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	in, notes, err := r.read(ctx, folder)
	if err != nil {
		return err
	}
	result, err := r.Pipeline.Run(in)
	switch {
	case errors.Is(err, convert.ErrNothingToRun) && r.report.Reaches(report.Error):
		return errors.New("nothing is left to convert after the errors above, so nothing was written")
	case err != nil:
		return err
	case r.Strict && r.report.Reaches(report.Warning):
		return errors.New("--strict: some behaviour would be lost, so nothing was written")
	}
	r.describe(result, notes)
	return r.write(ctx, folder, result, in.Config)
}

func (r *running) read(ctx context.Context, folder *output.Folder) (in convert.Input, notes []string, err error) {
	cfg, err := output.ReadConfig(r.OutputDir, &r.report)
	if err != nil {
		return in, nil, err
	}
	cfg.Publish = append(cfg.Publish, r.Publish...)
	env := source.Env{
		State: folder.State, Report: &r.report,
		IsOutput: new(output.Recognizer).IsOutput, Stdin: r.Stdin, Stderr: r.Stderr,
		Outputs: []string{model.SecretsFolder + "/", model.SupportFolder + "/"},
	}
	if r.Diff == nil {
		env.OutputDir = r.OutputDir
	}
	if root, inside := strings.CutPrefix(cfg.VolumeRoot, "./"); inside {
		env.Outputs = append(env.Outputs, root+"/")
	}
	input, err := r.Source.Read(ctx, env)
	if err != nil {
		return in, nil, err
	}
	if len(input.Objects) > manifest.MaxObjects {
		return in, nil, fmt.Errorf("the input has more than %d objects, which is the limit", manifest.MaxObjects)
	}
	cfg.Name = cmp.Or(cfg.Name, config.ProjectName(input.Name))
	if input.Isolated {
		cfg.AllowEgress = cmp.Or(cfg.AllowEgress, new(false))
	}
	manifest.FillNamespaces(input.Objects, cfg.InferNamespaces)
	objects := manifest.NewSet()
	r.names = make(map[string]bool, len(input.Objects))
	for _, o := range input.Objects {
		r.names[o.Name], r.names[o.Namespace] = true, true
		if earlier := objects.Put(o); earlier != nil {
			r.report.Add(duplicate, o.Subject(), "", "it replaces the one in %s", report.Subject{File: earlier.File, Line: earlier.Line})
		}
	}
	return convert.Input{
		Objects: objects, Config: cfg, State: folder.State, Lock: folder.Lock, Report: &r.report, Secrets: &r.secrets,
		ComposeFile: r.ComposeFile, ChartVersion: input.ChartVersion,
	}, input.Notes, nil
}

func (r *running) write(ctx context.Context, folder *output.Folder, result *convert.Result, cfg *config.Config) (err error) {
	project := result.Project
	content := output.Content{FirstConfig: result.FirstConfig, VolumeRoot: cfg.VolumeRoot, DataFolders: project.DataFolders, ScratchFolders: project.ScratchFolders}
	if content.Files, err = project.Render(&r.secrets, r.Pipeline.Target); err != nil {
		return err
	}
	plan, err := folder.Plan(content, r.Force)
	if err != nil {
		return err
	}
	outcome := report.Written
	if r.Diff != nil {
		outcome, err = report.Planned, plan.Diff(r.Diff, &r.secrets)
	} else {
		err = plan.Apply(ctx)
	}
	if err == nil {
		r.summary.Outcome, r.summary.Files = outcome, plan.Files()
	}
	return err
}
