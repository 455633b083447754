package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/inventory"
	"dekube/pkg/local"
	"dekube/pkg/model"
)

var (
	// podOnly matches the variables that dekube gives a container, and that would mislead a program on the host.
	podOnly = regexp.MustCompile(`^(HOSTNAME=|KUBERNETES_SERVICE_(HOST|PORT)=|(?i:(https?|ftp|all)_proxy)=$)`)
	// variableName matches what a dotenv file can have before the equals sign.
	variableName = regexp.MustCompile(`^[\w.-]+$`)
)

// Workloads lists the names that Env takes.
func (p *Project) Workloads() (names []string) {
	for _, pod := range p.Pods {
		names = append(names, pod.Service)
	}
	return names
}

// Env gives the variables of a workload's main container, as a dotenv file for this machine.
func (p *Project) Env(ctx context.Context, workload string) (string, error) {
	if p.Deploy != "" {
		return "", p.notForStacks("env", "docker service inspect")
	}
	spec, err := p.Compose().Model(ctx)
	if err != nil {
		return "", p.masked(err)
	}
	i := slices.IndexFunc(p.Pods, func(pod *inventory.Pod) bool { return pod.Service == workload })
	if i < 0 || spec.Services[workload] == nil {
		return "", fmt.Errorf("there is no workload %q: the nearest is %q", workload, config.Nearest(workload, p.Workloads()))
	}
	view := local.View{Namespace: p.Pods[i].Namespace, Host: p.Host, Services: p.Services, Folders: map[string]string{}}
	for _, s := range view.Services {
		for port, own := range s.Ports { // A second copy has other ports.
			s.Ports[port] = cmp.Or(int32(p.record.Ports[int(own)]), own)
		}
	}
	for _, m := range spec.Services[workload].Volumes {
		if m.Type == "bind" && !strings.HasPrefix(m.Target, model.ToolsPath) && !strings.HasPrefix(m.Source, p.path(model.SupportFolder+"/resolver")) {
			view.Folders[m.Target] = m.Source
		}
	}
	variables := map[string]string{}
	for name, value := range spec.Services[workload].Environment {
		if !variableName.MatchString(name) {
			p.say("The variable %q is left out, since no dotenv file can have that name.", name)
		} else if value != nil && !podOnly.MatchString(name+"="+*value) {
			variables[name] = *value
		}
	}
	variables, problems := view.Translate(variables)
	for _, problem := range problems {
		p.say("%s", problem)
	}
	return local.Dotenv(variables), nil
}
