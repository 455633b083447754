package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"dekube/pkg/operators/externalsecrets"
	"dekube/pkg/source"
	"dekube/pkg/source/files"
)

// addSupplied adds the Secrets that the user has written in the place of external or sealed ones.
func (r *running) addSupplied(ctx context.Context, env source.Env, input *source.Input) error {
	path := filepath.Join(r.OutputDir, externalsecrets.File)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	supplied, err := files.Source{Paths: []string{path}}.Read(ctx, source.Env{Report: env.Report})
	if err != nil {
		return err
	}
	for _, o := range supplied.Objects {
		if !o.Is("Secret") {
			return fmt.Errorf("%s: this file is private, and only for Secrets: move the object to a file under sources in dekube.yaml", o.Subject())
		}
	}
	input.Objects = append(input.Objects, supplied.Objects...)
	return nil
}
