// Package lifecycle runs a converted project on Docker, from its install to its removal. It does on
// the host what Compose cannot: Helm's order of hooks on an upgrade, and waiting as Kubernetes does.
package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/redact"
	"dekube/pkg/state"
)

// Options say which project is meant, and where messages go.
type Options struct {
	// Dir is the output folder.
	Dir string
	// Copy names a second copy of the project, if that is meant.
	Copy string
	// Program is how the user runs dekube, for the commands in messages.
	Program  string
	Messages io.Writer
	// Width and Height are those of the terminal that Messages is, or 0 if it is none.
	Width, Height int

	// edited, if set, tells whether the input has changed since it was read.
	edited func() bool
}

// Project is an output folder, or a second copy of it.
type Project struct {
	Options
	// Inventory describes what runs, or is about to. It is nil before the first conversion.
	*inventory.Inventory
	// Engine is set by the commands that need it.
	Engine *docker.Engine

	// root is Dir as an absolute path.
	root    string
	record  *record
	secrets []*redact.Index
	// converted describes the folder's own files. state is that of a second copy.
	converted *inventory.Inventory
	state     *state.State
	// built lists the images that this run has built.
	built []string
}

// Open loads what the last conversion and the last `up` have left. It changes nothing, and waits for nobody.
func Open(options Options) (*Project, error) {
	p, err := open(options)
	switch {
	case err != nil:
	case p.Inventory == nil && p.Copy != "":
		err = fmt.Errorf("%s has no copy named %s: start it with `%s`", p.Dir, p.Copy, p.command("up"))
	case p.Inventory == nil:
		err = fmt.Errorf("%s holds no project that has been converted here: run `%s` with a chart or in a project's folder, or give --output-dir", p.Dir, p.Program+" up")
	}
	return p, err
}

func open(options Options) (p *Project, err error) {
	p = &Project{Options: options}
	if p.Copy != "" && config.ProjectName(p.Copy) != p.Copy {
		return nil, fmt.Errorf("--project-name %q: use lower-case letters, digits, dashes and underscores, as Compose requires", p.Copy)
	}
	if p.root, err = filepath.Abs(p.Dir); err != nil {
		return nil, err
	}
	return p, p.load()
}

func (p *Project) load() error {
	saved, err := output.ReadState(p.Dir)
	if err != nil {
		return err
	}
	if p.converted, err = inventory.Load(saved); err != nil {
		return err
	}
	if p.converted == nil {
		p.converted = p.bareInventory()
	}
	if p.converted != nil && p.converted.Name == p.Copy {
		p.Copy = ""
	}
	if p.record, err = readRecord(p.path(p.private(recordFile))); err != nil {
		return err
	}
	p.Inventory = nil
	if p.use(p.record.Private); p.Inventory == nil && p.Copy == "" {
		p.use(p.converted)
	}
	return nil
}

// use makes an inventory the current one. The Secrets of earlier ones stay masked.
func (p *Project) use(inv *inventory.Inventory) {
	if inv != nil {
		p.Inventory, p.secrets = inv, append(p.secrets, inv.Index())
	}
}

const copiesFolder = model.StateFolder + "/copies"

// private gives the place of one of this copy's own files, relative to the folder.
func (p *Project) private(name string) string {
	if p.Copy != "" {
		return path.Join(copiesFolder, p.Copy, name)
	}
	return path.Join(model.StateFolder, name)
}

// path resolves a path of the Compose file.
func (p *Project) path(source string) string {
	if rest, ok := strings.CutPrefix(source, "~"); ok {
		home, _ := os.UserHomeDir() // Without one, Compose refuses the project.
		return filepath.Join(home, rest)
	}
	if source = filepath.FromSlash(source); filepath.IsAbs(source) {
		return source
	}
	return filepath.Join(p.root, source)
}

// Compose returns the Compose project that runs. It needs an engine that has found Compose.
func (p *Project) Compose() *docker.Compose { return p.composeOf(p.Inventory) }

func (p *Project) composeOf(inv *inventory.Inventory) *docker.Compose {
	files := []string{inv.File}
	if file := path.Join(path.Dir(inv.File), model.PodmanFile); p.Engine.Podman {
		if _, err := os.Stat(p.path(file)); err == nil {
			files = append(files, file)
		}
	}
	if override := docker.OverrideFile(os.DirFS(p.root), path.Base(inv.File)); override != "" {
		files = append(files, override)
	}
	return p.Engine.Compose(p.root, inv.Name, files...)
}

// Containers gives the container of each service, and refuses those that another folder has started.
func (p *Project) Containers(ctx context.Context) (map[string]*docker.Container, error) {
	all, err := p.allContainers(ctx)
	byService := map[string]*docker.Container{}
	for _, c := range all {
		if !c.OneOff() {
			byService[c.Service()] = c
		}
	}
	return byService, err
}

func (p *Project) allContainers(ctx context.Context) ([]*docker.Container, error) {
	all, err := p.Engine.Containers(ctx, p.Name)
	here, _ := os.Stat(p.root)
	for _, c := range all {
		// A folder that is gone has been moved, or has no more use for its containers.
		if there, err := os.Stat(c.Folder()); !os.SameFile(here, there) && !errors.Is(err, os.ErrNotExist) {
			return nil, fmt.Errorf("the project %s on this engine was started from %s: take it down there, set another name in %s, or run a second copy with `%s up --project-name NAME`",
				p.Name, c.Folder(), filepath.Join(p.Dir, config.FileName), p.Program)
		}
	}
	return all, err
}

// command gives one of ours for this project, as the user would type it.
func (p *Project) command(words ...string) string {
	if filepath.Clean(p.Dir) != "." {
		words = append(words, "--output-dir", p.Dir)
	}
	if p.Copy != "" {
		words = append(words, "--project-name", p.Copy)
	}
	for i := range words {
		words[i] = model.ShellWord(words[i])
	}
	return p.Program + " " + strings.Join(words, " ")
}

// Mask hides the values of Secrets, except those that are a name in the project too.
func (p *Project) Mask(text string) string {
	for _, secrets := range p.secrets {
		text = secrets.MaskExcept(text, p.isName)
	}
	return text
}

func (p *Project) isName(value string) bool {
	for _, pod := range p.Pods {
		if value == pod.Service || value == pod.Namespace || value == pod.Release {
			return true
		}
	}
	return value == p.Name
}

func (p *Project) masked(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || p.Mask(err.Error()) == err.Error() {
		return err
	}
	return errors.New(p.Mask(err.Error()))
}

func (p *Project) say(format string, args ...any) {
	_, _ = fmt.Fprintln(p.Messages, p.Mask(fmt.Sprintf(format, args...)))
}
