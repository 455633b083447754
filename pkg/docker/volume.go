package docker

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
)

// CreateVolume makes the volume that the Compose file has under a key, with its driver and options.
func (c *Compose) CreateVolume(ctx context.Context, key string) error {
	var project struct {
		Volumes map[string]struct {
			Name, Driver string
			Options      map[string]string `json:"driver_opts"`
			Labels       Labels
		}
	}
	text, err := c.Run(ctx, "config", "--format", "json")
	if err == nil {
		err = json.Unmarshal([]byte(text), &project)
	}
	volume, found := project.Volumes[key]
	if err != nil {
		return err
	} else if !found {
		return fmt.Errorf("%s has no such volume: convert again", c.Files[0])
	}
	labels := Labels{projectLabel: c.Name, "com.docker.compose.volume": key}
	maps.Copy(labels, volume.Labels)
	return c.engine.call(ctx, "POST /volumes/create", map[string]any{"Name": volume.Name, "Driver": volume.Driver, "DriverOpts": volume.Options, "Labels": labels}, nil)
}
