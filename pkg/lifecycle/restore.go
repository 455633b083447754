package lifecycle

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"dekube/pkg/backup"
	"dekube/pkg/docker"
	"dekube/pkg/inventory"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/source/listed"
	"dekube/pkg/state"
)

// Restore puts the data and the saved state of a backup in the place of a project's own.
//
// The backup says nothing of where files go. Each of its stores must be one that this folder's own
// conversion has, and is unpacked in a container that can write to nothing else.
type Restore struct {
	Options
	File string
	// Force replaces data that is there.
	Force bool
	// Convert converts the project again from its sources.
	Convert func(ctx context.Context) error
}

// Run leaves the project down.
func (r *Restore) Run(ctx context.Context) error {
	file, err := os.Open(r.File)
	if err != nil {
		return fmt.Errorf("%w: name a file that `%s backup` has written", err, r.Program)
	}
	defer func() { _ = file.Close() }()
	header, err := backup.Check(file)
	if err == nil {
		_, err = state.Parse(header.State)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.File, err)
	}
	p, err := open(r.Options)
	if err != nil {
		return err
	}
	if p.Engine, err = docker.ConnectWithCompose(ctx); err != nil {
		return err
	}
	if p.Inventory == nil || p.Bare {
		if err := r.convertClone(ctx, p, header); err != nil {
			return err
		}
	}
	if err := p.locked(ctx, func(folder *output.Folder) error { return r.replace(ctx, p, folder, file, header) }); err != nil {
		return err
	}
	switch err := r.Convert(ctx); {
	case errors.Is(err, listed.ErrNoInput) && p.converted == nil:
		p.say("Restored %s. Convert your input again with --secrets-change=keep, so that the pods get its passwords.", r.File)
	case err != nil && !errors.Is(err, listed.ErrNoInput):
		return fmt.Errorf("the data is restored, but the pods do not have its passwords until a conversion succeeds: %w", err)
	default:
		p.say("Restored %s. To start: %s", r.File, p.command("up"))
	}
	return nil
}

// convertClone finds out which stores a folder has that was never converted here. The chart may need
// a value that only the backup's state has, so that comes first where it replaces nothing.
func (r *Restore) convertClone(ctx context.Context, p *Project, header *backup.Header) error {
	err := p.locked(ctx, func(folder *output.Folder) error {
		if folder.Lock.Fresh || len(folder.Lock.Sources) == 0 {
			return nil
		}
		for _, claim := range folder.Lock.Claims {
			if i := slices.IndexFunc(claim.Folders, folder.HasData); i >= 0 && !r.Force {
				return r.refusal(claim.Folders[i : i+1])
			}
		}
		return p.takeState(folder, header)
	})
	if err == nil {
		err = r.Convert(ctx)
	}
	if errors.Is(err, listed.ErrNoInput) {
		return fmt.Errorf("%s holds no project that has been converted here: convert its input, and then restore", r.Dir)
	}
	return err
}

func (r *Restore) refusal(stores []string) error {
	return fmt.Errorf("there is data in %s, so nothing was restored: give --force to replace it, after `%s backup` if you may need it", list(stores), r.Program)
}

func (r *Restore) replace(ctx context.Context, p *Project, folder *output.Folder, file *os.File, header *backup.Header) error {
	if p.Deploy != "" {
		return p.notForStacks("restore", "tar on each node")
	}
	own := p.dataStores(folder.Lock)
	for _, source := range header.Stores {
		if !slices.Contains(own, source) {
			return fmt.Errorf("the backup has data for %q, which this project does not have: check out the commit that it was made from, and restore there", source)
		}
		// Docker would follow it.
		if link := folder.LinkOnTheWay(source); link != "" && model.IsBind(source) {
			return fmt.Errorf("%s is a symbolic link, and nothing is restored through one: remove it", link)
		}
	}
	view, err := p.lookAtStores(ctx)
	if err != nil {
		return err
	}
	// Data that the backup lacks would be left with the passwords of another state.
	if filled := slices.DeleteFunc(slices.Clone(own), func(source string) bool { return !p.holdsFiles(ctx, view, source) }); len(filled) > 0 && !r.Force {
		return r.refusal(filled)
	}
	if err := p.down(ctx); err != nil {
		return err
	}
	for _, source := range header.Stores {
		if err := p.makeStore(ctx, view, source); err != nil {
			return fmt.Errorf("making %s: %w", source, err)
		}
	}
	// The state comes first, so that no restored row is ever left with another password.
	if err := p.takeState(folder, header); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = backup.Read(file, func(i int, from io.Reader) error {
		run := func(in io.Reader, script string) error {
			return p.Engine.Stream(ctx, p.Busybox, p.mountOf(header.Stores[i]), in, nil, "sh", "-ec", "cd "+storeTarget+"; "+script)
		}
		err := run(from, `rm -rf ./* ./.[!.]* ./..?*; exec tar -x -f -`)
		if owners := header.LinkOwners[i]; err == nil && len(owners) > 0 {
			err = run(bytes.NewReader(owners), `exec xargs -0 -n 2 chown -h`)
		}
		if err != nil {
			return fmt.Errorf("%s is restored only in part (%w): remove the cause, and restore again with --force", header.Stores[i], err)
		}
		return nil
	})
	return err
}

// holdsFiles tells whether a store has more than the empty folders that a conversion makes. One that
// cannot be looked at may.
func (p *Project) holdsFiles(ctx context.Context, view *storeView, source string) bool {
	if !view.filled(source) {
		return false
	}
	found, err := p.findsFile(ctx, p.mountOf(source))
	return found || err != nil
}

// makeStore makes a missing folder, or a missing volume as Compose would.
func (p *Project) makeStore(ctx context.Context, view *storeView, source string) error {
	switch store := p.Stores[source]; {
	case store.Volume == "":
		if err := os.MkdirAll(p.path(source), 0o700); !errors.Is(err, fs.ErrPermission) || !view.filled(source) {
			return err
		}
		return nil
	case view.filled(source):
		return nil
	case store.Foreign:
		return fmt.Errorf("the external volume %s does not exist: create it", store.Volume)
	}
	return p.createVolume(ctx, source)
}

// takeState saves a backup's state, and keeps a copy of the one that it replaces. What describes the
// folder is never taken from a backup, since later commands run and delete what it names.
func (p *Project) takeState(folder *output.Folder, header *backup.Header) error {
	saved, err := state.Parse(header.State)
	if err != nil {
		return err
	}
	theirs, err := inventory.Load(saved)
	if err != nil {
		return err
	}
	// Input that cannot be read again is started as it is, which must not be with other passwords.
	if folder.Lock.Piped && theirs != nil && p.converted != nil && !reflect.DeepEqual(theirs.Secrets, p.converted.Secrets) {
		p.converted = nil
	}
	if p.converted != nil && p.converted.Bare {
		p.converted = nil
	}
	if err := p.converted.Save(saved); err != nil {
		return err
	}
	p.record = &record{}
	if len(header.Deployed) > 0 && json.Unmarshal(header.Deployed, p.record) != nil || p.record.Version > recordVersion {
		return fmt.Errorf("the backup's %s cannot be read: upgrade dekube", recordFile)
	}
	p.record = &record{Releases: orEmpty(p.record.Releases), Finished: orEmpty(p.record.Finished), Made: map[string]string{}, Tried: orEmpty(p.record.Tried)}
	if err := folder.ReplaceState(saved); err != nil {
		return err
	}
	return p.save()
}

func orEmpty[V any](m map[string]V) map[string]V {
	if m == nil {
		return map[string]V{}
	}
	return m
}
