package output

import (
	"os"
	"path"

	"dekube/pkg/model"
	"dekube/pkg/state"
)

// ReplaceState saves another state at once. The one that was there stays beside it, under a name that
// its content gives, since some data may have been made with its passwords.
func (f *Folder) ReplaceState(next *state.State) error {
	data, err := next.Bytes()
	if err != nil {
		return err
	}
	files := map[string]model.File{path.Base(stateFile): {Data: data, Mode: 0o600}, ".gitignore": {Data: []byte(ignoreAll), Mode: 0o644}}
	if old := (model.File{Data: f.savedState, Mode: 0o600}); old.Data != nil {
		files["replaced-state-"+digest(old)[:8]+".json"] = old
	}
	if err := os.Chmod(f.path(model.StateFolder), 0o700); err != nil {
		return err
	}
	f.State, f.savedState = next, data
	return WriteFiles(f.path(model.StateFolder), files)
}
