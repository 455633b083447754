package swarm

import (
	"cmp"
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/targets/network"
)

// separateNamespaces puts a short name that several namespaces have only on a network of each of
// those, since Swarm has no links.
func (p *project) separateNamespaces() {
	all, records := p.Project.Services, network.Records(p.Plan.Cluster)
	contested, networks := contestedNames(records), map[string]string{}
	for _, service := range all {
		service.ExternalLinks = nil
		if place := service.Networks[model.DefaultNetwork]; place != nil {
			place.Aliases = slices.DeleteFunc(place.Aliases, func(name string) bool { return contested[name] })
		}
	}
	join := func(name, namespace string) *model.Attachment {
		all[name].Attach(model.DefaultNetwork)
		return all[name].Attach(networks[namespace])
	}
	for _, r := range records {
		for _, holder := range r.Holders {
			if contested[r.Name] && all[holder] != nil {
				networks[r.Namespace] = "ns-" + r.Namespace[:min(len(r.Namespace), 16)] + "-" + kube.Hash(4, r.Namespace)
				p.Project.Network(networks[r.Namespace])
				place := join(holder, r.Namespace)
				place.Aliases = append(place.Aliases, r.Name)
			}
		}
	}
	for _, pod := range p.Plan.Pods {
		for _, c := range pod.Containers {
			if networks[pod.Namespace] != "" && all[c.Service] != nil {
				join(c.Service, pod.Namespace)
			}
		}
	}
}

func contestedNames(records []network.Record) map[string]bool {
	namespaces, contested := map[string]string{}, map[string]bool{}
	for _, r := range records {
		if other, seen := namespaces[r.Name]; seen && other != r.Namespace {
			contested[r.Name] = true
		}
		namespaces[r.Name] = r.Namespace
	}
	return contested
}

// longestName is Swarm's limit for the name of a service or a config, with that of its stack.
const longestName = 63

// rename changes the names that Swarm would refuse, and those that it would put in DNS although they
// belong to a Kubernetes Service that leads elsewhere. Overrides have used the usual names by now.
func (p *project) rename() {
	records := network.Records(p.Plan.Cluster)
	contested, holders := contestedNames(records), map[string][]string{}
	for _, r := range records {
		holders[r.Name] = append(holders[r.Name], r.Holders...)
	}
	all, room, renamed := p.Project.Services, longestName-len(p.Project.Name)-1, map[string]string{}
	for _, name := range p.Project.ServiceNames() {
		service, want := all[name], name
		steals := contested[name] || len(holders[name]) > 0 && !slices.Contains(holders[name], name)
		if steals && service.Origin.Role != model.RoleExtra {
			want += "-pod"
		}
		const suffix = len("-123456-dekube")
		if want = strings.ReplaceAll(want, ".", "-"); len(want) > room {
			want = strings.TrimRight(want[:max(room-suffix, 1)], "-_") + "-" + kube.Hash(6, name)
		}
		if want == name {
			continue
		}
		if !steals && len(name) <= kube.MaxLabel {
			service.Alias(name)
		}
		delete(all, name)
		renamed[name] = p.Project.Add(want, service)
	}
	for _, service := range all {
		origin := &service.Origin
		origin.Pod = cmp.Or(renamed[origin.Pod], origin.Pod)
		for i, backend := range origin.Backends {
			origin.Backends[i] = cmp.Or(renamed[backend], backend)
		}
	}
}
