// Package plan makes the choices that do not depend on what runs the project: where each claim's
// data lives, which addresses pods have, and in which order workloads and hooks start.
package plan

import (
	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/lock"
	"dekube/pkg/manifest"
	"dekube/pkg/report"
	"dekube/pkg/state"
)

// Plan is what a target turns into a project.
type Plan struct {
	*kube.Cluster
	OneHost bool
	Storage Storage
	// Subnet is set if some pod needs an address in it.
	Subnet *Subnet
	// DNS is the address of the project's DNS server, if it has one.
	DNS string
	// Etcd is the address of the API server's store, if it has one.
	Etcd string
	// Install is the order of a first start, release by release.
	Install []Order
	// ChartVersion is set if the objects come from a chart. LastChartVersion is that of the last conversion.
	ChartVersion, LastChartVersion string
}

// Input is what a plan is made from.
type Input struct {
	Cluster *kube.Cluster
	// Addresses are those that the cluster was built with.
	Addresses    *Addresses
	Releases     []*manifest.Release
	ChartVersion string
	Config       *config.Config
	State        *state.State
	Lock         *lock.Lock
	Report       *report.Report
}

// New plans a cluster, and records in the state what must last.
func New(in Input) (p *Plan, err error) {
	p = &Plan{Cluster: in.Cluster, OneHost: in.Addresses.oneHost, ChartVersion: in.ChartVersion}
	if err := p.planDNS(in); err != nil {
		return nil, err
	}
	p.Subnet = in.Addresses.used
	if err := p.noteSubnet(in); err != nil {
		return nil, err
	}
	p.Install = p.installOrder(in.Releases)
	if p.Storage, err = newStorage(in); err != nil || p.ChartVersion == "" {
		return p, err
	}
	const entry = "chart-version"
	if _, err := in.State.Get(entry, &p.LastChartVersion); err != nil {
		return nil, err
	}
	return p, in.State.Put(entry, p.ChartVersion)
}
