package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"dekube/pkg/config"
	"dekube/pkg/report"
)

var dnsOff = report.Code{
	ID: "cluster-dns-off", Severity: report.Note,
	Title:  "The project cannot have cluster DNS, so it has no SRV records, and a name resolves only while its pod runs",
	Remedy: "Cluster DNS needs --target compose, the project's own network, and flatten-internal-urls switched off.",
}

// planDNS gives the project a DNS server, and its pods and Services their addresses, if it needs them.
func (p *Plan) planDNS(in Input) (err error) {
	var reason string
	switch in.Config.ClusterDNS {
	case config.Off:
	case config.On:
		reason = "cluster_dns is true"
	default:
		reason = p.NeedsDNS()
	}
	a := in.Addresses
	if reason == "" {
		return nil
	}
	if a.subnet == nil || in.Config.Enabled("flatten-internal-urls", false) {
		in.Report.Add(dnsOff, report.Subject{File: in.Config.File}, "cluster_dns", "it would have it, since %s", reason)
		return nil
	}
	// Those that have an address come first, so that a newcomer to a full subnet takes none that is in use.
	var known, fresh []func() error
	ask := func(kind, name string, into *string) {
		list := &fresh
		if a.offsets[kind+"/"+name] != 0 {
			list = &known
		}
		*list = append(*list, func() (err error) {
			*into, err = a.give(kind, name)
			return err
		})
	}
	ask("helper", "cluster-dns", &p.DNS)
	for _, pod := range p.Pods {
		// `docker compose run` could not start a Job beside another run that has its address.
		if !pod.Workload.Finite() && !pod.OnHostNetwork() {
			ask("pod", pod.Namespace+"/"+pod.Name, &pod.IP)
		}
	}
	for _, s := range p.Services {
		if !s.Headless() && !s.Claimed && s.Spec.Type != corev1.ServiceTypeExternalName && (s.Forwarded() || len(s.Backends) == 0) {
			ask("service", s.Object.Namespace+"/"+s.Object.Name, &s.IP)
		}
	}
	for _, give := range slices.Concat(known, fresh) {
		if err := give(); err != nil {
			return err
		}
	}
	return nil
}
