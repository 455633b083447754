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

var deadlineLost = report.Code{
	ID: "deadline-lost", Severity: report.Warning,
	Title:  "Plain Compose holds activeDeadlineSeconds only for a container that has a command and runs to completion",
	Remedy: "Give the container a command, or start the project with the up command, which stops any Job at its deadline.",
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
	options := g.deadlines(c, service)
	switch {
	case g.onDemand():
	case len(service.Entrypoint) > 0:
		options = append(options, g.markOptions(c, service)...)
	case service.Origin.OneShot:
		g.Warn(runsAgain, c.Field("command"), "")
	}
	if len(options) > 0 {
		service.Entrypoint = slices.Concat([]string{g.Tool(service, "run")}, options, []string{"--"}, service.Entrypoint)
	}
}

// deadlines gives the options that stop a container at activeDeadlineSeconds.
func (g *guard) deadlines(c *kube.Container, service *model.Service) (options []string) {
	all, each := g.Workload.Deadline(), g.Workload.TryDeadline()
	if all+each > 0 && (len(service.Entrypoint) == 0 || !g.Workload.Finite()) {
		g.Warn(deadlineLost, c.Field("command"), "")
		return nil
	}
	if all > 0 && service.Origin.OneShot {
		options = append(options, "--deadline="+strconv.FormatInt(all, 10))
	}
	if each > 0 && service.Origin.OneShot {
		options = append(options, "--each="+strconv.FormatInt(each, 10))
	}
	if grace := g.Spec.TerminationGracePeriodSeconds; len(options) > 0 && grace != nil {
		options = append(options, "--grace="+strconv.FormatInt(max(*grace, 0), 10))
	}
	return options
}

// watchClaims has the Job note which of its claims it has left data in. The installer takes its mark
// away if it finds one of those empty.
func (g *guard) watchClaims(c *kube.Container) (options []string) {
	for _, m := range c.Mounts {
		if claim := m.Volume.Claim; claim != nil {
			name, source := claim.Namespace+"_"+claim.Name, g.Plan.Storage[claim].Source
			g.Installer().Mount(model.Mount{Source: source, Target: "/claims/" + name, ReadOnly: true, NoCopy: !model.IsBind(source)})
			options = append(options, "--claim="+name+":"+m.Path)
		}
	}
	return options
}

func (g *guard) markOptions(c *kube.Container, service *model.Service) []string {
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
		options = append(options, g.watchClaims(c)...)
	}
	if service.Origin.OneShot && len(service.PostStart) > 0 {
		options = append(options, "--linger")
	}
	if g.Workload.Finite() && service.Origin.OneShot {
		options = append(options, recordOption)
		if w := g.Workload; w.RunsOnInstall() && !w.RunsOnUpgrade() {
			options = append(options, "--once")
		}
		if tries := g.Tries(); tries > 0 {
			options = append(options, "--tries="+strconv.Itoa(tries))
		}
	}
	return options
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
