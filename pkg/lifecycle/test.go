package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"dekube/pkg/docker"
	"dekube/pkg/manifest"
	"dekube/pkg/output"
)

// Test runs each of Helm's test hooks within a timeout, and writes a line for each. The error has the
// logs of those that have failed.
func (p *Project) Test(ctx context.Context, timeout time.Duration, results io.Writer) error {
	if p.Deploy != "" {
		return p.notForStacks("test", "docker service scale "+p.Name+"_TEST=1")
	}
	if err := p.NeedsInventory(); err != nil {
		return err
	}
	return p.locked(ctx, func(*output.Folder) error {
		tests := hooksFor(p.Pods, manifest.Test)
		if len(tests) == 0 {
			p.say("The project has no tests.")
			return nil
		}
		containers, err := p.Containers(ctx)
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(slices.Collect(maps.Values(containers)), (*docker.Container).Active) {
			return fmt.Errorf("the project is not running: start it with `%s`", p.command("up"))
		}
		d, err := p.read(ctx, p.Inventory)
		if err != nil {
			return err
		}
		var failures []error
		for _, pod := range tests {
			bounded, cancel := context.WithTimeout(ctx, timeout)
			err, verdict := d.runHook(bounded, pod), "Succeeded"
			if cancel(); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				failures, verdict = append(failures, err), "Failed"
			}
			if _, err := fmt.Fprintf(results, "%-9s  %s\n", verdict, pod.Workload); err != nil {
				return err
			}
		}
		if len(failures) > 0 {
			return fmt.Errorf("%d of %d tests failed:\n%w", len(failures), len(tests), errors.Join(failures...))
		}
		return nil
	})
}

// locked does some work while no conversion or other command changes the project.
func (p *Project) locked(ctx context.Context, work func(*output.Folder) error) error {
	folder, err := output.Open(ctx, p.Dir, false, p.Messages)
	if err != nil {
		return err
	}
	if err = p.load(); err == nil {
		err = work(folder)
	}
	return p.masked(errors.Join(err, folder.Close()))
}
