package inventory

import (
	"cmp"
	"maps"
	"net"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/local"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/plan"
)

// Input is a finished conversion.
type Input struct {
	Plan    *plan.Plan
	Project *model.Project
	Config  *config.Config
	// Objects are those that the project was made from, after every edit.
	Objects *manifest.Set
	// Revision gives a pod's digest.
	Revision func(*kube.Pod) string
}

// New describes a project. Its releases have only their names.
func New(in Input) *Inventory {
	project := in.Project
	inv := &Inventory{
		Name: project.Name, File: project.File, SecretsFolder: project.SecretsFolder, OldestEngine: in.Config.Engine,
		Busybox: in.Config.HelperImages.Busybox, Shared: map[string]Shared{}, Stores: map[string]Store{},
	}
	inv.Host, _, _ = net.SplitHostPort(in.Config.HostAddress(0)) // It has just been joined.
	for _, s := range in.Plan.Services {
		inv.Services = append(inv.Services, local.Service{Namespace: s.Object.Namespace, Name: s.Object.Name, Ports: s.Published})
	}
	for _, order := range in.Plan.Install {
		inv.Releases = append(inv.Releases, &Release{Name: ReleaseName(order.Release)})
	}
	members := map[string][]string{}
	for _, name := range project.ServiceNames() {
		pod := project.Services[name].Origin.Pod
		members[pod] = append(members[pod], name)
	}
	workloads := slices.Clone(in.Plan.Workloads)
	slices.SortStableFunc(workloads, plan.HookOrder)
	for _, w := range workloads {
		for _, pod := range w.Pods {
			if project.Services[pod.Service] != nil { // An override may have removed it.
				inv.Pods = append(inv.Pods, inv.describe(in, pod, members[pod.Service]))
				delete(members, pod.Service)
			}
		}
	}
	for _, names := range members {
		for _, name := range names {
			s := project.Services[name]
			inv.Shared[name] = Shared{Role: cmp.Or(s.Origin.Role, model.RoleExtra), OneShot: s.Origin.OneShot, Probed: s.Healthcheck != nil}
		}
	}
	for _, folder := range project.DataFolders {
		inv.addStore(project, folder)
	}
	for name, service := range project.Services {
		for _, m := range service.Volumes {
			_, declared := project.Volumes[m.Source]
			if store := storeOf(project, m.Source); declared && !inv.Stores[m.Source].InUse && inv.Shared[name].Role != model.RoleExtra && !service.Overridden["volumes"] ||
				strings.HasPrefix(m.Source, model.ScratchPrefix) {
				inv.Scratch = append(inv.Scratch, store.Volume)
			}
		}
	}
	for _, o := range in.Objects.Of("Secret") {
		if in.Objects.Get("Secret", o.Namespace, o.Name) == o {
			inv.Secrets = append(inv.Secrets, Secret{Namespace: o.Namespace, Name: o.Name, Data: o.Data()})
		}
	}
	return inv
}

// ReleaseName gives the name under which the inventory has a release, which may be nil.
func ReleaseName(release *manifest.Release) string {
	if release == nil {
		return ""
	}
	return release.Name
}

func (inv *Inventory) describe(in Input, source *kube.Pod, services []string) *Pod {
	w, main := source.Workload, in.Project.Services[source.Service]
	pod := &Pod{
		Name: source.Name, Namespace: source.Namespace, Workload: w.Object.Subject().Object(), Release: ReleaseName(w.Release), Hooks: w.Hooks,
		Finite: w.Finite(), Deadline: w.Deadline(), Revision: revision(in, source), Service: source.Service, OnDemand: len(main.Profiles) > 0,
		Cron: cronOf(w),
	}
	if each := w.TryDeadline(); each > 0 && pod.Finite && (w.Job == nil || len(main.Entrypoint) == 0) {
		pod.Deadline = min(each, cmp.Or(pod.Deadline, each))
	}
	for _, c := range source.Containers {
		if s := in.Project.Services[c.Service]; s != nil {
			own := Container{Name: c.Name, Service: c.Service, Init: c.Init && !c.Sidecar(), OneShot: s.Origin.OneShot, Probed: s.Healthcheck != nil}
			if !s.Overridden["healthcheck"] { // Whoever replaces that runs something that the probes do not fit.
				own.Probes = s.Origin.Probes
			}
			pod.Containers = append(pod.Containers, own)
			if pod.Finite && !c.Init {
				pod.Marks = append(pod.Marks, inv.marks(in.Project, s)...)
			}
		}
	}
	for _, name := range services {
		if !slices.ContainsFunc(pod.Containers, func(c Container) bool { return c.Service == name }) {
			pod.Helpers = append(pod.Helpers, name)
		}
	}
	for _, volume := range source.Volumes {
		if volume.Claim != nil {
			pod.Claims = append(pod.Claims, inv.addStore(in.Project, in.Plan.Storage[volume.Claim].Source))
		}
	}
	return pod
}

// revision is a Job's own. For any other pod, its object says as much at far less cost, unless dekube.yaml has changed it.
func revision(in Input, pod *kube.Pod) string {
	overridden := func(c *kube.Container) bool {
		service := in.Project.Services[c.Service]
		return service != nil && len(service.Overridden) > 0
	}
	if pod.Workload.Finite() || len(in.Config.Replacements) > 0 || slices.ContainsFunc(pod.Containers, overridden) {
		return in.Revision(pod)
	}
	return kube.Hash(16, string(pod.Workload.Object.JSON()))
}

// marks reads the options of the script that a Job's command is wrapped in.
func (inv *Inventory) marks(project *model.Project, s *model.Service) (marks []Mark) {
	end := slices.Index(s.Entrypoint, "--")
	if end < 0 || s.Entrypoint[0] != model.ToolsPath+"/run" {
		return nil
	}
	record := ""
	for _, option := range s.Entrypoint[:end] {
		if text, found := strings.CutPrefix(option, "--record="); found {
			record = text
		}
		for _, m := range s.Volumes {
			if path, found := strings.CutPrefix(option, "--mark="+m.Target+"/"); found {
				marks = append(marks, Mark{Store: inv.addStore(project, m.Source), Path: path})
			}
		}
	}
	for i := range marks {
		marks[i].Record = record
	}
	return marks
}

func (inv *Inventory) addStore(project *model.Project, source string) string {
	inv.Stores[source] = storeOf(project, source)
	return source
}

func storeOf(project *model.Project, source string) Store {
	if model.IsBind(source) {
		return Store{InUse: true}
	}
	settings := project.Volumes[source]
	return Store{InUse: true, Volume: model.VolumeName(project.Name, source, settings), Foreign: settings["external"] == true}
}

// Follow carries over what must outlive the last inventory: the stores and the services that have
// gone, and whose each folder is. isForeign tells that of a folder that is new.
func (inv *Inventory) Follow(last *Inventory, isForeign func(folder string) bool) {
	last = cmp.Or(last, &Inventory{})
	for source, store := range inv.Stores {
		if old, known := last.Stores[source]; store.Volume == "" {
			store.Foreign = known && old.Foreign || !known && isForeign(source)
			inv.Stores[source] = store
		}
	}
	for source, store := range last.Stores {
		if _, kept := inv.Stores[source]; !kept {
			store.InUse = false
			inv.Stores[source] = store
		}
	}
	inv.Scratch = slices.Compact(slices.Sorted(slices.Values(slices.Concat(inv.Scratch, last.Scratch))))
	retired := last.PodServices()
	for _, pod := range inv.Pods {
		for _, service := range pod.Services() {
			delete(retired, service)
		}
	}
	maps.DeleteFunc(retired, func(service string, _ bool) bool { return inv.Shared[service].Role != "" })
	inv.Retired = slices.Sorted(maps.Keys(retired))
}

// PodServices holds the services that pods have, or have had.
func (inv *Inventory) PodServices() map[string]bool {
	services := map[string]bool{}
	for _, name := range inv.Retired {
		services[name] = true
	}
	for _, pod := range inv.Pods {
		for _, name := range pod.Services() {
			services[name] = true
		}
	}
	return services
}
