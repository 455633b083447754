package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/config"
	"dekube/pkg/report"
)

var dnsOff = report.Code{
	ID: "cluster-dns-off", Severity: report.Note,
	Title:  "The project cannot have cluster DNS, so it has no API server and no SRV records, and a name resolves only while its pod runs",
	Remedy: "Cluster DNS needs --target compose, the project's own network, and flatten-internal-urls switched off.",
}

// planDNS gives the project a DNS server, and its pods and Services their addresses, if it needs them.
func (p *Plan) planDNS(in Input) (err error) {
	const server = "helper/cluster-dns"
	var reason string
	a := in.Addresses
	switch {
	case in.Config.ClusterDNS == config.Off:
		delete(a.offsets, server)
	case in.Config.APIServer == config.On:
		reason = "api_server is true"
	case in.Config.ClusterDNS == config.On:
		reason = "cluster_dns is true"
	case a.offsets[server] != 0: // Scaling down must not take the pods' addresses away.
		reason = "it has had it before"
	default:
		reason = p.NeedsDNS()
	}
	if reason == "" {
		return nil
	}
	if !a.dns {
		in.Report.Add(dnsOff, report.Subject{File: in.Config.File}, "cluster_dns", "it would have it, since %s", reason)
		return nil
	}
	// Those that have an address come first, so that a newcomer to a full subnet takes none that is in use.
	var known, fresh []func() error
	ask := func(owner string, into *string) {
		list := &fresh
		if a.offsets[owner] != 0 {
			list = &known
		}
		*list = append(*list, func() (err error) {
			*into, err = a.give(owner)
			return err
		})
	}
	ask(server, &p.DNS)
	if p.API != nil {
		ask("helper/api-etcd", &p.Etcd)
	}
	for _, pod := range p.Pods {
		// `docker compose run` could not start a Job beside another run that has its address.
		if !pod.Workload.Finite() && !pod.OnHostNetwork() {
			ask(podKey(pod), &pod.IP)
		}
	}
	for _, s := range p.Services {
		if s.IP == "" && !s.Headless() && !s.Claimed && s.Spec.Type != corev1.ServiceTypeExternalName && (s.Forwarded() || len(s.Backends) == 0) {
			ask("service/"+s.Object.Namespace+"/"+s.Object.Name, &s.IP)
		}
	}
	for _, give := range slices.Concat(known, fresh) {
		if err := give(); err != nil {
			return err
		}
	}
	return nil
}

// noteSubnet says when the network has to be made again, which Compose fails to do while a container
// that it does not expect is on it.
func (p *Plan) noteSubnet(in Input) error {
	const entry = "has-subnet"
	var had bool
	known, err := in.State.Get(entry, &had)
	if err != nil {
		return err
	}
	if has := p.Subnet != nil; known && had != has || !known && in.Lock.Upgraded && p.DNS != "" {
		in.Report.Notes = append(in.Report.Notes,
			"The project's network has changed. If the project is running under plain Compose, first run `docker compose down --remove-orphans`, which keeps its data.")
	}
	return in.State.Put(entry, p.Subnet != nil)
}
