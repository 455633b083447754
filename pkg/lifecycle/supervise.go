package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/output"
	"dekube/pkg/run"
	"dekube/pkg/source/listed"
)

// supervisor does what needs a kubelet or a controller. It holds the folder's lock only while it
// starts or mends the project, so conversions and `up` work beside it.
type supervisor struct {
	options Options
	engine  *docker.Engine
	timeout time.Duration
	// current is the project as it was last loaded. Nothing changes it.
	current atomic.Pointer[Project]
	saved   time.Time
	// watches has the probes of each run of a container, and due the next time of each CronJob's pod.
	watches map[string]*watch
	due     map[string]*appointment
	// backOffs outlasts a container's runs. stopping holds those that have been told to stop in this run.
	backOffs, stopping sync.Map
	work               sync.WaitGroup
	// mending is held by the one start or repair that is under way.
	mending sync.Mutex
}

// Supervise starts the project as it was last converted, and looks after it until the context ends.
// It leaves the project running.
func (p *Project) Supervise(ctx context.Context, timeout time.Duration) error {
	if p.Deploy != "" {
		return p.notForStacks("supervise", "Swarm itself, which replaces tasks that fail")
	}
	lock := flock.New(p.path(p.private("supervise.lock")))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("%s is supervised already, by another process", p.Name)
	}
	defer func() { _ = lock.Unlock() }()
	ctx, cancel := context.WithCancel(ctx)
	s := &supervisor{options: p.Options, engine: p.Engine, timeout: timeout, watches: map[string]*watch{}, due: map[string]*appointment{}}
	s.options.Width = 0
	defer s.work.Wait()
	defer cancel()
	s.current.Store(p)
	if _, err := p.Containers(ctx); err != nil {
		return err
	}
	p.say("Supervising %s. Stopping this leaves it running.", p.Name)
	changed := make(chan struct{}, 1)
	s.work.Go(func() { s.follow(ctx, p.Name, changed) })
	// The tick goes by the wall clock, which moves on while a machine sleeps.
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		look := false
		select {
		case <-ctx.Done():
			return nil
		case <-changed:
			look = true
		case <-tick.C:
		}
		if s.reload() || look {
			s.look(ctx)
		}
		if now := s.current.Load(); now.Name != p.Name {
			return fmt.Errorf("the project is now named %s: run `%s` again", now.Name, p.command("supervise"))
		}
		s.fireDue(ctx, time.Now())
	}
}

// report says what has failed, unless the supervisor is stopping.
func (s *supervisor) report(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil {
		s.current.Load().say("%s: %v", what, err)
	}
}

// open gives a project of the caller's own.
func (s *supervisor) open() (*Project, error) {
	p, err := Open(s.options)
	if err == nil {
		p.Engine = s.engine
	}
	return p, err
}

// reload tells whether a conversion or `up` has changed the project.
func (s *supervisor) reload() bool {
	old := s.current.Load()
	saved := output.StateChanged(old.root)
	if info, err := os.Stat(old.path(old.private(recordFile))); err == nil {
		saved = later(saved, info.ModTime())
	}
	if saved.Equal(s.saved) {
		return false
	}
	s.saved = saved
	p, err := s.open()
	if err != nil {
		old.say("Going on with the project as it was: %v", err)
		return false
	}
	s.current.Store(p)
	return true
}

// follow starts the project once the engine answers, and mends it whenever the engine has been away.
func (s *supervisor) follow(ctx context.Context, name string, changed chan<- struct{}) {
	for job := s.start; ctx.Err() == nil; _ = sleep(ctx, time.Second) {
		connected := false
		err := s.engine.Follow(ctx, name, func(event docker.Event) {
			if event.Stops() {
				s.stopping.Store(event.Actor.ID, true)
			} else if event.Action == "start" {
				s.stopping.Delete(event.Actor.ID)
			}
			if now := job; !connected {
				connected, job = true, func(ctx context.Context) error { return s.mend(ctx, true) }
				s.inTurn(ctx, now)
			}
			select {
			case changed <- struct{}{}:
			default:
			}
		})
		if connected {
			s.report(ctx, "Waiting", err)
		}
	}
}

func (s *supervisor) inTurn(ctx context.Context, job func(context.Context) error) {
	s.work.Go(func() {
		s.mending.Lock()
		defer s.mending.Unlock()
		s.report(ctx, "The project is not whole", job(ctx))
	})
}

// start runs `up` with no conversion, so that a reboot brings no new version of a chart.
func (s *supervisor) start(ctx context.Context) error {
	up := &Up{Options: s.options, Timeout: s.timeout, Convert: func(context.Context, *run.Deployer) error { return listed.ErrNoInput }}
	p, err := up.Run(ctx)
	if err == nil {
		p.say("%s is ready.", p.Name)
	}
	return err
}

// look finds the containers to probe, and those that have lost their sandbox.
func (s *supervisor) look(ctx context.Context) {
	p := s.current.Load()
	containers, err := p.Containers(ctx)
	if err != nil {
		return // The engine is away, and follow has said so.
	}
	s.watch(ctx, p, containers)
	if len(p.cutOffPods(containers)) > 0 {
		s.inTurn(ctx, func(ctx context.Context) error { return s.mend(ctx, false) })
	}
}

// cutOffPods leaves out the user's own services, which may join any container.
func (p *Project) cutOffPods(containers map[string]*docker.Container) []*docker.Container {
	return slices.DeleteFunc(cutOff(containers), func(c *docker.Container) bool {
		return !slices.ContainsFunc(p.Pods, func(pod *inventory.Pod) bool { return !pod.Finite && slices.Contains(pod.Services(), c.Service()) })
	})
}

// mend starts the pods that are cut off or, if all is set, every pod that has stopped. It makes no
// container, so it brings back no project that is down, and deploys no conversion ahead of its hooks.
func (s *supervisor) mend(ctx context.Context, all bool) error {
	p, err := s.open()
	if err != nil {
		return err
	}
	return p.locked(ctx, func(*output.Folder) error {
		containers, err := p.Containers(ctx)
		broken := p.cutOffPods(containers)
		if err != nil || len(containers) == 0 || !all && len(broken) == 0 {
			return err
		}
		d, err := p.read(ctx, p.Inventory)
		if err != nil {
			return err
		}
		pods := slices.DeleteFunc(slices.Concat(p.Pods, d.sharedUnits(nil)), func(pod *inventory.Pod) bool {
			isBroken := slices.ContainsFunc(broken, func(c *docker.Container) bool { return slices.Contains(pod.Services(), c.Service()) })
			return pod.OnDemand || pod.Finite && !p.isPlumbing(pod) || !all && !isBroken || p.isUsers(pod.Service) && containers[pod.Service].Succeeded()
		})
		if err := p.stopAll(ctx, broken, d.spec); err != nil {
			return err
		}
		// What has been stopped is started again, also if the supervisor is stopping.
		if containers, err = p.Containers(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		bounded, cancel := context.WithTimeout(ctx, s.timeout)
		defer cancel()
		if err = p.newRollout(d.compose, d.spec, pods, containers).run(bounded); err == nil {
			p.say("%s is mended.", p.Name)
		}
		for _, c := range broken {
			if ctx.Err() != nil {
				err = errors.Join(err, p.Engine.Start(context.WithoutCancel(ctx), c))
			}
		}
		return err
	})
}
