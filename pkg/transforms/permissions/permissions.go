// Package permissions is the fix-permissions transform, which makes claims writable for
// containers that do not run as root.
package permissions

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/override"
	"dekube/pkg/plugin"
	"dekube/pkg/report"
	"dekube/pkg/scripts"
	"dekube/pkg/targets/container"
)

var userUnknown = report.Code{
	ID: "owner-unknown", Severity: report.Warning,
	Title:  "A service has another image than its manifest, so the manifest's user is not made the owner of its claims",
	Remedy: "Set user for the service under overrides in dekube.yaml.",
}

// need is what the containers that write to one claim need of it.
type need struct {
	user, group string
	// open is set if some writer may be neither root, the owner nor in the group.
	open bool
}

// Transform adds one service that sets the owners of claims before their containers start.
func Transform(d *plugin.Draft) error {
	needs := gather(d)
	helper := &model.Service{
		Image: d.Config.HelperImages.Busybox, NetworkMode: "none",
		Origin: model.Origin{Role: model.RoleHelper, OneShot: true},
	}
	var steps []string
	for _, source := range slices.Sorted(maps.Keys(needs)) {
		n := needs[source]
		// The writer has made a new folder writable for all, which it cannot do for a named volume.
		if n.user == "" && n.group == "" && (!n.open || model.IsBind(source)) {
			delete(needs, source)
			continue
		}
		open, target := "-", fmt.Sprintf("/claims/%d", len(steps))
		if n.open {
			open = "open"
		}
		helper.Volumes = append(helper.Volumes, model.Mount{Source: source, Target: target, NoCopy: !model.IsBind(source)})
		steps = append(steps, strings.Join([]string{cmp.Or(n.user, "-"), cmp.Or(n.group, "-"), open, target}, " "))
	}
	if len(steps) == 0 {
		return nil
	}
	helper.Command = append([]string{"sh", scripts.Mount(d.Project, helper, "permissions")}, steps...)
	name := d.Project.Add("fix-permissions", helper)
	for _, service := range d.Project.Services {
		if service != helper && (slices.ContainsFunc(service.Origin.Data, func(source string) bool { return needs[source] != nil }) ||
			slices.ContainsFunc(service.Volumes, func(m model.Mount) bool { return needs[m.Source] != nil })) {
			service.After(name, model.Completed)
		}
	}
	return nil
}

func gather(d *plugin.Draft) map[string]*need {
	needs := map[string]*need{}
	add := func(source, user, group string) {
		if needs[source] == nil {
			needs[source] = &need{}
		}
		n := needs[source]
		n.group = cmp.Or(n.group, group)
		if user != "0" {
			n.user = cmp.Or(n.user, user)
			n.open = n.open || (user == "" || user != n.user) && (group == "" || group != n.group)
		}
	}
	converted := map[string]bool{}
	for _, pod := range d.Cluster.Pods {
		group := ""
		if id := pod.Security().FSGroup; id != nil {
			group = strconv.FormatInt(*id, 10)
		}
		// Of several users, the main container's becomes the owner.
		for _, c := range append([]*kube.Container{pod.Main()}, pod.Containers...) {
			converted[c.Service] = true
			if service := d.Project.Services[c.Service]; service != nil {
				for _, source := range writable(d, service) {
					add(source, containerUser(d, pod, c, service), group)
				}
			}
		}
	}
	for _, name := range d.Project.ServiceNames() {
		if service := d.Project.Services[name]; !converted[name] && service.Origin.Pod == "" {
			if final := override.Preview(d.Config, name, service); final != nil && uid(final.User) != "" {
				for _, source := range writable(d, service) {
					add(source, uid(final.User), "")
				}
			}
		}
	}
	return needs
}

// writable lists the claims, and other folders under volume_root, that a service may write to.
func writable(d *plugin.Draft, service *model.Service) (sources []string) {
	for _, m := range service.Volumes {
		if m.ReadOnly {
			continue
		}
		i := slices.IndexFunc(service.Origin.Data, func(data string) bool { return m.Source == data || strings.HasPrefix(m.Source, data+"/") })
		if i >= 0 {
			sources = append(sources, service.Origin.Data[i])
		} else if inner, ok := strings.CutPrefix(m.Source, d.Config.VolumeRoot+"/"); ok && service.Origin.Pod == "" && inner[0] != '_' {
			sources = append(sources, m.Source)
		}
	}
	return sources
}

// containerUser gives the UID that should own a container's claims, or "" if it is not known. A
// user that a transform or an override has set wins. The manifest's holds only for the manifest's image.
func containerUser(d *plugin.Draft, pod *kube.Pod, c *kube.Container, service *model.Service) string {
	final := cmp.Or(override.Preview(d.Config, c.Service, service), service)
	user := final.User
	if final.Overridden["user"] || user != container.User(pod, c) || final.Image == c.Image || uid(user) == "" || uid(user) == "0" {
		return uid(user)
	}
	d.Report.Add(userUnknown, pod.Workload.Object.Subject(), "", "service %s", c.Service)
	return ""
}

// uid gives the number in a user key, or "" for a name, which only the image can resolve.
func uid(user string) string {
	if user, _, _ = strings.Cut(user, ":"); user == "root" {
		return "0"
	}
	if _, err := strconv.ParseUint(user, 10, 32); err != nil {
		return ""
	}
	return user
}
