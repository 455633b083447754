// Package source is the contract of the packages below it, which are the only readers of charts,
// files and clusters.
package source

import (
	"context"
	"errors"
	"fmt"
	"io"

	"dekube/pkg/manifest"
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
	// Report takes diagnostics. One of severity Error makes the run end as done in part.
	Report *report.Report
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
