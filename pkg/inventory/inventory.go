// Package inventory describes a converted project in the terms of Kubernetes: its releases, pods,
// claims and Secrets. A conversion saves it in the private state, and the commands that run the
// project read it there, whatever the input was.
package inventory

import (
	"slices"
	"time"

	"dekube/pkg/local"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/passwords"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/state"
)

// StateEntry is where the state has the inventory.
const StateEntry = "inventory"

// Inventory is one rendering of a project. Its paths are as the Compose file has them.
type Inventory struct {
	Name string `json:"name"`
	File string `json:"file"`
	// Deploy is the command that deploys a stack. It is empty for a Compose project.
	Deploy        string  `json:"deploy,omitempty"`
	OldestEngine  float64 `json:"engine,omitempty"`
	SecretsFolder string  `json:"secretsFolder"`
	Busybox       string  `json:"busybox"`

	// Releases are in the order of their installation. What belongs to none is in one with no name.
	Releases []*Release `json:"releases"`
	// Pods has hooks in the order in which they run.
	Pods []*Pod `json:"pods"`
	// Shared holds the services that belong to no pod.
	Shared map[string]Shared `json:"shared,omitempty"`
	// Retired lists the services that pods have had, and have no more.
	Retired []string `json:"retired,omitempty"`
	// Stores holds the folders and volumes with data, also those that are no longer in use.
	Stores  map[string]Store `json:"stores,omitempty"`
	Secrets []Secret         `json:"secrets,omitempty"`
	// Untried lists the volumes that may hold data with other passwords.
	Untried []passwords.Untried `json:"untried,omitempty"`
	// Hidden lists generated values, which need not be in a Secret.
	Hidden    []string         `json:"hidden,omitempty"`
	Addresses []report.Address `json:"addresses,omitempty"`
	// Scratch lists the volumes that hold neither claims nor the user's own data, also former ones.
	Scratch []string `json:"scratch,omitempty"`
	// Bare is set if all that is known comes from the Compose file.
	Bare bool `json:"-"`
	// Services have their published ports on the address Host.
	Services []local.Service `json:"services,omitempty"`
	Host     string          `json:"host,omitempty"`
	// Wiped is set once the generated values have been deleted, until the next conversion.
	Wiped bool `json:"wiped,omitempty"`
}

// Release is one of Helm's, or the rest of the input.
type Release struct {
	Name string `json:"name"`
	// Digest changes with anything that makes an upgrade.
	Digest string `json:"digest"`
	// Changed is when a conversion last changed the digest.
	Changed time.Time `json:"changed,omitzero"`
	// Rendered is what a chart gives for an install, and Previous what it gave before that change.
	Rendered Rendered `json:"rendered,omitzero"`
	Previous Rendered `json:"previous,omitzero"`
}

// Pod is one pod, with the services that it has become.
type Pod struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Workload is the pod's owner, as messages name it.
	Workload string   `json:"workload"`
	Release  string   `json:"release,omitempty"`
	Hooks    []string `json:"hooks,omitempty"`
	Finite   bool     `json:"finite,omitempty"`
	// Deadline is in seconds, for all tries together.
	Deadline int64  `json:"deadline,omitempty"`
	Revision string `json:"revision"`
	// Service runs the pod's first container.
	Service    string      `json:"service"`
	Containers []Container `json:"containers"`
	// Helpers are its other services, such as the sandbox.
	Helpers []string `json:"helpers,omitempty"`
	// Claims are keys of Stores.
	Claims []string `json:"claims,omitempty"`
	// Marks are the files that record the success of a Job. One with no command has none.
	Marks []Mark `json:"marks,omitempty"`
	// OnDemand is set if a start of the project leaves the pod out.
	OnDemand bool `json:"onDemand,omitempty"`
	// Cron is set for the pod of a CronJob that fires.
	Cron *Cron `json:"cron,omitempty"`
}

// Container is one of a pod's.
type Container struct {
	Name    string `json:"name"`
	Service string `json:"service"`
	// Init is set for an init container that is no sidecar.
	Init    bool `json:"init,omitempty"`
	OneShot bool `json:"oneShot,omitempty"`
	// Probed is set if the service has a healthcheck of its own, and not just its image's.
	Probed bool         `json:"probed,omitempty"`
	Probes model.Probes `json:"probes,omitzero"`
}

// Shared is a helper of the whole project, or a service of the user's.
type Shared struct {
	Role    model.Role `json:"role"`
	OneShot bool       `json:"oneShot,omitempty"`
	Probed  bool       `json:"probed,omitempty"`
}

// Mark is a file in a store, and what a Job that has succeeded writes to it.
type Mark struct {
	Store  string `json:"store"`
	Path   string `json:"path"`
	Record string `json:"record"`
}

// Store is a folder, or else a named volume.
type Store struct {
	// Volume is the volume's name on the engine. It is empty for a folder.
	Volume string `json:"volume,omitempty"`
	InUse  bool   `json:"inUse,omitempty"`
	// Foreign is set for one that dekube has not made, and so never deletes.
	Foreign bool `json:"foreign,omitempty"`
}

// Secret is one of the project's.
type Secret struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Data      map[string][]byte `json:"data"`
	// Generated lists the keys whose values were made up for this copy of the project.
	Generated []string `json:"generated,omitempty"`
}

// Load gives the inventory of the last conversion, or nil.
func Load(saved *state.State) (inv *Inventory, err error) {
	_, err = saved.Get(StateEntry, &inv)
	return inv, err
}

// Save puts the inventory in the state.
func (inv *Inventory) Save(saved *state.State) error { return saved.Put(StateEntry, inv) }

// Release finds one by its name, or gives nil.
func (inv *Inventory) Release(name string) *Release {
	if inv != nil {
		if i := slices.IndexFunc(inv.Releases, func(r *Release) bool { return r.Name == name }); i >= 0 {
			return inv.Releases[i]
		}
	}
	return nil
}

// PodsOf lists the pods of a release.
func (inv *Inventory) PodsOf(release string) []*Pod {
	return slices.DeleteFunc(slices.Clone(inv.Pods), func(p *Pod) bool { return p.Release != release })
}

// Index gives an index of the Secrets' values, with which to mask a text.
func (inv *Inventory) Index() *redact.Index {
	index := &redact.Index{}
	for _, secret := range inv.Secrets {
		for _, value := range secret.Data {
			index.Add(string(value))
		}
	}
	for _, value := range inv.Hidden {
		index.Add(value)
	}
	return index
}

// Services lists all of the pod's.
func (p *Pod) Services() []string {
	names := slices.Clone(p.Helpers)
	for _, c := range p.Containers {
		names = append(names, c.Service)
	}
	return names
}

// HookFor tells whether the pod is a hook for one of some events.
func (p *Pod) HookFor(events ...string) bool {
	return slices.ContainsFunc(p.Hooks, func(event string) bool { return slices.Contains(events, event) })
}

// InstallHook tells whether the pod is a hook that an install runs to its end.
func (p *Pod) InstallHook() bool {
	return p.Finite && !p.OnDemand && p.HookFor(manifest.PreInstall, manifest.PostInstall, manifest.Sync)
}
