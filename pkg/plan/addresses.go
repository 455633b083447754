package plan

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/lock"
	"dekube/pkg/report"
)

var addressUnknown = report.Code{
	ID: "address-unknown", Severity: report.Warning,
	Title:  "A pod asks for an IP address that is not known before it starts, and gets a stand-in",
	Remedy: "If it needs a real address, use the project's own network: remove network from dekube.yaml.",
}

// Subnet has the fixed addresses in its lower half, and leaves the upper half to Docker.
type Subnet struct{ netip.Prefix }

const gateway = 1

func (s Subnet) half() uint32 { return 1 << (31 - s.Bits()) }

func (s Subnet) address(offset uint32) netip.Addr {
	base := s.Addr().As4()
	binary.BigEndian.PutUint32(base[:], binary.BigEndian.Uint32(base[:])+offset)
	return netip.AddrFrom4(base)
}

// Gateway is the address of the host.
func (s Subnet) Gateway() netip.Addr { return s.address(gateway) }

// Fixed is the part that the plan hands out.
func (s Subnet) Fixed() netip.Prefix { return netip.PrefixFrom(s.Addr(), s.Bits()+1) }

// Dynamic is the part that Docker hands out.
func (s Subnet) Dynamic() netip.Prefix { return netip.PrefixFrom(s.address(s.half()), s.Bits()+1) }

// Addresses is the kube.Node of a project, and gives out its fixed addresses. The lock has each as an
// offset, which holds in any subnet. One that is out of use stays there, for a pod that comes back.
type Addresses struct {
	oneHost bool
	// dns is set if the project can have a DNS server.
	dns    bool
	report *report.Report
	// subnet is nil if the network's addresses are not ours to give out. used is set once one is.
	subnet, used *Subnet
	offsets      map[string]uint32
	owners       map[uint32]string
	inUse        map[string]bool
}

// NewAddresses starts with those of the lock, and adds to it.
func NewAddresses(cfg *config.Config, l *lock.Lock, oneHost bool, r *report.Report) *Addresses {
	if l.Addresses == nil {
		l.Addresses = map[string]uint32{}
	}
	a := &Addresses{oneHost: oneHost, report: r, offsets: l.Addresses, owners: map[uint32]string{}, inUse: map[string]bool{}}
	// A merge of two branches may give one offset twice. The first owner keeps it.
	for _, owner := range slices.Sorted(maps.Keys(a.offsets)) {
		a.owners[a.offsets[owner]] = cmp.Or(a.owners[a.offsets[owner]], owner)
	}
	if oneHost && cfg.Network == "" {
		subnet, err := netip.ParsePrefix(cfg.Subnet)
		if err != nil { // It is not set. The default keeps clear of Docker's own pools, and of the low 10.x that VPNs favour.
			h := hash(cfg.Name)
			subnet = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(160 + h%80), byte(h >> 16), 0}), 22).Masked()
		}
		a.subnet, a.dns = &Subnet{subnet}, !cfg.Enabled("flatten-internal-urls", false) && cfg.ClusterDNS != config.Off
	}
	return a
}

// PodIP gives the pod a fixed address, where there is one to give.
func (a *Addresses) PodIP(pod *kube.Pod) (_ string, err error) {
	switch {
	case !a.oneHost: // The name can be bound to and, with one replica, reached.
		return pod.Hostname, nil
	case a.subnet == nil:
		a.report.Add(addressUnknown, pod.Workload.Object.Subject(), "status.podIP", "it is the name of the service")
		return pod.Service, nil
	}
	pod.KnowsIP = true
	pod.IP, err = a.give(podKey(pod))
	return pod.IP, err
}

func podKey(pod *kube.Pod) string { return "pod/" + pod.Namespace + "/" + pod.Name }

// give picks a new address by its owner's name, so that two branches seldom pick the same.
func (a *Addresses) give(owner string) (string, error) {
	kind, name, _ := strings.Cut(owner, "/")
	offset := a.offsets[owner]
	if a.owners[offset] != owner || offset <= gateway || offset >= a.subnet.half() {
		if offset = a.free(hash(name), owner == apiOwner); offset == 0 {
			return "", fmt.Errorf("the subnet %s has no address left for %s %s: set a larger subnet in dekube.yaml", a.subnet, kind, name)
		}
		delete(a.offsets, a.owners[offset])
		a.offsets[owner], a.owners[offset] = offset, owner
	}
	a.inUse[owner], a.used = true, a.subnet
	return a.subnet.address(offset).String(), nil
}

// free finds an offset that nothing has had, or else one that is out of use, or else gives 0.
// first asks for one that is the first of a range.
func (a *Addresses) free(seed uint32, first bool) (spare uint32) {
	room := a.subnet.half() - gateway - 1
	for i := range room {
		offset := gateway + 1 + (seed%room+i)%room
		if first && offset%(1<<(32-APIRangeBits)) != 1 {
			continue
		}
		if owner := a.owners[offset]; owner == "" {
			return offset
		} else if !a.inUse[owner] {
			spare = cmp.Or(spare, offset)
		}
	}
	return spare
}

// APIRangeBits is the size of the smallest range that the API server takes for Services. It gives the
// first address to its own Service, so that is where its container is.
const APIRangeBits = 29

const apiOwner = "helper/api-server"

// APIServer gives the API server an address, if the project can have one.
func (a *Addresses) APIServer() (string, error) {
	if !a.dns {
		return "", nil
	}
	return a.give(apiOwner)
}

// HostIP gives the address of the host on the project's network.
func (a *Addresses) HostIP(pod *kube.Pod) string {
	if a.used = a.subnet; a.subnet == nil {
		const loopback = "127.0.0.1"
		a.report.Add(addressUnknown, pod.Workload.Object.Subject(), "status.hostIP", "it is %s", loopback)
		return loopback
	}
	return a.subnet.Gateway().String()
}

func hash(text string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(text))
	return h.Sum32()
}
