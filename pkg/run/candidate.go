package run

import (
	"cmp"
	"context"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/inventory"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/passwords"
	"dekube/pkg/report"
	"dekube/pkg/source"
	"dekube/pkg/state"
)

// Deployer takes a conversion's result before it is written, and decides when that happens.
type Deployer struct {
	// Engine is the version of Docker Engine for a first dekube.yaml.
	Engine float64
	// State, if set, gives the state to use in the place of the folder's. Such a conversion must not be committed.
	State func(folders *state.State) (*state.State, error)
	// Converted gets the diagnostics and the notes.
	Converted func(*report.Summary) error
	Deploy    func(context.Context, *Candidate) error
}

// Rendering is a project, and its description.
type Rendering struct {
	Project   *model.Project
	Inventory *inventory.Inventory

	paths []string
}

// FilesUnder gives the generated files and empty folders at a path, or below it.
func (r *Rendering) FilesUnder(source string) map[string]model.File {
	if r.paths == nil {
		r.paths = slices.Sorted(maps.Keys(r.Project.Files))
	}
	files := map[string]model.File{}
	for _, name := range r.Project.FilesUnder(r.paths, source) {
		files[name] = r.Project.Files[name]
	}
	start, _ := slices.BinarySearch(r.paths, source)
	for _, name := range r.paths[start:] {
		if !strings.HasPrefix(name, source) {
			break
		}
		if file := r.Project.Files[name]; file.Mode.IsDir() && strings.HasPrefix(name+"/", source+"/") {
			files[name] = file
		}
	}
	return files
}

// Candidate is a conversion that has not been written. Its Rendering is that of an install, which the folder gets.
type Candidate struct {
	*Rendering
	// First is set if this copy of the folder has never been converted.
	First bool

	run     *running
	folder  *output.Folder
	in      convert.Input
	input   *source.Input
	content output.Content
}

// Commit writes the folder, except for the files that held chooses. It may be nil. A later call writes the rest.
func (c *Candidate) Commit(ctx context.Context, held func(name string) bool) error {
	plan, err := c.folder.Plan(c.content, c.run.Force)
	if err != nil {
		return err
	}
	if held != nil {
		plan.Hold(held)
	}
	if err = plan.Apply(ctx); err == nil {
		c.content.FirstConfig = nil
		err = c.folder.Reload()
	}
	return err
}

func (c *Candidate) release(name string) *manifest.Release {
	if i := slices.IndexFunc(c.input.Releases, func(r *manifest.Release) bool { return r.Name == name }); i >= 0 {
		return c.input.Releases[i]
	}
	return nil
}

// Upgrade renders a release as `helm upgrade` would, after its last rendering.
func (c *Candidate) Upgrade(ctx context.Context, name string, last inventory.Rendered) (inventory.Rendered, error) {
	release, next := c.release(name), c.Inventory.Release(name).Rendered
	if next.Revision = max(last.Revision, 1) + 1; release == nil || release.Upgrade == nil {
		return next, nil
	}
	if last.Objects == nil {
		last = next
	}
	before, err := last.Decode(release)
	if err != nil {
		return next, err
	}
	objects, notes, err := release.Upgrade(ctx, before, next.Revision)
	if err == nil {
		err = manifest.NameGenerated(objects)
	}
	for _, value := range manifest.SecretValues(objects, nil) {
		c.run.secrets.Add(value)
	}
	next.Objects, next.Notes = inventory.Keep(objects), cmp.Or(c.run.mask(notes), next.Notes)
	return next, err
}

// Variant says how a private rendering differs from the folder's.
type Variant struct {
	// Releases replaces the objects of some.
	Releases map[string]inventory.Rendered
	// Settings, if set, changes a copy of dekube.yaml, and Edit the finished project.
	Settings func(*config.Config)
	Edit     func(*model.Project)
	// Ports moves ports of the host.
	Ports map[int]int
}

// Render converts the same input once more. It changes nothing in the lock.
func (c *Candidate) Render(v Variant) (_ *Rendering, err error) {
	objects := slices.Clone(c.input.Objects)
	for name, rendered := range v.Releases {
		release := c.release(name)
		own, err := rendered.Decode(release)
		if err != nil {
			return nil, err
		}
		objects = append(slices.DeleteFunc(objects, func(o *manifest.Object) bool { return o.Release == release && inventory.IsKept(o) }), own...)
	}
	in, cfg, r := c.in, *c.in.Config, c.run
	in.Objects, in.Config, in.Report, in.Passwords = manifest.NewSet(objects...), &cfg, &report.Report{}, &passwords.Guard{Choice: r.guard.Choice, Dir: r.guard.Dir, Origins: r.guard.Origins}
	if in.Lock, err = in.Lock.Clone(); err != nil {
		return nil, err
	}
	if v.Settings != nil {
		v.Settings(&cfg)
	}
	pipeline := r.Pipeline
	if r.Pipelines != nil { // Plug-ins keep what they have seen.
		options := r.options(c.folder.Lock)
		if pipeline, err = r.Pipelines(options.Target, r.extensionsDir(options)); err != nil {
			return nil, err
		}
	}
	result, err := pipeline.Run(in)
	if err != nil {
		return nil, err
	}
	if v.Edit != nil {
		v.Edit(result.Project)
	}
	inv, err := r.takeInventory(c.folder, in, result, objects, movePorts(result.Project, in.Report.Addresses, v.Ports))
	if err != nil {
		return nil, err
	}
	// A release is known by its install rendering, whichever one runs.
	inv.Releases = c.Inventory.Releases
	if r.Deployer.State != nil {
		err = inv.Save(in.State)
	}
	return &Rendering{Project: result.Project, Inventory: inv}, err
}

// movePorts changes ports of the host, and gives the addresses with the same changes.
func movePorts(project *model.Project, addresses []report.Address, moves map[int]int) []report.Address {
	if len(moves) == 0 {
		return addresses
	}
	for _, service := range project.Services {
		var ports []model.Port
		for _, port := range service.Ports {
			first, last := port.Host.Range()
			target, _ := port.Container.Range()
			if moves[int(first)] == 0 {
				ports = append(ports, port)
				continue
			}
			for i := range last - first + 1 {
				port.Host, port.Container = model.Number(int32(moves[int(first+i)])), model.Number(target+i)
				ports = append(ports, port)
			}
		}
		service.Ports = ports
	}
	for i, address := range addresses {
		scheme, rest, found := strings.Cut(address.URL, "://")
		if scheme += "://"; !found {
			scheme, rest = "", address.URL
		}
		authority, _, _ := strings.Cut(rest, "/")
		host, port, err := net.SplitHostPort(authority)
		if number, _ := strconv.Atoi(port); err == nil {
			addresses[i].URL = scheme + net.JoinHostPort(host, strconv.Itoa(cmp.Or(moves[number], number))) + rest[len(authority):]
		}
	}
	return addresses
}
