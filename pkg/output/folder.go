// Package output is the only code that touches the output folder. It loads the saved state, works
// out which files a run changes, and changes them so that a failure leaves the last output whole.
package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/model"
	"dekube/pkg/report"
	"dekube/pkg/state"
)

const (
	stateFile     = model.StateFolder + "/state.json"
	ledgerFile    = model.StateFolder + "/files.json"
	lockFile      = model.StateFolder + "/lock"
	stagingFolder = model.StateFolder + "/staging"
)

// Folder is an output folder, which need not exist yet.
type Folder struct {
	// State is the saved state, or a new one. Applying a Plan saves it.
	State *state.State
	// Lock is dekube.lock, or an empty one.
	Lock *lock.Lock

	dir        string
	savedState []byte
	ledger     *ledger
	lock       *flock.Flock
	// made lists the folders that were made for the lock, outermost first.
	made []string
	// checked holds what is at each folder path that has been looked at.
	checked map[string]fs.FileInfo
}

// Open loads a folder's state. If another run is using the folder, it says so and waits. Unless it
// is only to be read, the folder is made if need be; Close takes that back if nothing was written.
func Open(ctx context.Context, dir string, readOnly bool, messages io.Writer) (*Folder, error) {
	f := &Folder{dir: dir, State: state.New(), checked: map[string]fs.FileInfo{}}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is a file: give --output-dir a folder", dir)
	}
	if err := f.load(ctx, readOnly, messages); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Folder) load(ctx context.Context, readOnly bool, messages io.Writer) (err error) {
	for _, name := range []string{stateFile, ledgerFile, lockFile} {
		info, err := f.inspect(name)
		if err != nil {
			return f.explain(err)
		}
		if info != nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a plain file: move it away", f.path(name))
		}
		if name == lockFile && (info != nil || !readOnly) {
			if err := f.acquire(ctx, messages); err != nil {
				return f.explain(err)
			}
		}
	}
	clear(f.checked) // Another run may have changed the folder while this one waited.
	if f.savedState, err = readIfThere(f.path(stateFile)); err != nil {
		return err
	}
	if f.savedState != nil {
		if f.State, err = state.Parse(f.savedState); err != nil {
			return fmt.Errorf("%s: %w", f.path(stateFile), err)
		}
	}
	data, err := readIfThere(f.path(lock.FileName))
	if err == nil {
		f.Lock, err = lock.Parse(data)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.path(lock.FileName), err)
	}
	f.Lock.Upgraded = data == nil && f.savedState != nil
	if f.ledger, err = readLedger(f.dir); err != nil {
		return err
	}
	return f.adoptLocked()
}

// explain adds the remedy to a failure of the file system.
func (f *Folder) explain(err error) error {
	var pathErr *fs.PathError
	var linkErr *os.LinkError
	switch {
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("writing to %s: %w: choose an --output-dir that you may write to", f.dir, err)
	case errors.As(err, &pathErr), errors.As(err, &linkErr):
		return fmt.Errorf("writing to %s: %w: choose another --output-dir, or free some space", f.dir, err)
	}
	return err
}

// ReadConfig reads a folder's dekube.yaml, or gives the settings of a first run.
func ReadConfig(dir string, r *report.Report) (*config.Config, error) {
	cfg := config.Default()
	cfg.File = filepath.Join(dir, config.FileName)
	data, err := readIfThere(cfg.File)
	if data == nil || err != nil {
		return cfg, err
	}
	return config.Parse(data, cfg.File, r)
}

func (f *Folder) path(name string) string { return filepath.Join(f.dir, filepath.FromSlash(name)) }

func readIfThere(file string) ([]byte, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
