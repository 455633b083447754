package compose

import (
	"slices"
	"strings"

	"dekube/pkg/model"
	"dekube/pkg/revision"
)

// recordJobs gives each Job the revision that its success is recorded as.
func (p *project) recordJobs(revisions *revision.Revisions) {
	var renamed []string
	recorded := false
	for source, pod := range p.pods {
		for _, service := range pod.services {
			i := slices.Index(service.Entrypoint, recordOption)
			if i < 0 {
				continue
			}
			own := revisions.Pod(source)
			service.Entrypoint[i], recorded = recordOption+own.Digest, true
			if own.Private {
				service.Hide("entrypoint")
			}
			if own.Was != "" {
				renamed = append(renamed, own.Was+":"+own.Digest)
			}
		}
	}
	if !recorded {
		return
	}
	// The installer brings the marks of format version 1 up to date. Only a copy that has such marks
	// has the file, and the Compose file is the same in all.
	file := p.Project.SecretsFolder + "/_services/_marks.env"
	if slices.Sort(renamed); len(renamed) > 0 {
		p.Project.Files[file] = model.File{Data: []byte("RENAMED_RECORDS=" + strings.Join(slices.Compact(renamed), ",") + "\n"), Mode: 0o600}
	}
	if installer := p.Installer(); installer != nil {
		_ = installer.Set("env_file", model.Literal([]map[string]any{{"path": "./" + file, "required": false}})) // The key has no field, so any value fits.
	}
}
