// Package run joins a source, a pipeline and an output folder into one conversion.
package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/lock"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/passwords"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/source"
)

// Conversion is one run of a converting command.
type Conversion struct {
	Source source.Source
	// Pipeline is made by Pipelines, unless it is set.
	Pipeline  *convert.Pipeline
	Pipelines func(target, extensionsDir string) (*convert.Pipeline, error)

	OutputDir string
	// Options have paths relative to the working folder. A run with no input remembers those that are empty.
	lock.Options
	// Check writes nothing, and fails if a file for git would change.
	Check bool
	// Strict fails the run if any behaviour would be lost.
	Strict bool
	// Force overwrites files that are not ours, or were edited.
	Force bool
	// SecretsChange decides on a password that would change over existing data.
	SecretsChange passwords.Choice
	// Diff, if set, makes this a dry run, and takes the diff.
	Diff io.Writer

	// Deployer, if set, writes the folder in its own time.
	Deployer *Deployer

	// Program is how the user runs dekube, for the commands in the summary.
	Program string
	Stdin   io.Reader
	Stderr  io.Writer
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
	r.diagnose()
	if err != nil {
		err = &maskedError{r.mask(err.Error()), err}
	}
	return r.summary, err
}

func (r *running) diagnose() {
	r.summary.Diagnostics = r.report.Diagnostics()
	for i := range r.summary.Diagnostics {
		d := &r.summary.Diagnostics[i]
		d.Message = r.mask(d.Message)
	}
}

type running struct {
	*Conversion
	report  report.Report
	secrets redact.Index
	summary *report.Summary
	guard   *passwords.Guard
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
	if err := config.CheckComposeFile(cmp.Or(r.ComposeFile, model.DefaultFile)); err != nil {
		return fmt.Errorf("--compose-file %q: %w", r.ComposeFile, err)
	}
	folder, err := output.Open(ctx, r.OutputDir, !r.writes(), r.Stderr)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	apart := r.Deployer != nil && r.Deployer.State != nil
	if apart {
		if folder.State, err = r.Deployer.State(folder.State); err != nil {
			return err
		}
	}
	in, input, err := r.read(ctx, folder)
	if err != nil {
		return err
	}
	if apart { // The folder's data is not this state's to guard.
		r.guard, in.Passwords = in.Passwords, nil
	} else {
		r.guard = in.Passwords
	}
	if err := adoptClaims(in); err != nil {
		return err
	}
	known := maps.Clone(in.Lock.Claims)
	result, err := r.Pipeline.Run(in)
	if err == nil && !apart {
		err = r.checkData(folder, in.Config, result.Storage, known)
	}
	switch {
	case errors.Is(err, convert.ErrNothingToRun) && r.report.Reaches(report.Error):
		return errors.New("nothing is left to convert after the errors above, so nothing was written")
	case err != nil:
		return err
	case r.Strict && r.report.Reaches(report.Warning):
		return errors.New("--strict: some behaviour would be lost, so nothing was written")
	}
	c, err := r.write(ctx, folder, result, in, input)
	if r.describe(folder, result, input.Notes, c); err != nil || r.Deployer == nil {
		return err
	}
	r.diagnose()
	if err := r.Deployer.Converted(r.summary); err != nil {
		return err
	}
	return r.Deployer.Deploy(ctx, c)
}

func (c *Conversion) writes() bool { return c.Diff == nil && !c.Check }

func (r *running) write(ctx context.Context, folder *output.Folder, result *convert.Result, in convert.Input, input *source.Input) (*Candidate, error) {
	c := &Candidate{Rendering: &Rendering{Project: result.Project}, First: folder.State.IsNew(), run: r, folder: folder, in: in, input: input}
	var err error
	if c.Inventory, err = r.takeInventory(folder, in, result, input.Objects, r.report.Addresses); err != nil {
		return nil, err
	}
	if c.content, err = r.content(folder, result, in.Config, input); err != nil {
		return nil, err
	}
	if r.Deployer != nil && r.Deployer.State != nil {
		r.summary.Outcome = report.Planned
		return c, nil
	}
	if err := c.Inventory.Save(folder.State); err != nil {
		return nil, err
	}
	return c, r.apply(ctx, folder, c.content)
}

func (r *running) content(folder *output.Folder, result *convert.Result, cfg *config.Config, input *source.Input) (content output.Content, err error) {
	project := result.Project
	content = output.Content{
		FirstConfig: result.FirstConfig, SecretsFolder: project.SecretsFolder,
		VolumeRoot: cfg.VolumeRoot, DataFolders: project.DataFolders, ScratchFolders: project.ScratchFolders,
	}
	for _, claim := range folder.Lock.Claims {
		content.Claims = append(content.Claims, claim.Folders...)
	}
	if content.Files, err = project.Render(&r.secrets, r.Pipeline.Target); err == nil && input.Remember != nil {
		err = input.Remember(func(text string) bool { return shown(project, content.Files, text) }, &r.secrets)
	}
	return content, err
}

func (r *running) apply(ctx context.Context, folder *output.Folder, content output.Content) error {
	plan, err := folder.Plan(content, r.Force || r.Check)
	if err != nil {
		return err
	}
	outcome := report.Planned
	switch {
	case r.Diff != nil:
		err = plan.Diff(r.Diff, &r.secrets)
	case !r.Check && r.Deployer == nil:
		outcome, err = report.Written, plan.Apply(ctx)
		r.report.Notes = append(r.report.Notes, plan.Notes()...)
	}
	files := plan.Files()
	if changed := plan.ForGit(); r.Check && len(changed) > 0 {
		return fmt.Errorf("--check: converting would change these files, so convert again and commit them:\n  %s", strings.Join(changed, "\n  "))
	} else if r.Check {
		files = report.Files{Unchanged: files.Unchanged}
	}
	if err == nil {
		r.summary.Outcome, r.summary.Files = outcome, files
	}
	return err
}

// shown tells whether a text is in one of the files that go in git.
func shown(project *model.Project, files map[string]model.File, text string) bool {
	for name, file := range files {
		if !project.IsPrivate(name) && (bytes.Contains(file.Data, []byte(text)) || bytes.Contains(file.Data, []byte(model.Escape(text)))) {
			return true
		}
	}
	return false
}
