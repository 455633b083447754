// Package source is the contract of the packages below it, which are the only readers of charts,
// files and clusters.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/lock"
	"dekube/pkg/manifest"
	"dekube/pkg/origin"
	"dekube/pkg/redact"
	"dekube/pkg/report"
	"dekube/pkg/state"
)

// Source reads objects from one place.
type Source interface {
	Read(ctx context.Context, env Env) (*Input, error)
}

// Env is what a source may use.
type Env struct {
	// State keeps values between runs. It is saved only if the run writes its output.
	State *state.State
	// Secrets gets the values that must not be shown, and Origins where they come from.
	Secrets *redact.Index
	Origins *origin.Origins
	// OtherReleases names the project's other releases. An empty name is that of the release's chart.
	OtherReleases []string
	// Report takes diagnostics. One of severity Error makes the run end as done in part.
	Report *report.Report
	// Lock keeps the public part of the input between runs, and Listed is sources in dekube.yaml.
	Lock   *lock.Lock
	Listed []config.Source
	// ProjectDir is the folder of both files.
	ProjectDir string
	// Earlier holds the objects of the sources before this one.
	Earlier []*manifest.Object
	// OutputDir is the folder that the run writes to. It is empty if the run writes nothing.
	OutputDir string
	// IsOutput tells whether a file or folder is ours, and so must not be read back. It may be nil.
	IsOutput func(path string) bool
	// Outputs are the names in OutputDir that the run may write, with a slash after each folder.
	Outputs []string
	Stdin   io.Reader
	// Stderr takes progress, and the messages of programs that the source runs.
	Stderr io.Writer
}

// Input is what a source has read.
type Input struct {
	// Objects may lack a namespace. Of two with one identity, the later stays.
	Objects []*manifest.Object
	// Name is the default name of the project: the release, the namespace or the input folder.
	Name string
	// Folder is set if that is the name of a folder. For a pipe, it is "-".
	Folder string
	// Releases are in the order in which they are installed.
	Releases []*manifest.Release
	// Sources names the input as dekube.yaml would. It is empty if the input cannot be read again.
	Sources []config.Source
	// Remember, if set, records values in the lock or the state, once it is known what is public.
	Remember func(shown func(text string) bool, secrets *redact.Index) error
	// ChartVersion is set if the objects come from a chart.
	ChartVersion string
	// Isolated keeps the project from reaching outside, unless dekube.yaml says otherwise.
	Isolated bool
	// Notes are whole sentences for the closing summary.
	Notes []string
}

// ReadRendered decodes what a tool has made of a file. Lines in that text are not the file's, so the
// objects carry none, and an error says which it means.
func ReadRendered(text []byte, file string) ([]*manifest.Object, error) {
	objects, err := manifest.Read(text, file)
	if fault := (*manifest.Error)(nil); errors.As(err, &fault) {
		if fault.Subject.Line > 0 {
			fault.Reason += fmt.Sprintf(" (line %d of the document as rendered)", fault.Subject.Line)
		}
		fault.Subject.Line = 0
		return nil, fault
	}
	for _, o := range objects {
		o.Line = 0
	}
	return objects, err
}

// ToProject words a path as a project's files have it: relative to the project's folder.
func ToProject(project, path string) string {
	from, _ := Resolved(project)
	to, _ := filepath.Abs(path)
	if folder, err := Resolved(filepath.Dir(to)); err == nil {
		to = filepath.Join(folder, filepath.Base(to))
	}
	relative, err := filepath.Rel(from, to)
	if relative = filepath.ToSlash(relative); err != nil {
		return to
	} else if relative == "." || relative == ".." || strings.HasPrefix(relative, "../") {
		return relative
	}
	return "./" + relative
}

// FromProject is the way back. The result is relative to the working folder, unless the project's is absolute.
func FromProject(project, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	real, _ := Resolved(project)
	if path = filepath.Join(real, filepath.FromSlash(path)); filepath.IsAbs(project) {
		return path
	}
	return ToProject(".", path)
}

// Resolved gives the real, absolute path of a folder that may not exist yet.
func Resolved(folder string) (string, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return "", err
	}
	real, err := filepath.EvalSymlinks(folder)
	if parent := filepath.Dir(folder); errors.Is(err, fs.ErrNotExist) && parent != folder {
		real, err = Resolved(parent)
		return filepath.Join(real, filepath.Base(folder)), err
	}
	return real, err
}
