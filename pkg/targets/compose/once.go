package compose

import (
	"slices"
	"strconv"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/targets/container"
)

// Compose starts every finished one-shot again on each `up`. So the run script wraps the commands of
// init containers and Jobs, and marks their success: an init container's where the sandbox clears
// it for each new pod, and a Job's beside the data that it has worked on.

var runsAgain = report.Code{
	ID: "runs-on-every-up", Severity: report.Warning,
	Title:  "A Job or init container relies on its image's entrypoint, so every `docker compose up` runs it again",
	Remedy: "Give the container a command, unless running it again does no harm.",
}

var marksMount = model.Mount{Source: "dekube-marks", Target: model.ToolsPath + "-marks"}

// recordOption gets the revision of a Job's pod when the project is finished.
const recordOption = "--record="

// guard wraps the commands of one pod.
type guard struct {
	*pod
	// after is the mark of the last init container that stays.
	after string
}

// stays tells whether the pod's init containers keep running after their work. The engine restarts
// only running containers, and after a reboot a volume in memory must be filled again.
func (p *pod) stays() bool { return p.storage.inMemory && !p.Workload.Finite() }

// podMarks gives the mount that holds the marks of the pod's init containers, and their folder.
func (p *pod) podMarks() (m model.Mount, folder string) {
	if m = marksMount; p.stays() {
		m.Source += "." + p.Service
		p.Project.Volumes[m.Source] = container.Tmpfs(0o777, 0, nil)
		return m, m.Target
	}
	p.Project.Volumes[m.Source] = nil
	return m, m.Target + "/" + p.Service
}

func (p *pod) prepareMarks(work *preparation) {
	if !p.onDemand() && slices.ContainsFunc(p.Containers, func(c *kube.Container) bool { return c.Init && !c.Sidecar() && len(c.Command) > 0 }) {
		m, folder := p.podMarks()
		work.mount(m)
		work.step("empty 777 0 %s", folder)
	}
}

// jobMarks gives an option for each file that marks the success of the Job's container. There is
// one with each kind of storage that the project has, so that wiping the data wipes a mark.
func (g *guard) jobMarks(service *model.Service, option string, c *kube.Container) (options []string) {
	p := g.project
	if p.claimsInFolders {
		m := model.Mount{Source: p.Config.Folder("_jobs"), Target: model.ToolsPath + "-jobs"}
		p.Project.DataFolders = append(p.Project.DataFolders, m.Source)
		p.Share(service, m, m.Target)
		options = append(options, option+m.Target+"/"+c.Service)
	}
	if p.claimsInVolumes || !p.claimsInFolders {
		folder := marksMount.Target + "/_jobs"
		p.Project.Volumes[marksMount.Source] = nil
		p.Share(service, marksMount, folder)
		options = append(options, option+folder+"/"+c.Service)
	}
	return options
}

func (g *guard) apply(c *kube.Container, service *model.Service) {
	if g.onDemand() {
		return
	}
	if len(service.Entrypoint) == 0 {
		if service.Origin.OneShot {
			g.Warn(runsAgain, c.Field("command"), "")
		}
		return
	}
	var options []string
	if g.after != "" {
		m, _ := g.podMarks()
		service.Mount(m)
		options = append(options, "--after="+g.after)
	}
	switch {
	case !service.Origin.OneShot:
	case c.Init:
		options = append(options, g.initOptions(c, service)...)
	default:
		options = append(options, g.jobMarks(service, "--mark=", c)...)
	}
	if service.Origin.OneShot && len(service.PostStart) > 0 {
		options = append(options, "--linger")
	}
	if g.Workload.Finite() && service.Origin.OneShot {
		options = append(options, recordOption)
		if tries := g.Tries(); tries > 0 {
			options = append(options, "--tries="+strconv.Itoa(tries))
		}
	}
	if len(options) > 0 {
		service.Entrypoint = slices.Concat([]string{g.Tool(service, "run")}, options, []string{"--"}, service.Entrypoint)
	}
}

func (g *guard) initOptions(c *kube.Container, service *model.Service) []string {
	m, folder := g.podMarks()
	service.Mount(m)
	mark := folder + "/" + c.Name
	options := []string{"--mark=" + mark}
	switch {
	case g.Workload.Finite():
		for _, other := range g.Containers {
			if !other.Init {
				options = append(options, g.jobMarks(service, "--unless=", other)...)
			}
		}
	case g.stays():
		g.after = mark
		service.Origin.OneShot, service.Restart = false, model.UnlessStopped
		service.Healthcheck = &model.Healthcheck{
			Test: []string{"CMD", g.Tool(service, "busybox"), "test", "-e", mark}, Interval: "2s", StartPeriod: "24h",
		}
		options = append(options, "--stay")
	}
	return options
}
