package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/docker"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/run"
	"dekube/pkg/source/listed"
	"dekube/pkg/state"
	"dekube/pkg/targets/container"
)

// A second copy has its own passwords, claims, subnet and ports, all under the state's folder.

const copyStateFile = "state.json"

// copyState gives the copy's own state. A new one has only the values that the first copy remembers.
func (p *Project) copyState(first *state.State) (_ *state.State, err error) {
	data, err := os.ReadFile(p.path(p.private(copyStateFile)))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.state, err = state.New(), nil
		p.state.Take(first, listed.StateEntry)
	case err == nil:
		p.state, err = state.Parse(data)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", p.path(p.private(copyStateFile)), err)
	}
	return p.state, nil
}

func (p *Project) saveCopyState() error {
	data, err := p.state.Bytes()
	if err = errors.Join(err, p.makePrivate(p.private(""))); err != nil {
		return err
	}
	return output.WriteFiles(p.path(p.private("")), map[string]model.File{copyStateFile: {Data: data, Mode: 0o600}})
}

func (u *upper) renderCopy(ctx context.Context, variant run.Variant) (*run.Rendering, error) {
	first := u.candidate.Rendering
	if network := first.Project.Networks[model.DefaultNetwork]; network != nil && network.External {
		return nil, fmt.Errorf("two copies on the network %s would answer to the same names: remove network from %s", network.Name, config.FileName)
	}
	if err := u.chooseSubnet(ctx); err != nil {
		return nil, err
	}
	if err := u.choosePorts(ctx, first.Project); err != nil {
		return nil, err
	}
	data, firstRoot := "./"+u.private("data"), ""
	variant.Settings = func(cfg *config.Config) {
		firstRoot = cfg.VolumeRoot
		cfg.Name, cfg.Subnet, cfg.VolumeRoot, cfg.Volumes = u.Copy, u.record.Subnet, data, maps.Clone(cfg.Volumes)
		for key, volume := range cfg.Volumes {
			if cfg.Volumes[key] = (config.Volume{}); volume.HostPath != "" {
				cfg.Volumes[key] = config.Volume{HostPath: container.PartName(key)}
			}
		}
		for port, host := range map[int32]*uint16{80: &cfg.IngressPorts.HTTP, 443: &cfg.IngressPorts.HTTPS} {
			*host = uint16(u.record.Ports[int(cfg.IngressPorts.For(port))])
		}
	}
	variant.Edit = func(project *model.Project) {
		// Overrides and the user's own services name the first copy's folders as they are.
		moves := map[string]string{firstRoot: data, "./" + model.StateFolder + "/pods": "./" + u.private("pods")}
		for _, service := range project.Services {
			_ = service.Set("container_name", nil) // Any key can be removed.
			for i, m := range service.Volumes {
				for from, to := range moves {
					if rest, under := strings.CutPrefix(m.Source+"/", from+"/"); under && !strings.HasPrefix(m.Source, "./"+copiesFolder) && len(first.FilesUnder(strings.TrimPrefix(m.Source, "./"))) == 0 {
						service.Volumes[i].Source = strings.TrimSuffix(to+"/"+rest, "/")
					}
				}
			}
		}
	}
	variant.Ports = u.record.Ports
	return u.candidate.Render(variant)
}

func (u *upper) chooseSubnet(ctx context.Context) error {
	networks, err := u.Engine.Networks(ctx)
	var taken []netip.Prefix
	for _, network := range networks {
		if network.Labels.Project() != u.Copy {
			taken = append(taken, network.Subnets()...)
		}
	}
	free := func(subnet netip.Prefix) bool { return !slices.ContainsFunc(taken, subnet.Overlaps) }
	if subnet, invalid := netip.ParsePrefix(u.record.Subnet); err != nil || invalid == nil && free(subnet) {
		return err
	}
	// No project's default is in this range.
	for i := range 64 * 8 {
		if subnet := netip.PrefixFrom(netip.AddrFrom4([4]byte{10, byte(240 + i/64), byte(i % 64 * 4), 0}), 22); free(subnet) {
			u.record.Subnet = subnet.String()
			return nil
		}
	}
	return errors.New("no subnet is left from 10.240.0.0 to 10.247.255.255: remove unused networks with `docker network prune`")
}

// choosePorts gives each port of the first copy another, which stays the same for as long as it is free.
func (u *upper) choosePorts(ctx context.Context, project *model.Project) error {
	published, err := u.Engine.Ports(ctx)
	if err != nil {
		return err
	}
	taken, ours := map[int]bool{}, map[int]bool{}
	for _, port := range published {
		taken[port.Number], ours[port.Number] = port.Project != u.Copy, port.Project == u.Copy
	}
	var wanted []int
	for _, service := range project.Services {
		for _, port := range service.Ports {
			for number, last := port.Host.Range(); number > 0 && number <= last; number++ {
				wanted, taken[int(number)] = append(wanted, int(number)), true
			}
		}
	}
	slices.Sort(wanted)
	wanted = slices.Compact(wanted)
	claim := func(port int) bool {
		free := port > 0 && !taken[port] && (ours[port] || canListen(ctx, port))
		taken[port] = true
		return free
	}
	chosen := map[int]int{}
	for _, port := range wanted {
		if last := u.record.Ports[port]; claim(last) {
			chosen[port] = last
		}
	}
	const lowest, span = 10000, 20000
	for _, port := range wanted {
		for i := 0; chosen[port] == 0; i++ {
			if next := lowest + (port+i)%span; claim(next) {
				chosen[port] = next
			} else if i == span {
				return fmt.Errorf("no port from %d to %d is free", lowest, lowest+span-1)
			}
		}
	}
	u.record.Ports = chosen
	return nil
}

func canListen(ctx context.Context, port int) bool {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+strconv.Itoa(port))
	return err == nil && listener.Close() == nil
}

// checkPorts refuses a port that another container has, before anything changes.
func (u *upper) checkPorts(ctx context.Context) error {
	if u.next == nil {
		return nil // The start says the same.
	}
	published, err := u.Engine.Ports(ctx)
	published = slices.DeleteFunc(published, func(port docker.Port) bool { return port.Project == u.Name })
	everywhere := func(ip string) bool { return ip == "" || net.ParseIP(ip).IsUnspecified() }
	for _, name := range u.next.Project.ServiceNames() {
		service := u.next.Project.Services[name]
		for _, port := range service.Ports {
			first, last := port.Host.Range()
			for _, other := range published {
				if len(service.Profiles) == 0 && int(first) <= other.Number && other.Number <= int(last) && port.TCP() == (other.Protocol == "tcp") &&
					(other.IP == port.HostIP || everywhere(other.IP) || everywhere(port.HostIP)) {
					return u.portTaken(name, strconv.Itoa(other.Number), "the container "+other.Container)
				}
			}
		}
	}
	return err
}

// portSetting says how the port of a service is chosen.
func (p *Project) portSetting(service string) string {
	switch p.Shared[service].Role {
	case model.RoleProxy:
		return "ingress_ports: {http: 8080, https: 8443}"
	case model.RoleExtra:
		return "ports under services"
	}
	return `publish: ["HOSTPORT:SERVICE:PORT"]`
}
