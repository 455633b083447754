package output

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/model"
)

const ledgerVersion = 1

// ledger records what we wrote, so that nothing else is overwritten or removed.
type ledger struct {
	Version int `json:"version"`
	// Files gives the digest of each file. While a run is replacing a file it has both digests, so
	// that the run after a killed one knows either as its own.
	Files map[string][]string `json:"files"`
	// VolumeRoot is where the data folders are.
	VolumeRoot string `json:"volumeRoot,omitempty"`

	saved []byte
}

func readLedger(dir string) (*ledger, error) {
	file := filepath.Join(dir, filepath.FromSlash(ledgerFile))
	data, err := readIfThere(file)
	l := &ledger{saved: data}
	if len(data) == 0 || err != nil { // A power cut can leave it empty.
		return l, err
	}
	err = json.Unmarshal(data, l)
	if l.Version > ledgerVersion {
		return nil, fmt.Errorf("%s has format version %d, and this release reads up to %d: upgrade dekube", file, l.Version, ledgerVersion)
	}
	for name := range l.Files {
		if !filepath.IsLocal(name) {
			err = fmt.Errorf("it lists %q", name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): delete it, and convert with --force", file, err)
	}
	return l, nil
}

func (l *ledger) bytes() ([]byte, error) {
	data, err := json.MarshalIndent(l, "", "  ")
	return append(data, '\n'), err
}

func digest(file model.File) string {
	if file.Mode.IsDir() {
		return "folder"
	}
	sum := sha256.Sum256(file.Data)
	return hex.EncodeToString(sum[:16])
}

// Recognizer tells our output from input, in this run's output folder and in any other. The zero
// value is ready, and is safe for concurrent use.
type Recognizer struct {
	mu      sync.Mutex
	folders map[string]*outputFolder
}

type outputFolder struct {
	ledger *ledger
	lock   *lock.Lock
	// cloned is set for output that came through git, without its state.
	cloned bool
}

// IsOutput tells whether some conversion wrote a file or folder, or keeps data there.
func (r *Recognizer) IsOutput(path string) bool {
	path, err := filepath.Abs(path)
	if err != nil {
		return false
	}
	if name := filepath.Base(path); name == config.FileName || name == lock.FileName || name == model.SupportFolder {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for below, dir := path, filepath.Dir(path); dir != below; below, dir = dir, filepath.Dir(dir) {
		folder := r.folder(dir)
		name := filepath.ToSlash(strings.TrimLeft(path[len(dir):], string(filepath.Separator)))
		if folder.ledger.Files[name] != nil || folder.lock.Files[name] != "" || "./"+name == folder.ledger.VolumeRoot || folder.ledger.VolumeRoot == filepath.ToSlash(path) ||
			folder.cloned && strings.HasPrefix(name, model.ConfigMapsFolder+"/") && strings.Count(name, "/") > 1 {
			return true
		}
	}
	return false
}

func (r *Recognizer) folder(dir string) *outputFolder {
	if r.folders[dir] == nil {
		l, err := readLedger(dir)
		if err != nil {
			l = &ledger{} // Another user's, or one that its own next run will complain of.
		}
		data, _ := readIfThere(filepath.Join(dir, lock.FileName))
		locked, err := lock.Parse(data)
		if err != nil {
			locked = lock.New()
		}
		if r.folders == nil {
			r.folders = map[string]*outputFolder{}
		}
		r.folders[dir] = &outputFolder{ledger: l, lock: locked, cloned: l.saved == nil && hasOurComposeFile(filepath.Join(dir, model.DefaultFile))}
	}
	return r.folders[dir]
}

func hasOurComposeFile(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len(model.Preamble)-1) // Git may have changed the line's end.
	_, err = io.ReadFull(file, start)
	return err == nil && strings.HasPrefix(model.Preamble, string(start))
}
