// Package local lets a workload run on the user's machine: its pod becomes a relay to it, and its
// variables are worded as that machine reaches things.
package local

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/model"
)

// The pod's half and the host's half meet at a socket in a volume. So a program that listens only on
// 127.0.0.1 is reached, and no port is opened to anything but the project.
const (
	folder = model.ToolsPath + "-local"
	socket = folder + "/run/socket"

	// There are no health checks, and no limits that a breakpoint would run into.
	settings = `# Written by dekube.
global
  maxconn 1000
  hard-stop-after 1s

defaults
  mode tcp
  timeout connect 3s
  timeout client 24d
  timeout server 24d
  retries 1
  option redispatch 1

listen local
`
	// On Docker Desktop the host's network is that of its virtual machine, and the name leads to the real one.
	hostSide = `  bind ` + socket + ` mode 666
  balance first
  server loopback 127.0.0.1:%[1]d
  server desktop host.docker.internal:%[1]d init-addr libc,none
`
)

// Apply puts a relay in the place of the main container of each workload under local.
func Apply(project *model.Project, cluster *kube.Cluster, cfg *config.Config, oneHost bool) error {
	for _, name := range slices.Sorted(maps.Keys(cfg.Local)) {
		var known []string
		for _, w := range cluster.Workloads {
			known = append(known, w.Name)
		}
		i, keys := slices.Index(known, name), []string{"local", name}
		switch {
		case !oneHost:
			return cfg.Errorf(keys, "a stack's nodes cannot reach this machine: remove this key")
		case i < 0:
			return cfg.Errorf(keys, "no workload that runs has this name: the nearest is %q", config.Nearest(name, known))
		case cluster.Workloads[i].Finite():
			return cfg.Errorf(keys, "it runs to completion, and serves nothing: list it under exclude instead")
		}
		if err := relay(project, cfg, cluster.Workloads[i]); err != nil {
			return cfg.Errorf(keys, "%v", err)
		}
	}
	return nil
}

func relay(project *model.Project, cfg *config.Config, w *kube.Workload) error {
	shared := model.Mount{Source: "local." + w.Name, Target: folder + "/run"}
	project.Volumes[shared.Source] = nil
	runHAProxy := func(service *model.Service, name, text string) {
		source := project.AddFile(model.SupportFolder+"/local/"+name+".cfg", []byte(settings+text))
		service.Image, service.User, service.Restart = cfg.HelperImages.HAProxy, "0", model.UnlessStopped
		service.Entrypoint = []string{"haproxy", "-W", "-db", "-f", folder + "/haproxy.cfg"}
		service.Mount(shared)
		service.Mount(model.Mount{Source: source, Target: folder + "/haproxy.cfg", ReadOnly: true})
	}
	host := &model.Service{NetworkMode: "host", ExtraHosts: model.Hosts{"host.docker.internal": {"host-gateway"}}, Origin: model.Origin{Role: model.RoleHelper}}
	name := project.Add(w.Name+"-host", host)
	runHAProxy(host, name, fmt.Sprintf(hostSide, cfg.Local[w.Name]))
	for _, pod := range w.Pods {
		service, text := project.Services[pod.Service], ""
		for _, port := range ports(pod) {
			text += fmt.Sprintf("  bind :%d\n", port)
		}
		switch {
		case service == nil:
			continue
		case text == "":
			text = fmt.Sprintf("  bind :%d\n", cfg.Local[w.Name])
		}
		if pod.OnHostNetwork() {
			return errors.New("its pod has this machine's ports already: take it off allow_host_access")
		}
		// Its variables and mounts stay, for the env command.
		service.Command, service.WorkingDir, service.PullPolicy, service.StopSignal, service.MemLimit = nil, "", "", "", ""
		service.Healthcheck, service.CapDrop = nil, nil
		delete(service.Other, "build")
		delete(service.Other, "develop")
		runHAProxy(service, pod.Service, text+"  server host "+socket+"\n")
		service.After(name, model.Started)
	}
	return nil
}

// ports lists those that the main container declares, or that a Service expects of it.
func ports(pod *kube.Pod) (all []int32) {
	others := map[int32]bool{0: true}
	for _, c := range pod.Containers {
		for _, port := range c.Ports {
			if others[port.ContainerPort] = others[port.ContainerPort] || c != pod.Main() && (!c.Init || c.Sidecar()); c == pod.Main() && kube.IsTCP(port.Protocol) {
				all = append(all, port.ContainerPort)
			}
		}
	}
	for _, s := range pod.Services {
		for _, port := range s.Spec.Ports {
			if kube.IsTCP(port.Protocol) {
				all = append(all, s.TargetPort(port, pod))
			}
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(port int32) bool { return others[port] })
}
