package lifecycle

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"dekube/pkg/inventory"
	"dekube/pkg/model"
	"dekube/pkg/output"
)

const (
	recordFile    = "deployed.json"
	recordVersion = 1
)

// record is what `up` has done. A conversion never changes it.
type record struct {
	Version  int                  `json:"version"`
	Releases map[string]*deployed `json:"releases"`
	// Finished gives the revision in which each Job that has no mark has succeeded.
	Finished map[string]string `json:"finished"`
	// Made gives a digest of the definition that each container was made from, by its id.
	Made map[string]string `json:"made"`
	// Tried gives the time of the passwords that each named volume has been checked for.
	Tried map[string]time.Time `json:"tried,omitempty"`
	// Private describes the rendering that runs, if that is not the folder's own.
	Private *inventory.Inventory `json:"private,omitempty"`
	// Subnet and Ports are those of a second copy. Ports is by the port that the first has.
	Subnet string      `json:"subnet,omitempty"`
	Ports  map[int]int `json:"ports,omitempty"`

	saved []byte
}

// deployed is the last state of one release.
type deployed struct {
	// Installing is set until the install hooks have succeeded.
	Installing bool   `json:"installing,omitempty"`
	Digest     string `json:"digest"`
	// Filled lists the stores that have held its data.
	Filled []string `json:"filled,omitempty"`
	// Pods gives the revision of each of its pods.
	Pods map[string]string  `json:"pods,omitempty"`
	Last inventory.Rendered `json:"last"`
}

func readRecord(file string) (*record, error) {
	r := &record{Releases: map[string]*deployed{}, Finished: map[string]string{}, Made: map[string]string{}, Tried: map[string]time.Time{}}
	var err error
	if r.saved, err = os.ReadFile(file); errors.Is(err, fs.ErrNotExist) || err == nil && len(r.saved) == 0 {
		return r, nil
	} else if err != nil {
		return nil, err
	}
	// The decoder's own message is left out, since it may quote a password.
	switch err := json.Unmarshal(r.saved, r); {
	case r.Version > recordVersion:
		return nil, fmt.Errorf("%s has format version %d, and this release reads up to %d: upgrade dekube", file, r.Version, recordVersion)
	case err != nil || r.Releases == nil || r.Finished == nil || r.Made == nil:
		return nil, fmt.Errorf("%s is damaged: delete it, and the next `up` goes by the containers and the data", file)
	}
	return r, nil
}

func (p *Project) save() error {
	p.record.Version = recordVersion
	data, err := json.Marshal(p.record)
	if err != nil || bytes.Equal(data, p.record.saved) {
		return err
	}
	p.record.saved = data
	return output.WriteFiles(p.path(p.private("")), map[string]model.File{recordFile: {Data: data, Mode: 0o600}})
}
