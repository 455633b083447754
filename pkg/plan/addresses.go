package plan

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"net/netip"

	"dekube/pkg/config"
	"dekube/pkg/kube"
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

// Dynamic is the part that Docker hands out.
func (s Subnet) Dynamic() netip.Prefix { return netip.PrefixFrom(s.address(s.half()), s.Bits()+1) }

// Addresses is the kube.Node of a project. It gives a fixed address to each pod that asks for one.
type Addresses struct {
	oneHost bool
	report  *report.Report
	// subnet is nil if the network's addresses are not ours to give out. used is set once one is.
	subnet, used *Subnet
	taken        map[uint32]bool
}

// NewAddresses starts with none given out.
func NewAddresses(cfg *config.Config, oneHost bool, r *report.Report) *Addresses {
	a := &Addresses{oneHost: oneHost, report: r, taken: map[uint32]bool{}}
	if oneHost && cfg.Network == "" {
		subnet, err := netip.ParsePrefix(cfg.Subnet)
		if err != nil { // It is not set. The default keeps clear of Docker's own pools, and of the low 10.x that VPNs favour.
			h := hash(cfg.Name)
			subnet = netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(160 + h%80), byte(h >> 16), 0}), 22).Masked()
		}
		a.subnet = &Subnet{subnet}
	}
	return a
}

// PodIP picks the address by the pod's name, so that a new pod does not move the others.
func (a *Addresses) PodIP(pod *kube.Pod) (string, error) {
	switch {
	case !a.oneHost: // The name can be bound to and, with one replica, reached.
		return pod.Hostname, nil
	case a.subnet == nil:
		a.report.Add(addressUnknown, pod.Workload.Object.Subject(), "status.podIP", "it is the name of the service")
		return pod.Service, nil
	case pod.IP != "":
		return pod.IP, nil
	}
	room := a.subnet.half() - gateway - 1
	if len(a.taken) >= int(room) {
		return "", fmt.Errorf("the subnet %s has no address left for pod %s: set a larger subnet in dekube.yaml", a.subnet, pod.Name)
	}
	slot := hash(pod.Namespace+"/"+pod.Name) % room
	for a.taken[slot] {
		slot = (slot + 1) % room
	}
	a.taken[slot], a.used = true, a.subnet
	pod.IP = a.subnet.address(gateway + 1 + slot).String()
	return pod.IP, nil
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
