package lifecycle

import (
	"bytes"
	"cmp"
	"fmt"
	"os"

	"gopkg.in/yaml.v3"

	"dekube/pkg/inventory"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/report"
)

// bareInventory describes a folder that has a Compose file of ours and no inventory: one that release
// 0.1.0 has written, or a clone of a project from a pipe. Each service stands for a pod. It gives nil
// for any other folder.
func (p *Project) bareInventory() *inventory.Inventory {
	cfg, err := output.ReadConfig(p.Dir, &report.Report{})
	if err != nil || cfg.FirstRun {
		return nil
	}
	file := cmp.Or(cfg.Written.ComposeFile, model.DefaultFile)
	text, _ := os.ReadFile(p.path(file)) // What cannot be read is no project.
	var project struct {
		Name     string
		Services map[string]struct {
			Restart     string
			Healthcheck *struct{}
		}
	}
	if !bytes.HasPrefix(text, []byte(model.Preamble)) || yaml.Unmarshal(text, &project) != nil || project.Name == "" {
		return nil
	}
	inv := &inventory.Inventory{Name: project.Name, File: file, Bare: true, Releases: []*inventory.Release{{}}, Shared: map[string]inventory.Shared{}}
	for name, service := range project.Services {
		inv.Shared[name] = inventory.Shared{Role: model.RoleExtra, Probed: service.Healthcheck != nil}
	}
	return inv
}

// NeedsInventory fails for a folder of which only the Compose file is known.
func (p *Project) NeedsInventory() error {
	if !p.Bare {
		return nil
	}
	return fmt.Errorf("this release of dekube has not converted %s yet: convert it once, with the same input", p.Dir)
}

// fromContainer gives what a container has written, masked. If the Secrets are not known, it shows none of it.
func (p *Project) fromContainer(text string) string {
	if p.Bare && text != "" {
		return "(see docker compose logs and docker inspect)"
	}
	return p.Mask(text)
}
