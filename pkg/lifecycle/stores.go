package lifecycle

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
)

// storeView tells which folders and volumes hold data, at one moment.
type storeView struct {
	*Project
	volumes map[string]docker.Volume
}

func (p *Project) lookAtStores(ctx context.Context) (*storeView, error) {
	volumes, err := p.Engine.Volumes(ctx)
	view := &storeView{p, map[string]docker.Volume{}}
	for _, volume := range volumes {
		view.volumes[volume.Name] = volume
	}
	return view, err
}

// filled takes a folder that is closed to this user, and any volume, for one with data.
func (v *storeView) filled(store string) bool {
	if name := v.Stores[store].Volume; name != "" {
		return v.volumes[name].Name != ""
	}
	folder, err := os.Open(v.path(store))
	if err == nil {
		_, err = folder.Readdirnames(1)
		_ = folder.Close()
	}
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.EOF)
}

// wiped tells whether a store that has held data has lost it. One that a running pod has emptied has not.
func (v *storeView) wiped(store string, containers map[string]*docker.Container) bool {
	if _, known := v.Stores[store]; !known || v.filled(store) {
		return false
	}
	_, err := os.Stat(v.path(store))
	return err != nil || !slices.ContainsFunc(v.Pods, func(pod *inventory.Pod) bool {
		return slices.Contains(pod.Claims, store) && containers[pod.Service].Running()
	})
}

// lastWritten gives the latest sign that some pods have run, or no time. A hook's marks are better
// evidence than data, which the user may have brought along.
func (v *storeView) lastWritten(pods []*inventory.Pod) (last time.Time) {
	note := func(store, file string) {
		if volume := v.volumes[v.Stores[store].Volume]; volume.Name != "" && !v.Stores[store].Foreign {
			last = later(last, volume.CreatedAt)
		} else if info, err := os.Stat(v.path(store + "/" + file)); err == nil && v.Stores[store].Volume == "" {
			last = later(last, info.ModTime())
		}
	}
	marks := false
	for _, pod := range pods {
		for _, m := range pod.Marks {
			marks = marks || pod.InstallHook()
			note(m.Store, m.Path)
		}
	}
	for _, pod := range pods {
		for _, claim := range pod.Claims {
			if v.filled(claim) && !v.Stores[claim].Foreign && (!marks || v.hasUpgraded(pods)) {
				note(claim, ".")
			}
		}
	}
	return last
}

// hasUpgraded tells whether the release of some pods has had another rendering, which may have lacked their hooks.
func (v *storeView) hasUpgraded(pods []*inventory.Pod) bool {
	return !v.Release(pods[0].Release).Changed.IsZero()
}

// noteData records where each release has data: in its claims or, with none, in those of the others,
// or else in its Jobs' marks.
func (p *Project) noteData(ctx context.Context) error {
	view, err := p.lookAtStores(ctx)
	if err != nil {
		return err
	}
	claims := func(pods []*inventory.Pod) (stores []string) {
		for _, pod := range pods {
			stores = append(stores, pod.Claims...)
		}
		return stores
	}
	for name, last := range p.record.Releases {
		pods := p.PodsOf(name)
		var marks []string
		for _, pod := range pods {
			for _, m := range pod.Marks {
				marks = append(marks, m.Store)
			}
		}
		for _, stores := range [][]string{claims(pods), claims(p.Pods), marks} {
			if stores = slices.DeleteFunc(stores, func(store string) bool { return !view.filled(store) }); len(stores) > 0 && len(pods) > 0 {
				slices.Sort(stores)
				last.Filled = slices.Compact(stores)
				break
			}
		}
	}
	return nil
}

// makeStores makes the folders of claims that are missing. Docker would make them for root alone.
func (p *Project) makeStores() {
	for source, store := range p.Stores {
		if dir := p.path(source); store.Volume == "" && store.InUse && !store.Foreign && os.MkdirAll(filepath.Dir(dir), 0o700) == nil && os.Mkdir(dir, 0o755) == nil {
			if above, err := os.Stat(filepath.Dir(dir)); err == nil && above.Mode().Perm()&0o077 == 0 {
				_ = os.Chmod(dir, 0o777) // The folder above keeps other users out.
			}
		}
	}
}

// findsFile looks in a container for anything but folders at storeTarget.
func (p *Project) findsFile(ctx context.Context, mounts []docker.Mount) (bool, error) {
	var found bytes.Buffer
	const script = `find "$1" ! -type d | head -n 1`
	err := p.Engine.Stream(ctx, p.Busybox, mounts, nil, &found, "sh", "-ec", script, "-", storeTarget)
	return found.Len() > 0, err
}

func (p *Project) createVolume(ctx context.Context, store string) error {
	project, err := p.Compose().Model(ctx)
	if err != nil {
		return err
	}
	return p.Engine.CreateVolume(ctx, project, store)
}

// forget makes Jobs run again.
func (p *Project) forget(ctx context.Context, pods []*inventory.Pod) error {
	containers, err := p.containersOf(ctx, pods)
	if err != nil || len(pods) == 0 {
		return err
	}
	for _, pod := range pods {
		delete(p.record.Finished, pod.Service)
	}
	if err := errors.Join(p.stopAll(ctx, containers), p.remove(ctx, containers)); err != nil {
		return err
	}
	const script = `while [ $# -gt 0 ]; do rm -f "$1" "$1.failures"; shift 2; done`
	return p.editMarks(ctx, pods, false, script, func(file, _ string) error { return errors.Join(os.RemoveAll(file), os.RemoveAll(file+".failures")) })
}

// setMarks makes Jobs pass for done.
func (p *Project) setMarks(ctx context.Context, pods []*inventory.Pod) error {
	const script = `while [ $# -gt 0 ]; do mkdir -p "${1%/*}"; [ -s "$1" ] || echo "$2" >"$1"; shift 2; done`
	return p.editMarks(ctx, pods, true, script, func(file, record string) error { return os.WriteFile(file, []byte(record+"\n"), 0o644) })
}

// editMarks changes marks on this machine where it may, and otherwise with a script in a container.
func (p *Project) editMarks(ctx context.Context, pods []*inventory.Pod, adds bool, script string, edit func(file, record string) error) error {
	var mounts []docker.Mount
	var arguments []string
	var view *storeView
	for _, pod := range pods {
		for _, m := range pod.Marks {
			mount := docker.Mount{Type: "volume", Source: p.Stores[m.Store].Volume}
			if mount.Source == "" {
				if mount = (docker.Mount{Type: "bind", Source: p.path(m.Store)}); edit(filepath.Join(mount.Source, m.Path), m.Record) == nil {
					continue
				}
			}
			if view == nil {
				var err error
				if view, err = p.lookAtStores(ctx); err != nil {
					return err
				}
			}
			if mount.Type == "volume" && !view.filled(m.Store) {
				if !adds {
					continue
				} else if err := p.createVolume(ctx, m.Store); err != nil {
					return err
				}
				view = nil
			}
			i := slices.IndexFunc(mounts, func(other docker.Mount) bool { return other.Source == mount.Source })
			if i < 0 {
				i, mount.Target = len(mounts), "/marks/"+strconv.Itoa(len(mounts))
				mounts = append(mounts, mount)
			}
			arguments = append(arguments, mounts[i].Target+"/"+m.Path, m.Record)
		}
	}
	if len(mounts) == 0 {
		return nil
	}
	if err := p.Engine.RunOnce(ctx, p.Busybox, mounts, append([]string{"sh", "-ec", script, "-"}, arguments...)...); err != nil {
		return fmt.Errorf("changing the marks of Jobs: %w", err)
	}
	return nil
}

func (p *Project) containersOf(ctx context.Context, pods []*inventory.Pod) (found []*docker.Container, err error) {
	if len(pods) == 0 {
		return nil, nil
	}
	containers, err := p.Containers(ctx)
	for _, pod := range pods {
		for _, service := range pod.Services() {
			if c := containers[service]; c != nil {
				found = append(found, c)
			}
		}
	}
	return found, err
}
