package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dekube/pkg/model"
	"dekube/pkg/state"
)

// ReadState gives a folder's state as it was last saved, and waits for no other run.
func ReadState(dir string) (*state.State, error) {
	file := filepath.Join(dir, filepath.FromSlash(stateFile))
	data, err := readIfThere(file)
	if data == nil || err != nil {
		return state.New(), err
	}
	saved, err := state.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return saved, nil
}

// Exists tells whether something is at the source of a bind mount.
func (f *Folder) Exists(source string) bool {
	_, err := os.Lstat(f.source(source))
	return strings.HasPrefix(source, "~") || !errors.Is(err, fs.ErrNotExist)
}

// Hold leaves some files as they are. They stay ours, so that a later plan can change them.
func (p *Plan) Hold(held func(name string) bool) {
	leave := func(c change) bool {
		if !held(c.name) {
			return false
		}
		p.next.Files[c.name] = slices.Concat(p.next.Files[c.name], p.folder.ledger.Files[c.name])
		return true
	}
	p.writes, p.removals = slices.DeleteFunc(p.writes, leave), slices.DeleteFunc(p.removals, leave)
}

// Reload lets a second plan follow one that has been applied.
func (f *Folder) Reload() (err error) {
	clear(f.checked)
	if f.savedState, err = f.State.Bytes(); err == nil {
		f.ledger, err = readLedger(f.dir)
	}
	return err
}

// Forget drops all entries of the state but some, and removes the generated files in the folder of
// Secrets. The next conversion makes both anew.
func (f *Folder) Forget(secretsFolder string, kept ...string) error {
	fresh := state.New()
	for _, name := range kept {
		fresh.Take(f.State, name)
	}
	data, err := fresh.Bytes()
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(f.dir)
	if err != nil {
		return err
	}
	for name, digests := range f.ledger.Files {
		if strings.HasPrefix(name, secretsFolder+"/") && name != secretsFolder+"/.gitignore" && !slices.Contains(digests, digest(model.File{Mode: fs.ModeDir})) {
			if failed := root.Remove(name); !errors.Is(failed, fs.ErrNotExist) {
				err = errors.Join(err, failed)
			}
		}
	}
	return errors.Join(err, root.Close(), WriteFiles(f.path(model.StateFolder), map[string]model.File{filepath.Base(stateFile): {Data: data, Mode: 0o600}}))
}

// StateChanged is when a folder's state was last saved, or no time.
func StateChanged(dir string) time.Time {
	if info, err := os.Stat(filepath.Join(dir, filepath.FromSlash(stateFile))); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
