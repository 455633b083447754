package source

import (
	"cmp"
	"context"
	"path/filepath"
)

// Joined reads several sources as one. The project is named after Namespace, or else by the first.
type Joined struct {
	Sources []Source
	// Namespace, if set, is for the objects that have none.
	Namespace string
}

func (j Joined) Read(ctx context.Context, env Env) (*Input, error) {
	all := &Input{Name: j.Namespace}
	for _, s := range j.Sources {
		in, err := s.Read(ctx, env)
		if err != nil {
			return nil, err
		}
		all.Name = cmp.Or(all.Name, in.Name)
		all.Objects, all.Notes = append(all.Objects, in.Objects...), append(all.Notes, in.Notes...)
	}
	if j.Namespace != "" {
		for _, o := range all.Objects {
			o.SetNamespace(j.Namespace)
		}
	}
	return all, nil
}

// FolderName gives a folder's own name, also where its path is "." or ends in "..".
func FolderName(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return filepath.Base(path)
}

// Interruptible runs library code that takes no context, and gives up on it when ctx ends. The
// work must change nothing that the caller looks at afterwards.
func Interruptible[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var result, none T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
