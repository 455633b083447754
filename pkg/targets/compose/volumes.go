package compose

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

// preparation is work for the sandbox script, and the mounts that it needs.
type preparation struct {
	steps  []string
	mounts []model.Mount
	seen   map[string]bool
}

func (w *preparation) step(format string, args ...any) {
	if step := fmt.Sprintf(format, args...); w.first(step) {
		w.steps = append(w.steps, step)
	}
}

func (w *preparation) mount(m model.Mount) {
	if w.first(m.Target) {
		w.mounts = append(w.mounts, m)
	}
}

func (w *preparation) first(key string) bool {
	if w.seen[key] {
		return false
	}
	if w.seen == nil {
		w.seen = map[string]bool{}
	}
	w.seen[key] = true
	return true
}

// store is a folder or a named volume that holds a volume of a pod, or a part of one.
type store struct {
	source string
	// name is the store's folder under /volumes in a helper.
	name string
	// fixed is set if every path that a container mounts is there already.
	fixed bool
}

func (s store) whole() model.Mount {
	return model.Mount{Source: s.source, Target: s.inHelper(), NoCopy: !model.IsBind(s.source)}
}

func (s store) inHelper() string { return "/volumes/" + s.name }

// storage is the plan for one pod's volumes.
type storage struct {
	*pod
	// preparation comes before the pod's first container.
	preparation *preparation
	// late holds work that must wait until just before a container, because an init container may
	// first put something at a subPath. The key for all the main containers is the first of them.
	late map[*kube.Container]*preparation
	// inMemory is set if an init container fills a volume that does not outlive the engine.
	inMemory bool
	// held is set if a volume keeps its content only while the sandbox has it mounted.
	held bool

	uses    map[*kube.Volume][]kube.Mount
	stores  map[*kube.Volume]store
	written map[store]bool
	// needed lists, for each volume of files, the paths that mounts need in it. True marks a file.
	needed map[*kube.Volume]map[string]bool
}

func (p *pod) mountVolumes() *storage {
	s := &storage{
		pod: p, preparation: &preparation{}, late: map[*kube.Container]*preparation{},
		uses: map[*kube.Volume][]kube.Mount{}, stores: make(map[*kube.Volume]store, len(p.Volumes)),
		written: map[store]bool{}, needed: map[*kube.Volume]map[string]bool{},
	}
	nestings := map[*kube.Container][]nesting{}
	for _, c := range p.Containers {
		nestings[c] = nestedMounts(c)
		s.survey(c, nestings[c])
	}
	for _, c := range p.Containers {
		service := p.services[c]
		service.Volumes = slices.Grow(service.Volumes, len(c.Mounts))
		for _, m := range c.Mounts {
			s.mount(c, service, m)
		}
		// The runtime cannot make a mount point inside a read-only mount.
		for _, n := range nestings[c] {
			if outer, inner := s.locate(n.outer); n.outer.ReadOnly && !outer.fixed && outer.source != "" && !isFile(n.inner) {
				s.makeFolder(c, outer, path.Join(inner, n.path))
			}
		}
		for _, m := range c.Mounts {
			if c.Init && !m.ReadOnly {
				at, _ := s.locate(m)
				s.written[at] = true
				s.inMemory = s.inMemory || !c.Sidecar() && isTmpfs(m.Volume, at)
			}
		}
	}
	return s
}

// nesting is a mount at a path inside another.
type nesting struct {
	outer, inner kube.Mount
	path         string
}

func nestedMounts(c *kube.Container) []nesting {
	byPath := make(map[string]int, len(c.Mounts))
	for i, m := range c.Mounts {
		byPath[m.Path] = i
	}
	var found []nesting
	for _, m := range c.Mounts {
		for above := m.Path; above != ""; {
			above = above[:strings.LastIndexByte(above, '/')]
			if i, ok := byPath[above]; ok {
				found = append(found, nesting{c.Mounts[i], m, m.Path[len(above)+1:]})
				break
			}
		}
	}
	return found
}

// survey notes how a container uses the volumes, since that decides where they are kept.
func (s *storage) survey(c *kube.Container, nestings []nesting) {
	need := func(v *kube.Volume, name string, file bool) {
		if v.Files != nil && !hasPath(v.Files, name) {
			if s.needed[v] == nil {
				s.needed[v] = map[string]bool{}
			}
			s.needed[v][name] = file
		}
	}
	for _, m := range c.Mounts {
		if m.Volume.EmptyDir != nil {
			s.uses[m.Volume] = append(s.uses[m.Volume], m)
		}
		if m.SubPath != "" {
			need(m.Volume, m.SubPath, false) // The kubelet makes a folder for a key that is missing.
		}
	}
	for _, n := range nestings {
		need(n.outer.Volume, path.Join(n.outer.SubPath, n.path), isFile(n.inner))
	}
}

// locate gives the store of a mount, and the path within it. The store is empty for a mount that
// is left out.
func (s *storage) locate(m kube.Mount) (store, string) {
	v := m.Volume
	if v.EmptyDir != nil {
		return s.emptyDir(m)
	}
	at, known := s.stores[v]
	if !known {
		switch {
		case v.Files != nil:
			at = s.files(v)
		case v.Claim != nil:
			at = store{source: s.Plan.Storage[v.Claim].Source, name: v.Name}
		default:
			at = s.hostPath(v)
		}
		s.stores[v] = at
	}
	return at, m.SubPath
}

func (s *storage) mount(c *kube.Container, service *model.Service, m kube.Mount) {
	at, inner := s.locate(m)
	if at.source == "" || m.Volume.HostPath != nil && !at.fixed && m.Path == "/proc" { // The runtime refuses a folder there.
		return
	}
	mount := model.Mount{Source: at.source, Target: m.Path, ReadOnly: m.ReadOnly, NoCopy: !model.IsBind(at.source)}
	if inner != "" && !at.fixed {
		s.makeFolder(c, at, inner)
	}
	switch {
	case inner == "":
	case model.IsBind(at.source):
		mount.Source = strings.TrimSuffix(at.source, "/") + "/" + inner
	default:
		mount.SubPath = inner
		if m.Volume.EmptyDir == nil {
			s.checkSubPath(c, at, inner)
		}
	}
	if m.Volume.HostPath != nil && at.fixed && m.Propagation != nil {
		mount.Option = propagations[*m.Propagation]
	}
	service.Volumes = append(service.Volumes, mount)
	if m.Volume.Claim != nil && !slices.Contains(service.Origin.Data, at.source) {
		service.Origin.Data = append(service.Origin.Data, at.source)
	}
}

var propagations = map[corev1.MountPropagationMode]string{
	corev1.MountPropagationHostToContainer: "rslave", corev1.MountPropagationBidirectional: "rshared",
}

// makeFolder makes a folder for a container as the kubelet does: with the volume's own mode, and
// only if no init container has put something there. Docker would make it for root alone.
func (s *storage) makeFolder(c *kube.Container, at store, inner string) {
	work := s.preparation
	if s.written[at] {
		work = s.before(c)
	}
	work.mount(at.whole())
	work.step("subpath %s %s", at.inHelper(), inner)
}

var subPathOfVolume = report.Code{
	ID: "subpath-of-named-volume", Severity: report.Warning,
	Title:  "A claim in a named volume is mounted by subPath, which needs Docker Engine 26 or later",
	Remedy: "Set engine: 26 in dekube.yaml or, on an older engine, give the claim a host_path under volumes.",
}

// checkSubPath stops the pod on an engine that would silently mount the whole of a named volume.
func (s *storage) checkSubPath(c *kube.Container, at store, inner string) {
	if !s.mountsSubPaths() {
		s.Warn(subPathOfVolume, "volumes["+at.name+"]", "")
	}
	if s.written[at] { // A helper could not mount a folder that is not there yet.
		return
	}
	part := model.Mount{Source: at.source, Target: "/part/" + at.name, SubPath: inner, NoCopy: true}
	work := s.before(c)
	work.mount(at.whole())
	work.mount(part)
	work.step("differ %s %s", at.inHelper(), part.Target)
}

func (s *storage) before(c *kube.Container) *preparation {
	if !c.Init {
		c = s.Containers[slices.IndexFunc(s.Containers, func(c *kube.Container) bool { return !c.Init })]
	}
	if s.late[c] == nil {
		s.late[c] = &preparation{}
	}
	return s.late[c]
}

// runFolder is where a pod's volume lives if containers mount parts of it: Docker Engine 20.10 can
// mount a part of a folder, but not of a named volume.
func (s *storage) runFolder(v *kube.Volume) store {
	at := store{source: "./" + model.StateFolder + "/pods/" + s.Service + "/" + v.Name, name: v.Name}
	s.Project.ScratchFolders = append(s.Project.ScratchFolders, at.source)
	return at
}

// group is the group that owns the pod's volumes, and the mode bit that hands it down.
func (s *storage) group() (id int64, setgid int32) {
	if group := s.Security().FSGroup; group != nil {
		return *group, 0o2000
	}
	return 0, 0
}
