package output

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"

	"dekube/pkg/model"
)

// transaction changes files through a root that no path can leave, and remembers how to go back.
type transaction struct {
	root, staging *os.Root
	// stagingPath is where staging is in root.
	stagingPath string
	made        map[string]bool
	undo        []func() error
}

// transact runs change on a folder.
func transact(dir, stagingPath string, change func(*transaction) error) (err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	t := &transaction{root: root, stagingPath: stagingPath, made: map[string]bool{".": true}}
	if err = change(t); err != nil {
		t.rollBack()
	}
	if t.staging != nil {
		err = errors.Join(err, t.staging.Close())
	}
	return errors.Join(err, root.RemoveAll(stagingPath), root.Close())
}

// begin makes the staging folder, in the place of any that a killed run has left.
func (t *transaction) begin() (err error) {
	if err = errors.Join(t.root.RemoveAll(t.stagingPath), t.root.Mkdir(t.stagingPath, 0o700)); err == nil {
		t.staging, err = t.root.OpenRoot(t.stagingPath)
	}
	return err
}

// WriteFiles changes some files of a folder that holds no project: all of them, or none. It removes
// those that have no data.
func WriteFiles(dir string, files map[string]model.File) error {
	if len(files) == 0 {
		return nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return transact(dir, ".dekube-staging", func(t *transaction) error {
		err := t.begin()
		for _, name := range slices.Sorted(maps.Keys(files)) {
			switch old, absent := t.root.ReadFile(name); {
			case err != nil, bytes.Equal(old, files[name].Data):
			case files[name].Data == nil:
				err = t.retire(name)
			default:
				if err = t.stage("new", files[name], false); err == nil {
					err = t.install("new", change{name: name, replaces: absent == nil})
				}
			}
		}
		return err
	})
}

// makeFolder makes a folder and its parents. Containers of any user must be able to enter them,
// whatever the umask.
func (t *transaction) makeFolder(name string) error {
	if t.made[name] {
		return nil
	}
	if err := t.makeFolder(path.Dir(name)); err != nil {
		return err
	}
	t.made[name] = true
	switch err := t.root.Mkdir(name, 0o755); {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	t.undo = append(t.undo, func() error { return t.root.Remove(name) })
	return t.root.Chmod(name, 0o755)
}

func (t *transaction) stage(name string, file model.File, durable bool) error {
	if file.Mode.IsDir() {
		return errors.Join(t.staging.Mkdir(name, 0o755), t.staging.Chmod(name, 0o755))
	}
	out, err := t.staging.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = out.Write(file.Data); err == nil {
		err = out.Chmod(file.Mode.Perm())
	}
	if err == nil && durable {
		err = out.Sync()
	}
	return errors.Join(err, out.Close())
}

func (t *transaction) move(from, to string) error {
	err := t.root.Rename(from, to)
	if err == nil {
		t.undo = append(t.undo, func() error { return t.root.Rename(to, from) })
	}
	return err
}

// retire moves something into the staging folder, which is removed at the end.
func (t *transaction) retire(name string) error {
	return t.move(name, t.stagingPath+"/old-"+strconv.Itoa(len(t.undo)))
}

func (t *transaction) install(staged string, c change) error {
	if err := t.makeFolder(path.Dir(c.name)); err != nil {
		return err
	}
	if c.replaces {
		if err := t.retire(c.name); err != nil {
			return err
		}
	}
	return t.move(t.stagingPath+"/"+staged, c.name)
}

// rollBack undoes what it can. The ledger lets the next run mend the rest.
func (t *transaction) rollBack() {
	for _, undo := range slices.Backward(t.undo) {
		_ = undo()
	}
}
