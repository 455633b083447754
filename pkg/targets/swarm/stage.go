package swarm

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"dekube/pkg/kube"
	"dekube/pkg/model"
	"dekube/pkg/scripts"
	"dekube/pkg/targets/container"
)

// Swarm has no start order, so a pod that needs one has a stage: a helper service, and a volume of
// marks on the one node where all the pod's services run. The helper prepares the volumes and
// leaves a mark; each init container waits for the mark before it and leaves its own; the main
// container waits for the last. Replicas have volumes of their own, by their slot.

const marksPath = "/.dekube-marks"

// spareAttempts are added to those of a Job that has a stage: Swarm also counts each start that
// came before the tools or the last mark.
const spareAttempts = 30

type stage struct {
	*pod
	helper *model.Service
	steps  []string
}

func (p *pod) needsStage() bool {
	user, _ := p.RunAs(p.Main())
	ownsClaims := ptr.Deref(user, 0) != 0 || p.Security().FSGroup != nil
	// A Job that waits needs marks, to tell its own failures from starts that came too early.
	inOrder := p.project.hooks.awaited[p.Workload] || p.Workload.Finite() && p.project.hooks.after[p.Workload] != nil
	return inOrder || len(p.Containers) > 1 || ownsClaims && p.hasLocalClaim() || slices.ContainsFunc(p.Volumes, p.needsDisk)
}

// needsDisk tells whether an emptyDir looks too large for memory.
func (p *pod) needsDisk(v *kube.Volume) bool {
	const large = 1 << 30
	return v.EmptyDir != nil && v.EmptyDir.Medium == corev1.StorageMediumDefault &&
		(p.Workload.StatefulSet != nil || v.EmptyDir.SizeLimit != nil && v.EmptyDir.SizeLimit.Value() >= large)
}

func (p *pod) newStage() *stage {
	s := &stage{pod: p, helper: &model.Service{
		Image:  p.Config.HelperImages.Busybox,
		Origin: model.Origin{Role: model.RoleHelper, Object: p.Workload.Object.Subject(), Pod: p.Service},
	}}
	p.Project.Add(p.Service+"-prepare", s.helper)
	return s
}

func (s *stage) step(format string, args ...any) {
	s.steps = append(s.steps, fmt.Sprintf(format, args...))
}

// permit has the helper open a volume to the pod's containers.
func (s *stage) permit(volume string) {
	before := len(s.helper.Volumes)
	if s.helper.Mount(model.Mount{Source: volume, Target: "/volumes/" + volume, NoCopy: true}); len(s.helper.Volumes) == before {
		return
	}
	id := func(n *int64) string {
		if n == nil {
			return "-"
		}
		return strconv.FormatInt(*n, 10)
	}
	user, _ := s.RunAs(s.Main())
	s.step("permit %s %s open /volumes/%s", id(user), id(s.Security().FSGroup), volume)
}

// finish puts the containers in order.
func (s *stage) finish(deploy model.Deploy) {
	// Memory is lost at a reboot, so then the marks are too, and all the services start again.
	inMemory := len(s.Containers) > 1 && slices.ContainsFunc(s.Volumes, func(v *kube.Volume) bool {
		return v.EmptyDir != nil && v.EmptyDir.Medium != corev1.StorageMediumDefault
	})
	var settings map[string]any
	if inMemory {
		settings = container.Tmpfs(0o777, 0, nil)
	}
	marks := model.Mount{Source: s.scratch("_marks", settings), Target: marksPath}
	s.helper.Mount(marks)
	s.step("permit - - open %s", marksPath)
	if name := s.awaitedName(); name != "" {
		s.step("resolve %s", name)
	}
	// No container's name has an underscore.
	last := marksPath + "/_prepared"
	s.step("mark %s", last)
	for _, c := range s.Containers {
		mark := marksPath + "/" + c.Name
		s.wait(c, marks, last, mark, inMemory)
		if last = mark; c.Init && s.split(c, mark) {
			last = marksPath + "/_" + c.Name + "_split"
			s.step("mark %s", last)
		}
	}
	announces := s.project.hooks.awaited[s.Workload]
	if announces {
		s.announce(last)
	}
	s.helper.Restart, s.helper.Origin.OneShot = onFailure, true
	if inMemory || announces {
		s.step("hold")
		s.helper.Restart, s.helper.Origin.OneShot = model.UnlessStopped, false
	}
	scripts.Mount(s.Project, s.helper, "permissions")
	s.helper.Command = append([]string{"sh", scripts.Mount(s.Project, s.helper, "stage")}, s.steps...)
	s.helper.Deploy = &deploy
}

// split has the helper copy what an init container has put into a whole emptyDir to the volumes that
// stand for its parts. It tells whether there are any.
func (s *stage) split(c *kube.Container, mark string) bool {
	var steps []string
	for _, whole := range c.Mounts {
		if whole.Volume.EmptyDir == nil || whole.SubPath != "" || whole.ReadOnly {
			continue
		}
		for _, other := range s.Containers {
			for _, part := range other.Mounts {
				if part.Volume == whole.Volume && part.SubPath != "" {
					steps = append(steps, fmt.Sprintf("split /volumes/%s /volumes/%s/%s", s.emptyDir(part.Volume, part.SubPath), s.emptyDir(part.Volume, ""), part.SubPath))
				}
			}
		}
	}
	if slices.Sort(steps); len(steps) > 0 {
		s.step("await %s", mark)
		s.steps = append(s.steps, slices.Compact(steps)...)
	}
	return len(steps) > 0
}

// wait makes a container wait for one mark and, if it runs to completion, leave another.
func (s *stage) wait(c *kube.Container, marks model.Mount, after, mark string, inMemory bool) {
	service := s.services[c]
	tries := s.Tries()
	// A Job that runs on demand finds the marks and the tools there, and must run each time.
	once := service.Origin.OneShot && len(s.Workload.Profiles()) == 0
	if once && tries > 0 {
		service.Restart = onFailure + ":" + strconv.Itoa(tries+spareAttempts)
	}
	s.gate(service, marks, after)
	switch {
	case !once:
	case len(service.Entrypoint) == 0 && tries > 0:
		s.Warn(lost, c.Field("command"), "without one, a failing Job is tried up to %d times more than backoffLimit says", spareAttempts)
	case len(service.Entrypoint) == 0:
	case tries > 0:
		s.wrap(service, "--mark="+mark, "--tries="+strconv.Itoa(tries), "--final")
	case c.Init && inMemory && !s.Workload.Finite():
		s.wrap(service, "--mark="+mark, "--stay")
		service.Restart, service.Origin.OneShot = model.UnlessStopped, false
	default:
		s.wrap(service, "--mark="+mark)
	}
}

// gate keeps a container from running until a file is in a volume of marks.
func (p *pod) gate(service *model.Service, marks model.Mount, file string) {
	service.Deploy.UpdateConfig.FailureAction = keepGoing
	if len(service.Entrypoint) > 0 {
		service.Mount(marks)
		p.wrap(service, "--after="+file)
		return
	}
	// Nothing can run before the image's own entrypoint. But the runtime cannot make a mount point
	// in a read-only volume, so the start fails, and is tried again, until the file is there.
	marks.ReadOnly = true
	service.Mount(marks)
	service.Mount(model.Mount{Source: p.Project.AddFile(model.SupportFolder+"/mark", []byte("ready\n")), Target: file, ReadOnly: true})
}
