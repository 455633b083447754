package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/model"
	"dekube/pkg/report"
)

// Status is a project's, at one moment.
type Status struct {
	Project string      `json:"project"`
	Ready   bool        `json:"ready"`
	Pods    []PodStatus `json:"pods"`
	// Addresses are those on this machine.
	Addresses []report.Address `json:"addresses"`
}

// PodStatus is a line of `kubectl get pods`.
type PodStatus struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	Release   string `json:"release,omitempty"`
	// Service is the Compose service of its first container.
	Service string `json:"service"`
	// Ready is also set for a pod that has completed.
	Ready           bool      `json:"ready"`
	ReadyContainers int       `json:"readyContainers"`
	Containers      int       `json:"containers"`
	Status          string    `json:"status"`
	Restarts        int       `json:"restarts"`
	Created         time.Time `json:"created,omitzero"`
	IP              string    `json:"ip,omitempty"`
	// Reason says why it is not ready.
	Reason string `json:"reason,omitempty"`
}

// observation is a container as it was last seen.
type observation struct {
	*docker.Container
	// passing is set if it runs and its probe, if any, passes. probe is the output of one that fails.
	passing bool
	probe   string
}

// observe runs a probe that Docker has not seen pass yet.
func (p *Project) observe(ctx context.Context, c *docker.Container, probed bool) (observation, error) {
	o := observation{Container: c, passing: c.Running() && (!probed || c.Healthy())}
	if o.passing || !c.Running() {
		return o, nil
	}
	err := p.Engine.Probe(ctx, c)
	if o.passing = err == nil; err != nil {
		o.probe = p.fromContainer(strings.TrimSpace(err.Error()))
	}
	return o, err
}

// trouble says why a container is neither ready nor complete: in kubectl's word, and in a sentence.
func (o observation) trouble(oneShot bool) (status, reason string) {
	switch {
	case o.Container == nil:
		return "Pending", "has not been created"
	case o.State.Error != "" && !o.Active():
		return "StartError", "cannot start: " + o.State.Error
	case o.State.Status == "created":
		return "Pending", "waits for what comes before it"
	case o.State.OOMKilled && !o.Running():
		return "OOMKilled", "ran out of memory"
	case o.State.Status == "restarting":
		return "CrashLoopBackOff", fmt.Sprintf("keeps exiting, last with code %d", o.State.ExitCode)
	case o.Running() && oneShot:
		return "Running", "has not finished"
	case o.passing, o.Succeeded() && oneShot:
		return "", ""
	case o.Running() && o.probe == "":
		return "Running", "is starting"
	case o.Running():
		return "Running", "fails its probe: " + o.probe
	case o.State.Status == "paused":
		return "Paused", "is paused"
	case oneShot:
		return "Error", fmt.Sprintf("failed with exit code %d", o.State.ExitCode)
	}
	return "Stopped", fmt.Sprintf("has stopped with exit code %d", o.State.ExitCode)
}

// podStatus follows kubectl: the first init container that is not done names the status, or else the
// first other container that is not ready.
func podStatus(pod *inventory.Pod, seen map[string]observation) PodStatus {
	s := PodStatus{Name: pod.Name, Namespace: pod.Namespace, Release: pod.Release, Service: pod.Service}
	inits := 0
	for _, c := range pod.Containers {
		if c.Init {
			inits++
		}
	}
	done, finished := 0, pod.Finite
	for _, c := range pod.Containers {
		o := seen[c.Service]
		status, reason := o.trouble(c.OneShot)
		switch {
		case c.Init && status == "":
			done++
		case c.Init && status == "Running":
			status = fmt.Sprintf("Init:%d/%d", done, inits)
		case c.Init && status != "Pending":
			status = "Init:" + status
		case c.Init:
		case o.passing:
			s.ReadyContainers++
			fallthrough
		default:
			s.Containers++
		}
		if finished = finished && (!c.OneShot || status == ""); s.Status == "" && status != "" {
			s.Status, s.Reason = status, "container "+c.Name+" "+reason
		}
		if o.Container != nil {
			s.Restarts, s.Created = s.Restarts+o.RestartCount, o.Created
		}
	}
	for _, service := range pod.Services() {
		if c := seen[service].Container; c != nil {
			for _, network := range slices.Sorted(maps.Keys(c.NetworkSettings.Networks)) {
				s.IP = cmp.Or(s.IP, c.NetworkSettings.Networks[network].IPAddress)
			}
		}
	}
	if finished {
		s.Status, s.Reason = "Completed", ""
	}
	s.Ready, s.Status = s.Reason == "", cmp.Or(s.Status, "Running")
	return s
}

// unitStatus takes an exit with code 0 for the rightful end of one of the user's own services.
func (p *Project) unitStatus(unit *inventory.Pod, seen map[string]observation) PodStatus {
	s := podStatus(unit, seen)
	if p.isUsers(unit.Service) && seen[unit.Service].Succeeded() {
		s.Ready, s.Status, s.Reason = true, "Completed", ""
	}
	return s
}

// units lists the pods, and each shared service as a pod of its own.
func units(inv *inventory.Inventory) []*inventory.Pod {
	all := slices.Clone(inv.Pods)
	for _, name := range slices.Sorted(maps.Keys(inv.Shared)) {
		s := inv.Shared[name]
		all = append(all, &inventory.Pod{
			Name: name, Service: name, Finite: s.OneShot,
			Containers: []inventory.Container{{Name: name, Service: name, OneShot: s.OneShot, Probed: s.Probed}},
		})
	}
	return all
}

// isPlumbing tells whether a unit is a helper of ours, which is shown only when it is in trouble.
func (p *Project) isPlumbing(unit *inventory.Pod) bool {
	s, shared := p.Shared[unit.Service]
	return shared && s.Role != model.RoleExtra
}

// Status looks at the containers, and runs the probes that Docker has not seen pass.
func (p *Project) Status(ctx context.Context) (*Status, error) {
	if p.Deploy != "" {
		return nil, p.notForStacks("status", "docker stack ps "+p.Name)
	}
	containers, err := p.Containers(ctx)
	if err != nil {
		return nil, err
	}
	all := units(p.Inventory)
	seen := map[string]observation{}
	var mu sync.Mutex
	var probes sync.WaitGroup
	for _, pod := range all {
		for _, service := range pod.Services() {
			probed := slices.ContainsFunc(pod.Containers, func(c inventory.Container) bool { return c.Service == service && c.Probed })
			probes.Go(func() {
				o, _ := p.observe(ctx, containers[service], probed) // The observation has the failure.
				mu.Lock()
				defer mu.Unlock()
				seen[service] = o
			})
		}
	}
	probes.Wait()
	status := &Status{Project: p.Name, Ready: len(containers) > 0, Pods: []PodStatus{}, Addresses: append([]report.Address{}, p.Addresses...)}
	for _, pod := range all {
		s := p.unitStatus(pod, seen)
		absent := containers[pod.Service] == nil
		_, shared := p.Shared[pod.Service]
		if absent && (pod.OnDemand || pod.Finite || shared) || p.isPlumbing(pod) && (s.Ready || s.Status == "Pending") {
			continue
		}
		s.Reason = p.Mask(s.Reason)
		status.Pods, status.Ready = append(status.Pods, s), status.Ready && (s.Ready || pod.OnDemand)
	}
	slices.SortStableFunc(status.Pods, func(a, b PodStatus) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return status, ctx.Err()
}

// WriteText writes the pods as kubectl does, then the reasons and the addresses.
func (s *Status) WriteText(w io.Writer) error {
	text := podTable(s.Pods, true)
	separator := "\n"
	for _, pod := range s.Pods {
		if !pod.Ready {
			text, separator = text+separator+pod.Name+": "+pod.Reason+"\n", ""
		}
	}
	if len(s.Addresses) > 0 {
		text += "\n" + addressLines(s.Addresses)
	}
	_, err := io.WriteString(w, text)
	return err
}

func podTable(pods []PodStatus, wide bool) string {
	namespaces := map[string]bool{"": true}
	for _, pod := range pods {
		namespaces[pod.Namespace] = true
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 3, ' ', 0)
	row := func(cells ...string) {
		if !wide {
			cells = cells[:5]
		}
		if len(namespaces) <= 2 {
			cells = cells[1:]
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	const none = "<none>"
	row("NAMESPACE", "NAME", "READY", "STATUS", "RESTARTS", "AGE", "IP", "SERVICE")
	for _, pod := range pods {
		age := none
		if !pod.Created.IsZero() {
			age = duration.HumanDuration(time.Since(pod.Created))
		}
		row(cmp.Or(pod.Namespace, none), pod.Name, fmt.Sprintf("%d/%d", pod.ReadyContainers, pod.Containers), pod.Status,
			fmt.Sprint(pod.Restarts), age, cmp.Or(pod.IP, none), pod.Service)
	}
	_ = table.Flush() // It writes to memory.
	return text.String()
}

func addressLines(addresses []report.Address) (text string) {
	for _, address := range addresses {
		text += fmt.Sprintf("  %s  (%s)\n", address.URL, address.For)
	}
	return "Addresses:\n" + text
}
