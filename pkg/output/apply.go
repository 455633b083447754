package output

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"dekube/pkg/model"
)

// Apply makes the plan's changes, and saves the state.
//
// Everything is written to a staging folder first, so a full disk changes nothing. The state goes
// in place before any file that holds one of its passwords. Then come only renames, which are
// undone if one fails.
func (p *Plan) Apply(ctx context.Context) error {
	if err := p.applyIgnores(); err != nil {
		return p.folder.explain(err)
	}
	if err := p.apply(ctx); err != nil {
		return p.folder.explain(err)
	}
	p.folder.makeDataFolders(p.content.VolumeRoot, p.content.DataFolders)
	return nil
}

func (p *Plan) apply(ctx context.Context) error {
	f := p.folder
	state, err := f.State.Bytes()
	if err != nil {
		return err
	}
	final, err := p.next.bytes()
	if err != nil {
		return err
	}
	return transact(f.dir, stagingFolder, func(t *transaction) error {
		if err := t.closeFolders(p.next, p.content.SecretsFolder); err != nil {
			return err
		}
		if len(p.writes)+len(p.removals) == 0 && bytes.Equal(state, f.savedState) && bytes.Equal(final, f.ledger.saved) {
			return nil
		}
		return p.commit(ctx, t, state, final)
	})
}

func (p *Plan) commit(ctx context.Context, t *transaction, state, final []byte) error {
	during := &ledger{Version: ledgerVersion, Files: maps.Clone(p.next.Files), VolumeRoot: p.next.VolumeRoot}
	for name, digests := range p.folder.ledger.Files {
		during.Files[name] = slices.Compact(slices.Concat(digests, during.Files[name]))
	}
	transition, err := during.bytes()
	if err != nil {
		return err
	}
	if err := t.begin(); err != nil {
		return err
	}
	// Only the state must outlive a power cut: the rest can be made again. Waiting for the disk
	// takes as long as staging a small project, so they go side by side.
	var saving errgroup.Group
	if !bytes.Equal(state, p.folder.savedState) {
		saving.Go(func() error { return t.stage("state", model.File{Data: state, Mode: 0o600}, true) })
	}
	if err := cmp.Or(p.stageFiles(ctx, t, transition, final), saving.Wait()); err != nil {
		return err
	}
	if !bytes.Equal(state, p.folder.savedState) {
		if err := t.root.Rename(stagingFolder+"/state", stateFile); err != nil {
			return err
		}
	}
	if err := t.root.Rename(stagingFolder+"/transition", ledgerFile); err != nil {
		return err
	}
	for _, c := range p.removals {
		if !c.file.Mode.IsDir() {
			if err := t.retire(c.name); err != nil {
				return err
			}
		}
	}
	for i, c := range p.writes {
		if err := t.install(strconv.Itoa(i), c); err != nil {
			return err
		}
	}
	if err := t.root.Rename(stagingFolder+"/final", ledgerFile); err != nil {
		return err
	}
	for _, c := range p.removals {
		t.pruneEmpty(c, p.next)
	}
	return nil
}

func (p *Plan) stageFiles(ctx context.Context, t *transaction, transition, final []byte) error {
	for name, data := range map[string][]byte{"transition": transition, "final": final} {
		if err := t.stage(name, model.File{Data: data, Mode: 0o600}, false); err != nil {
			return err
		}
	}
	for i, c := range p.writes {
		if err := errors.Join(ctx.Err(), t.stage(strconv.Itoa(i), c.file, false)); err != nil {
			return err
		}
	}
	return nil
}

// closeFolders makes the private folders, and closes them again if a copy has opened them.
func (t *transaction) closeFolders(next *ledger, secrets string) error {
	private := []string{model.StateFolder}
	if next.Files[secrets+"/.gitignore"] != nil {
		private = append(private, secrets)
	}
	for _, name := range private {
		if err := t.makeFolder(name); err != nil {
			return err
		}
		if info, err := t.root.Stat(name); err != nil || info.Mode().Perm() != 0o700 {
			if err := t.root.Chmod(name, 0o700); err != nil {
				return err
			}
		}
	}
	const ignore = model.StateFolder + "/.gitignore"
	if present, _ := t.root.ReadFile(ignore); string(present) == ignoreAll {
		return nil
	}
	if err := t.root.Remove(ignore); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return t.root.WriteFile(ignore, []byte(ignoreAll), 0o644)
}

// pruneEmpty removes the folders that a removal has left empty.
func (t *transaction) pruneEmpty(removed change, next *ledger) {
	name := removed.name
	if !removed.file.Mode.IsDir() {
		name = path.Dir(name)
	}
	for name != "." && next.Files[name] == nil && t.root.Remove(name) == nil {
		name = path.Dir(name)
	}
}
