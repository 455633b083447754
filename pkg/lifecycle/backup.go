package lifecycle

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dekube/pkg/backup"
	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/lock"
	"dekube/pkg/output"
)

// storeTarget is where the container that packs or unpacks a store has it.
const storeTarget = "/store"

// Backup writes the claims, the Jobs' marks and the saved state to a new file. What has one of them
// mounted is stopped meanwhile.
func (p *Project) Backup(ctx context.Context, file string) error {
	if p.Deploy != "" {
		return p.notForStacks("backup", "tar on each node")
	}
	if err := p.NeedsInventory(); err != nil {
		return err
	}
	return p.locked(ctx, func(folder *output.Folder) (err error) {
		view, err := p.lookAtStores(ctx)
		if err != nil {
			return err
		}
		stores := slices.DeleteFunc(p.dataStores(folder.Lock), func(source string) bool { return !view.filled(source) })
		if absolute, _ := filepath.Abs(file); slices.ContainsFunc(stores, func(source string) bool { return within(absolute, p.path(source)) }) {
			return fmt.Errorf("%s is inside a claim, and so would be in its own backup: name a file elsewhere", file)
		}
		out, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s exists, and a backup never replaces a file: give another name", file)
		} else if err != nil {
			return fmt.Errorf("%w: name a file in a folder that you may write to", err)
		}
		resume, err := p.pause(ctx, stores)
		if err == nil {
			err = p.pack(ctx, out, folder, stores)
		}
		if err = errors.Join(err, out.Close()); err != nil {
			return errors.Join(fmt.Errorf("no backup was written: %w", err), os.Remove(file), resume())
		}
		p.say("Wrote %s. It holds the project's data and passwords: keep it out of git.", file)
		return resume()
	})
}

// dataStores lists the folders and volumes that a backup is of: those in use, and the folders of claims
// that may come back. One inside another goes with that.
func (p *Project) dataStores(l *lock.Lock) []string {
	stores := map[string]bool{}
	for source, store := range p.Stores {
		stores[source] = store.InUse && !store.Foreign
	}
	for _, pod := range p.Pods {
		for _, source := range pod.Claims {
			stores[source] = true
		}
	}
	for _, claim := range l.Claims {
		for _, source := range claim.Folders {
			stores[source] = true
		}
	}
	maps.DeleteFunc(stores, func(_ string, wanted bool) bool { return !wanted })
	return slices.DeleteFunc(slices.Sorted(maps.Keys(stores)), func(source string) bool {
		for i := range source {
			if source[i] == '/' && stores[source[:i]] {
				return true
			}
		}
		return false
	})
}

// within tells whether a path of this machine is a folder, or lies in it.
func within(name, folder string) bool {
	return strings.HasPrefix(name+string(filepath.Separator), folder+string(filepath.Separator))
}

func (p *Project) mountOf(source string) []docker.Mount {
	if volume := p.Stores[source].Volume; volume != "" {
		return []docker.Mount{{Type: "volume", Source: volume, Target: storeTarget}}
	}
	return []docker.Mount{{Type: "bind", Source: p.path(source), Target: storeTarget}}
}

// pack reads each store in a container, since its files belong to containers' users.
func (p *Project) pack(ctx context.Context, out *os.File, folder *output.Folder, stores []string) error {
	saved, err := folder.State.Bytes()
	if err != nil {
		return err
	}
	buffer := bufio.NewWriter(out)
	err = backup.Write(buffer, backup.Header{Stores: stores, State: saved, Deployed: p.record.saved}, func(i int, to io.Writer) error {
		return p.Engine.Stream(ctx, p.Busybox, p.mountOf(stores[i]), nil, to, "tar", "-c", "-f", "-", "-C", storeTarget, ".")
	})
	return errors.Join(err, buffer.Flush(), out.Sync())
}

// pause stops the containers that have one of the stores mounted, and returns what starts them again,
// also after a failure. A sandbox stays: it writes nothing once it is ready, and holds its pod's address.
func (p *Project) pause(ctx context.Context, stores []string) (resume func() error, err error) {
	resume = func() error { return nil }
	all, err := p.allContainers(ctx)
	if err != nil {
		return resume, err
	}
	var spec *docker.Model
	if slices.ContainsFunc(all, (*docker.Container).Active) {
		if spec, err = p.Compose().Model(ctx); err != nil {
			return resume, err
		}
	}
	writers := slices.DeleteFunc(all, func(c *docker.Container) bool {
		isHelper := slices.ContainsFunc(p.Pods, func(pod *inventory.Pod) bool { return slices.Contains(pod.Helpers, c.Service()) })
		return !c.Active() || isHelper || !slices.ContainsFunc(stores, func(source string) bool { return p.mounts(c, spec, source) })
	})
	if i := slices.IndexFunc(writers, (*docker.Container).OneOff); i >= 0 {
		return resume, fmt.Errorf("a `docker compose run` of %s is using the data, and could not be started again: wait for it, or stop it", writers[i].Service())
	}
	if len(writers) == 0 {
		return resume, nil
	}
	var names []string
	for _, c := range writers {
		names = append(names, c.Service())
	}
	p.say("Stopping %s meanwhile.", list(slices.Sorted(slices.Values(names))))
	return func() error { return p.resume(ctx, spec, writers) }, p.stopAll(ctx, writers, spec)
}

// mounts tells whether a container has a store, or a part of it. Docker Desktop reports other paths
// than it was given, so the service's definition counts too.
func (p *Project) mounts(c *docker.Container, spec *docker.Model, source string) bool {
	volume, folder := p.Stores[source].Volume, p.path(source)
	for _, m := range c.Mounts {
		if volume != "" && m.Name == volume || volume == "" && within(m.Source, folder) {
			return true
		}
	}
	if service := spec.Services[c.Service()]; service != nil && volume == "" {
		for _, m := range service.Volumes {
			if within(m.Source, folder) {
				return true
			}
		}
	}
	return false
}

// resume starts containers again, in their order and with their hooks, and waits for them. An interrupt
// must not leave them down.
func (p *Project) resume(ctx context.Context, spec *docker.Model, stopped []*docker.Container) (err error) {
	const patience = 2 * time.Minute
	ctx = context.WithoutCancel(ctx)
	containers := map[string]*docker.Container{}
	for _, c := range stopped {
		if containers[c.Service()], err = p.Engine.Inspect(ctx, c.ID); err != nil {
			return err
		}
	}
	pods := slices.DeleteFunc(units(p.Inventory), func(pod *inventory.Pod) bool {
		return !slices.ContainsFunc(pod.Services(), func(service string) bool { return containers[service] != nil })
	})
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err = p.newRollout(p.Compose(), spec, pods, containers).run(waiting)
	// What the inventory does not know, or has waited in vain for another, starts all the same.
	for _, c := range containers {
		if now, failed := p.Engine.Inspect(ctx, c.ID); failed == nil && !now.Active() && now.State.StartedAt.Equal(c.State.StartedAt) {
			err = errors.Join(err, p.Engine.Start(ctx, now))
		}
	}
	return err
}
