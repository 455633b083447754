// Package files reads manifests from files, folders and standard input.
package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"dekube/pkg/manifest"
	"dekube/pkg/report"
	"dekube/pkg/source"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

var (
	malformed = report.Code{
		ID: "file-skipped", Severity: report.Error,
		Title:  "A file cannot be read as manifests, so all of it is skipped",
		Remedy: "Correct the file, and convert again.",
	}
	invalid = report.Code{
		ID: "object-skipped", Severity: report.Error,
		Title:  "An object is skipped, since Kubernetes would refuse it",
		Remedy: "Correct the object, and convert again.",
	}
	foreign = report.Code{
		ID: "file-not-manifest", Severity: report.Note,
		Title: "Files that hold no Kubernetes object are passed over",
	}
)

// Source reads files, and the manifests in folders and below them.
type Source struct {
	Paths []string
	// Found is set if the user has not named the files, so that one with no object is no fault.
	Found bool
}

func (s Source) Read(ctx context.Context, env source.Env) (*source.Input, error) {
	w := walker{env: env, seen: map[string]bool{}}
	for _, path := range s.Paths {
		if err := w.add(path); err != nil {
			return nil, err
		}
	}
	if _, err := source.Interruptible(ctx, func() (any, error) { return nil, readAll(w.files, env.Stdin) }); err != nil {
		return nil, err
	}
	in := &source.Input{Name: s.name()}
	for _, f := range w.files {
		var fault *manifest.Error
		objects, err := Accepted(env, f.objects, f.err)
		switch {
		case err == nil:
			in.Objects = append(in.Objects, objects...)
		case (!f.named || s.Found) && errors.Is(err, manifest.ErrNoObjects):
			env.Report.Add(foreign, report.Subject{File: f.path}, "", "")
		case errors.As(err, &fault):
			env.Report.Add(malformed, fault.Subject, fault.Field, "%s", fault.Reason)
		default:
			env.Report.Add(malformed, report.Subject{File: f.path}, "", "%v", cause(err))
		}
	}
	return in, nil
}

// Accepted takes a result of manifest.Read, and reports the objects that were refused. It gives an
// error only if that spoils the whole text.
func Accepted(env source.Env, objects []*manifest.Object, err error) ([]*manifest.Object, error) {
	secrets := env.Complete().Secrets
	// A Secret that is skipped, or that a later one replaces, may have copies too.
	for _, value := range manifest.SecretValues(objects, err) {
		secrets.Add(value)
	}
	var refused manifest.Refused
	if !errors.As(err, &refused) {
		return objects, err
	}
	for _, fault := range refused {
		env.Report.Add(invalid, fault.Subject, fault.Field, "%s", fault.Reason)
	}
	return objects, nil
}

// name is the first folder, or the one that holds the first file.
func (s Source) name() string {
	if len(s.Paths) == 0 {
		return ""
	}
	if info, err := os.Stat(s.Paths[0]); err == nil && info.IsDir() {
		return source.FolderName(s.Paths[0])
	} else if err == nil && info.Mode().IsRegular() {
		return source.FolderName(filepath.Dir(s.Paths[0]))
	}
	return source.FolderName(".")
}

type file struct {
	path string
	// named is set for a file that the user named, and not its folder.
	named   bool
	objects []*manifest.Object
	err     error
}

func readAll(files []*file, stdin io.Reader) error {
	var count atomic.Int64
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, f := range files {
		if count.Load() > manifest.MaxObjects {
			break
		}
		readers.Go(func() error {
			if f.err == nil {
				f.objects, f.err = f.read(stdin)
			}
			if count.Add(int64(len(f.objects))) > manifest.MaxObjects {
				return fmt.Errorf("the input has more than %d objects, which is the limit", manifest.MaxObjects)
			}
			return nil
		})
	}
	return readers.Wait()
}

func (f *file) read(stdin io.Reader) ([]*manifest.Object, error) {
	if f.path == Stdin {
		return decode(stdin, 0, "standard input")
	}
	opened, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	info, err := opened.Stat()
	if err != nil {
		return nil, err
	}
	return decode(opened, info.Size(), f.path)
}

// decode reads one byte past the limit at most, which is enough for manifest.Read to refuse it.
func decode(from io.Reader, size int64, name string) ([]*manifest.Object, error) {
	data := bytes.NewBuffer(make([]byte, 0, min(size, manifest.MaxFileSize)+bytes.MinRead+1))
	if _, err := data.ReadFrom(io.LimitReader(from, manifest.MaxFileSize+1)); err != nil {
		return nil, err
	}
	return manifest.Read(data.Bytes(), name)
}

// cause drops the system call and the path from an error, for a message that names the path itself.
func cause(err error) error {
	if e := (*fs.PathError)(nil); errors.As(err, &e) {
		return e.Err
	}
	return err
}
