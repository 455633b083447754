package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/output"
	"dekube/pkg/source/listed"
)

// Down stops and removes every container of the project, and its networks.
func (p *Project) Down(ctx context.Context) error {
	return p.locked(ctx, func(*output.Folder) error { return p.down(ctx) })
}

func (p *Project) down(ctx context.Context) error {
	if p.Deploy != "" {
		return p.removeStack(ctx)
	}
	containers, err := p.allContainers(ctx)
	if err != nil {
		return err
	}
	var spec *docker.Model
	if slices.ContainsFunc(containers, (*docker.Container).Active) {
		spec, _ = p.Compose().Model(ctx) // A project that Compose cannot read still stops, with no preStop hooks.
	}
	if err := p.stopAll(ctx, containers, spec); err != nil {
		return err
	}
	if err := p.remove(ctx, containers); err != nil {
		return err
	}
	networks, err := p.Engine.Networks(ctx)
	for _, network := range networks {
		if network.Labels.Project() == p.Name {
			if err := p.Engine.RemoveNetwork(ctx, network.ID); err != nil {
				p.say("The network %s stays: %v", network.Name, err)
			}
		}
	}
	if err = errors.Join(err, p.noteData(ctx)); err == nil && len(p.record.saved) > 0 {
		err = p.save()
	}
	if err == nil {
		p.say("%s is down.", p.Name)
	}
	return err
}

// Data lists what DeleteData would delete, and what it would leave since dekube has not made it.
func (p *Project) Data(ctx context.Context) (ours, foreign []string, err error) {
	view, err := p.lookAtStores(ctx)
	for _, source := range slices.Sorted(maps.Keys(p.Stores)) {
		store, name := p.Stores[source], filepath.Join(p.Dir, source)
		if store.Volume != "" {
			name = "the volume " + store.Volume
		} else if !filepath.IsLocal(source) {
			name = p.path(source)
		}
		switch {
		case err != nil || !view.filled(source):
		case store.Foreign || store.Volume != "" && view.volumes[store.Volume].Labels.Project() != p.Name:
			foreign = append(foreign, name)
		default:
			ours = append(ours, name)
		}
	}
	return ours, foreign, err
}

// DeleteData takes the project down, and deletes its claims, its Jobs' marks and its generated values.
func (p *Project) DeleteData(ctx context.Context) error {
	if p.Deploy != "" {
		return p.notForStacks("down --data", "docker volume rm on each node, after `"+p.command("down")+"`")
	}
	return p.locked(ctx, func(folder *output.Folder) error {
		if err := p.down(ctx); err != nil {
			return err
		}
		_, foreign, err := p.Data(ctx)
		if err != nil {
			return err
		}
		if err := errors.Join(p.deleteVolumes(ctx), p.deleteFolders(ctx)); err != nil {
			return err
		}
		if len(foreign) > 0 {
			// Their databases still have the passwords.
			p.say("The data is deleted, except for what dekube has not made: %s. The generated passwords stay for that.", strings.Join(foreign, ", "))
			return nil
		}
		if p.Copy == "" {
			err = p.forgetValues(folder)
		}
		if err == nil {
			p.say("Its data and generated values are deleted.")
		}
		return err
	})
}

func (p *Project) deleteVolumes(ctx context.Context) error {
	ours := map[string]bool{}
	for _, name := range p.Scratch {
		ours[name] = true
	}
	for _, store := range p.Stores {
		ours[store.Volume] = !store.Foreign
	}
	volumes, err := p.Engine.Volumes(ctx)
	for _, volume := range volumes {
		if volume.Labels.Project() == p.Name && ours[volume.Name] {
			err = errors.Join(err, p.Engine.RemoveVolume(ctx, volume.Name))
		}
	}
	return err
}

func (p *Project) deleteFolders(ctx context.Context) error {
	doomed := []string{p.private("")}
	if p.Copy == "" {
		doomed = []string{p.private("pods"), p.private(liveFolder), p.private(stagedFolder), p.private(hookFile), p.private(recordFile)}
	}
	for source, store := range p.Stores {
		if store.Volume == "" && !store.Foreign && p.Copy == "" {
			doomed = append(doomed, source)
		}
	}
	for _, source := range doomed {
		if err := p.deleteFolder(ctx, p.path(source)); err != nil {
			return fmt.Errorf("deleting %s: %w", source, err)
		}
	}
	return nil
}

// deleteFolder has a container delete the files that containers' users own. Neither way follows a link.
func (p *Project) deleteFolder(ctx context.Context, dir string) error {
	if err := os.RemoveAll(dir); !errors.Is(err, os.ErrPermission) {
		return err
	}
	above := []docker.Mount{{Type: "bind", Source: filepath.Dir(dir), Target: "/above"}}
	return p.Engine.RunOnce(ctx, p.Busybox, above, "rm", "-rf", "/above/"+filepath.Base(dir))
}

// forgetValues drops the generated values, and the files that hold them if the next conversion can make those anew.
func (p *Project) forgetValues(folder *output.Folder) error {
	inv := p.converted
	if inv == nil || folder.Lock.Piped {
		return nil
	}
	inv.Secrets, inv.Hidden, inv.Releases, inv.Wiped = nil, nil, nil, true
	if err := inv.Save(folder.State); err != nil {
		return err
	}
	return folder.Forget(inv.SecretsFolder, inventory.StateEntry, listed.StateEntry)
}
