package output

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/model"
)

// refuseLinks checks the way to each mounted folder that lies in the output folder. Docker would
// follow a link there, and helpers would then clear a folder of the host or change its owner.
func (f *Folder) refuseLinks(sources []string) error {
	for _, source := range sources {
		if link := f.LinkOnTheWay(source); link != "" {
			return fmt.Errorf("%s is a symbolic link, and dekube mounts nothing through links: remove it and, to keep data elsewhere, give the real path as volume_root or host_path in %s",
				link, config.FileName)
		}
	}
	return nil
}

// LinkOnTheWay gives the path of a symbolic link in the output folder that a bind mount's source leads through, or "".
func (f *Folder) LinkOnTheWay(source string) string {
	for name := path.Clean(source); filepath.IsLocal(name) && name != "."; name = path.Dir(name) {
		if info, err := os.Lstat(f.path(name)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return f.path(name)
		}
	}
	return ""
}

// makeDataFolders makes the folders for claims that have none yet. It reports no failure: a
// container may own the parent by now, and Docker makes any folder that is still missing.
func (f *Folder) makeDataFolders(volumeRoot string, folders []string) {
	prepared, closed := false, false
	for _, folder := range folders {
		underRoot := strings.HasPrefix(folder, volumeRoot+"/")
		if underRoot && !prepared {
			prepared, closed = true, f.makeVolumeRoot(volumeRoot)
		}
		mode := os.FileMode(0o755)
		if underRoot && closed {
			// A new volume is writable by any user of a container. The root keeps other users out.
			mode = 0o777
		}
		f.makeIfMissing(folder, mode)
	}
}

// makeVolumeRoot tells whether the root is closed to other users.
func (f *Folder) makeVolumeRoot(volumeRoot string) (closed bool) {
	_, missing := os.Lstat(f.source(volumeRoot))
	dir := f.makeIfMissing(volumeRoot, 0o700)
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() {
		return false
	}
	if missing != nil { // One that was there may hold the user's own files.
		_ = WriteFiles(dir, map[string]model.File{".gitignore": {Data: []byte(ignoreAll), Mode: 0o644}})
	}
	return info.Mode().Perm()&0o077 == 0
}

// makeIfMissing returns the folder's path on this machine, or "" if it is in a home folder that
// only Compose resolves.
func (f *Folder) makeIfMissing(source string, mode os.FileMode) string {
	dir := f.source(source)
	if strings.HasPrefix(source, "~") {
		return ""
	}
	if os.MkdirAll(filepath.Dir(dir), 0o755) == nil && os.Mkdir(dir, mode) == nil {
		_ = os.Chmod(dir, mode)
	}
	return dir
}

// source gives the path on this machine of the source of a bind mount.
func (f *Folder) source(source string) string {
	if dir := filepath.FromSlash(source); filepath.IsAbs(dir) {
		return dir
	}
	return f.path(source)
}

// HasData tells whether the source of a bind mount holds anything, or may: a container's user can
// close it to ours.
func (f *Folder) HasData(source string) bool {
	dir, err := os.Open(f.source(source))
	if err == nil {
		defer dir.Close()
		_, err = dir.Readdirnames(1)
	}
	return strings.HasPrefix(source, "~") || !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, io.EOF)
}

// AsLastMounted gives a folder under volume_root as it was under that of the last run.
func (f *Folder) AsLastMounted(folder, volumeRoot string) string {
	if inner, under := strings.CutPrefix(folder, volumeRoot+"/"); under && f.ledger.VolumeRoot != "" {
		return f.ledger.VolumeRoot + "/" + inner
	}
	return folder
}
