package compose

import (
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"dekube/pkg/kube"
	"dekube/pkg/model"
)

const podmanPreamble = "# Written by dekube. On Podman, give Compose this file too. The up command does so by itself.\n"

// podmanFile holds what Podman must be told, and Docker does by itself or would refuse.
type podmanFile struct {
	Services map[string]podmanService `yaml:"services,omitempty"`
	Volumes  map[string]podmanVolume  `yaml:"volumes,omitempty"`
}

type podmanService struct {
	UTS    string   `yaml:"uts,omitempty"`
	User   string   `yaml:"user,omitempty"`
	CapAdd []string `yaml:"cap_add,omitempty,flow"`
}

type podmanVolume struct {
	Options map[string]string `yaml:"driver_opts,flow"`
}

func (p *project) writePodmanFile() error {
	file := podmanFile{Services: map[string]podmanService{}, Volumes: map[string]podmanVolume{}}
	for _, pod := range p.Plan.Pods {
		for _, c := range pod.Containers {
			if service := p.Project.Services[c.Service]; service != nil && service.Origin.Role != model.RoleExtra {
				if keys := p.onPodman(pod, c, service); keys.UTS+keys.User != "" || keys.CapAdd != nil {
					file.Services[c.Service] = keys
				}
			}
		}
	}
	for name, settings := range p.Project.Volumes {
		// Podman's Docker API drops a mount's nocopy, and would fill an emptyDir from the image. It takes
		// a volume for one that needs mounting unless that option comes with an o.
		if strings.HasPrefix(name, model.ScratchPrefix) {
			if file.Volumes[name] = (podmanVolume{map[string]string{"nocopy": "true"}}); settings == nil {
				file.Volumes[name].Options["o"] = "rw"
			}
		}
	}
	if len(file.Services)+len(file.Volumes) == 0 {
		return nil
	}
	var tree yaml.Node
	if err := tree.Encode(file); err != nil {
		return err
	}
	data, err := model.Encode(&tree)
	p.Project.AddFile(model.PodmanFile, append([]byte(podmanPreamble), data...))
	return err
}

func (p *project) onPodman(pod *kube.Pod, c *kube.Container, service *model.Service) (keys podmanService) {
	if p.hasSandboxHostname(pod, service) && !service.Overridden["uts"] {
		if _, named := p.Project.Services[pod.Sandbox].Other["container_name"]; !named {
			keys.UTS = "container:" + projectName + "-" + pod.Sandbox + "-1"
		}
	}
	user, _, _ := strings.Cut(service.User, ":")
	uid, _ := strconv.Atoi(user)
	// Podman mounts an /etc/passwd of its own over the pod's, unless the user's number has a sign.
	if uid > 0 && !service.Overridden["user"] && slices.ContainsFunc(c.Mounts, func(m kube.Mount) bool { return m.Path == "/etc" }) {
		keys.User = "+" + service.User
	}
	// Root has this under containerd. Podman would give it to any other user too.
	if (user == "" || user == "0") && !mustNotBeRoot(pod, c) &&
		len(service.CapDrop) == 0 && service.Privileged != model.True && !slices.Contains(service.CapAdd, "NET_RAW") {
		keys.CapAdd = []string{"NET_RAW"}
	}
	return keys
}
