package traefik

import (
	"net"
	"strconv"
	"strings"

	"dekube/pkg/ingress"
	"dekube/pkg/kube"
)

// backend gives the name of the router's Traefik service and, if it stands in labels, the Swarm
// services that hold those.
func (r *router) backend() (name string, holders []string) {
	transport := r.transport()
	if len(r.Shares) == 1 {
		return r.upstream(r.Upstream, transport)
	}
	var shares []tree
	for _, share := range r.Shares {
		name, _ := r.upstream(share.Upstream, transport)
		shares = append(shares, tree{"name": name, "weight": share.Weight})
	}
	r.file.put(shares, "http", "services", r.name, "weighted", "services")
	return r.name + "@file", nil
}

// upstream has Traefik share requests among the tasks behind a Kubernetes Service. Any other
// upstream is reached by its name.
func (r *router) upstream(address, transport string) (name string, holders []string) {
	host, port, _ := net.SplitHostPort(address) // Check has made it so.
	name = r.ctx.Project.Name + "-" + strings.NewReplacer(".", "-", ":", "-").Replace(strings.TrimSuffix(host, ".svc.cluster.local")) +
		"-" + kube.Hash(6, address, r.Scheme, transport)
	balancer := tree{}
	if transport != "" {
		balancer["serversTransport"] = transport
	}
	holders, target := r.tasks(host, port)
	if len(holders) == 0 {
		balancer["servers"] = []tree{{"url": r.Scheme + "://" + address}}
		r.file.put(balancer, "http", "services", name, "loadBalancer")
		return name + "@file", nil
	}
	balancer["server"] = tree{"port": target, "scheme": r.Scheme}
	for _, holder := range holders {
		deploy := r.ctx.Project.Services[holder].Deploy
		if deploy.Labels == nil {
			deploy.Labels = map[string]string{}
		}
		deploy.Labels["traefik.enable"], deploy.Labels[stackLabel] = "true", r.ctx.Project.Name
		balancer.flatten("traefik.http.services."+name+".loadBalancer", deploy.Labels)
		// For a service whose labels have no router, Traefik would make one up, without any restriction.
		tree{"rule": "ClientIP(`255.255.255.255`)", "service": nothing}.flatten("traefik.http.routers."+r.ctx.Project.Name+"-none", deploy.Labels)
	}
	return name + "@swarm", holders
}

// tasks gives the Swarm services behind a port of a Kubernetes Service, if they all have one target port.
func (r *router) tasks(host, port string) (holders []string, target int32) {
	s := r.services[host]
	if s == nil {
		return nil, 0
	}
	number, _ := strconv.ParseInt(port, 10, 32)
	for _, pod := range s.Backends {
		own := int32(number)
		for _, p := range s.Spec.Ports {
			if !s.Headless() && kube.IsTCP(p.Protocol) && p.Port == int32(number) {
				own = s.TargetPort(p, pod)
			}
		}
		service := r.ctx.Project.Services[pod.Service]
		if service == nil || service.Deploy == nil || own == 0 || target != 0 && own != target {
			return nil, 0
		}
		holders, target = append(holders, pod.Service), own
	}
	return holders, target
}

// transport gives the name of the settings for an HTTPS upstream.
func (r *router) transport() string {
	if r.Scheme != ingress.SchemeHTTPS {
		return ""
	}
	credentials := r.credentials[r.Route]
	settings := tree{"insecureSkipVerify": credentials.CA == nil}
	if name := r.ServerSNI; name != "" {
		settings["serverName"] = name
	} else if credentials.CA != nil { // Traefik connects to a task's address, which no certificate names.
		settings["serverName"], _, _ = net.SplitHostPort(r.Upstream)
	}
	if credentials.CA != nil {
		settings["rootCAs"] = []string{pem(credentials.CA)}
	}
	if pair := credentials.Client; pair != nil {
		settings["certificates"] = []tree{{"certFile": pem(pair.Certificate), "keyFile": pem(pair.Key)}}
	}
	name := r.ctx.Project.Name + "-" + kube.Hash(8, r.Source.Namespace, r.Upstream, r.ServerSNI, r.ServerCASecret, r.ClientSecret)
	r.file.put(settings, "http", "serversTransports", name)
	return name + "@file"
}
