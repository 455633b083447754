package output

import (
	"bytes"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/model"
)

func (c Content) private(name string) bool { return strings.HasPrefix(name, c.SecretsFolder+"/") }

// adoptLocked counts the files that the lock lists as ours, since git may have brought them.
func (f *Folder) adoptLocked() error {
	if f.ledger.Files == nil {
		f.ledger.Files = map[string][]string{}
	}
	for name, sum := range f.Lock.Files {
		if !filepath.IsLocal(name) || name == config.FileName || name == ".git" || strings.HasPrefix(name, ".git/") || strings.HasPrefix(name, model.StateFolder) {
			return fmt.Errorf("%s lists the file %q, which dekube cannot have written: restore it from git", f.path(lock.FileName), name)
		}
		if !slices.Contains(f.ledger.Files[name], sum) {
			f.ledger.Files[name] = append(f.ledger.Files[name], sum)
		}
	}
	return nil
}

// planLock lists the public files in the lock. The lock itself is replaced whoever has edited it,
// since it has been read.
func (p *Plan) planLock(files map[string]model.File) error {
	l := *p.folder.Lock
	l.Files = map[string]string{}
	for name, file := range files {
		if !p.content.private(name) && !file.Mode.IsDir() {
			l.Files[name] = digest(file)
		}
	}
	data, err := l.Bytes()
	if err == nil {
		_, err = p.planWrite(lock.FileName, model.File{Data: data, Mode: 0o644})
	}
	return err
}

// ForGit lists the files whose change git would see. It keeps no empty folder, and of a mode only
// whether the file can be run.
func (p *Plan) ForGit() (names []string) {
	for _, c := range slices.Concat(p.writes, p.ignores) {
		same := c.replaces && (bytes.Equal(c.old, c.file.Data) || bytes.Equal(withLF(c.old), c.file.Data)) && c.oldMode&0o100 == c.file.Mode&0o100
		if !same && !c.file.Mode.IsDir() && !p.content.private(c.name) {
			names = append(names, c.name)
		}
	}
	for _, c := range p.removals {
		if p.folder.Lock.Files[c.name] != "" {
			names = append(names, c.name)
		}
	}
	return names
}
