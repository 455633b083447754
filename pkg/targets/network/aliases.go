package network

import (
	"maps"
	"slices"
	"strings"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/targets"
)

// Record is one name of a namespace, such as "db" or "db-0.db", and the services that hold it.
type Record struct {
	Name, Namespace string
	Holders         []string
}

// Records lists the cluster's DNS records.
func Records(cluster *kube.Cluster) []Record {
	var records []Record
	for _, s := range cluster.Services {
		name, namespace := s.Object.Name, s.Object.Namespace
		record := Record{Name: name, Namespace: namespace}
		switch target, _ := cluster.Resolve(s); {
		case s.Forwarder != "":
			record.Holders = []string{s.Forwarder}
		case target == nil:
		case target.Forwarder != "":
			record.Holders = []string{target.Forwarder}
		default:
			for _, pod := range target.Backends {
				record.Holders = append(record.Holders, pod.NetworkOwner())
			}
		}
		records = append(records, record)
	}
	for _, pod := range cluster.Pods {
		if pod.Subdomain != "" {
			records = append(records, Record{pod.Hostname + "." + pod.Subdomain, pod.Namespace, []string{pod.NetworkOwner()}})
		}
		if pod.KnowsIP {
			dashed := strings.ReplaceAll(pod.IP, ".", "-")
			for _, s := range pod.Services {
				if s.Headless() && pod.Subdomain != s.Object.Name {
					records = append(records, Record{dashed + "." + s.Object.Name, pod.Namespace, []string{pod.NetworkOwner()}})
				}
			}
		}
	}
	return records
}

// AddAliases gives each service the DNS names that lead to it in Kubernetes.
func AddAliases(in *targets.Input) {
	services, records := in.Project.Services, Records(in.Plan.Cluster)
	// All namespaces share one network, where a short name can mean only one thing: the record of
	// the first namespace that has it, unless a service of that name holds another's.
	meaning := map[string]string{}
	for _, r := range records {
		if meaning[r.Name] == "" || slices.Contains(r.Holders, r.Name) {
			meaning[r.Name] = r.Namespace
		}
	}
	hostnames := map[string][]string{}
	for _, pod := range in.Plan.Pods {
		hostnames[pod.Hostname] = append(hostnames[pod.Hostname], pod.NetworkOwner())
		addPodNames(services, pod, meaning)
	}
	// Where the name means something else, and pods have no search path, links give them their own meaning of it.
	links := map[string]map[string]bool{}
	for _, r := range records {
		names := kube.DNSNames(r.Name, r.Namespace)
		// Docker puts hostnames in DNS too.
		strays := slices.ContainsFunc(hostnames[r.Name], func(owner string) bool { return !slices.Contains(r.Holders, owner) })
		if in.Plan.DNS == "" && (strays || meaning[r.Name] != r.Namespace) {
			if links[r.Namespace] == nil {
				links[r.Namespace] = map[string]bool{}
			}
			links[r.Namespace][names[len(names)-1]+":"+r.Name] = true
		}
		for _, holder := range r.Holders {
			if service := services[holder]; service != nil {
				if holder == r.Name || meaning[r.Name] != r.Namespace {
					service.Alias(names[1:]...)
				} else {
					service.Alias(names...)
				}
			}
		}
	}
	for _, pod := range in.Plan.Pods {
		for _, name := range pod.NetworkMembers() {
			if service := services[name]; service != nil && service.NetworkMode == "" {
				service.ExternalLinks = slices.Sorted(maps.Keys(links[pod.Namespace]))
			}
		}
	}
	for _, service := range services {
		switch place := service.Networks[model.DefaultNetwork]; {
		case service.NetworkMode != "": // The host's network has no aliases.
			service.Networks = nil
		case place != nil:
			slices.Sort(place.Aliases)
			place.Aliases = slices.Compact(place.Aliases)
		}
	}
}

// addPodNames adds the names of a pod that no Service gives it.
func addPodNames(services map[string]*model.Service, pod *kube.Pod, meaning map[string]string) {
	owner := services[pod.NetworkOwner()]
	if owner == nil {
		return
	}
	// The user's own services expect to reach a service by its name, with a sandbox or without.
	if pod.Sandbox != "" && meaning[pod.Service] == "" && len(pod.Service) <= kube.MaxLabel {
		owner.Alias(pod.Service)
	}
	if pod.KnowsIP {
		name := strings.ReplaceAll(pod.IP, ".", "-") + "." + pod.Namespace + ".pod"
		owner.Alias(name, name+".cluster.local")
	}
}
