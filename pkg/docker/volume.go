package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"time"
)

// Volume is one of the engine's.
type Volume struct {
	Name      string
	Labels    Labels
	CreatedAt time.Time
}

// Volumes lists all of the engine's.
func (e *Engine) Volumes(ctx context.Context) ([]Volume, error) {
	var answer struct{ Volumes []Volume }
	err := e.call(ctx, "GET /volumes", nil, &answer)
	return answer.Volumes, err
}

// CreateVolume makes the volume that a Compose project has under a key, with its driver and options.
func (e *Engine) CreateVolume(ctx context.Context, project *Model, key string) error {
	var volume struct {
		Name, Driver string
		Options      map[string]string `json:"driver_opts"`
		Labels       Labels
	}
	if err := json.Unmarshal(project.whole.Volumes[key], &volume); err != nil {
		return fmt.Errorf("the Compose file has no volume %s: convert again", key)
	}
	labels := Labels{projectLabel: project.whole.Name, "com.docker.compose.volume": key}
	maps.Copy(labels, volume.Labels)
	return e.call(ctx, "POST /volumes/create", map[string]any{"Name": volume.Name, "Driver": volume.Driver, "DriverOpts": volume.Options, "Labels": labels}, nil)
}

// RemoveVolume removes one that no container has.
func (e *Engine) RemoveVolume(ctx context.Context, name string) error {
	return e.remove(ctx, "/volumes/"+url.PathEscape(name))
}
