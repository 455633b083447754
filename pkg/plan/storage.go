package plan

import (
	"cmp"
	"fmt"
	"slices"

	"dekube/pkg/config"
	"dekube/pkg/kube"
	"dekube/pkg/lock"
	"dekube/pkg/model"
	"dekube/pkg/override"
	"dekube/pkg/report"
)

var (
	staleKey = report.Code{
		ID: "volume-key-stale", Severity: report.Note,
		Title:  "An entry under volumes in dekube.yaml matches no claim that is in use; its data is untouched",
		Remedy: "Correct the key, or remove the entry.",
	}
	ambiguousKey = report.Code{
		ID: "volume-key-ambiguous", Severity: report.Warning,
		Title:  "An entry under volumes in dekube.yaml matches several claims, which cannot share data, so it applies to none",
		Remedy: "Give each claim an entry under its own name.",
	}
)

// Storage says where the data of each claim lives.
type Storage map[*kube.Claim]Store

// Store is a folder, or else a named volume.
type Store struct {
	// Source is the folder's path or the volume's name, as a mount has it.
	Source string
	Folder bool
	// Settings are those of the volume in dekube.yaml.
	Settings map[string]any
	// Key is the claim's entry under volumes in dekube.yaml, if it has one.
	Key string

	name string
}

func newStorage(in Input) (Storage, error) {
	placed := placeClaims(in)
	cfg, storage, holders := in.Config, Storage{}, map[string]*kube.Claim{}
	for _, claim := range in.Cluster.Claims {
		at := placed[claim]
		volume, listed := cfg.Volumes[at.Key]
		store := Store{Source: at.Name, Settings: volume.Settings, Key: at.Key, name: at.Name}
		switch {
		case in.Addresses.oneHost && (!listed || volume.HostPath != ""):
			store.Source, store.Folder = cfg.Folder(cmp.Or(volume.HostPath, at.Name)), true
		case cfg.FirstRun:
			store.Settings = map[string]any{"driver": "local"}
		}
		for _, identity := range store.identities(cfg.Name) {
			if other := holders[identity]; other != nil {
				return nil, cfg.Errorf([]string{"volumes", cmp.Or(at.Key, placed[other].Key)},
					"the claims %s and %s would share %s: give each its own", ID(other), ID(claim), identity)
			}
			holders[identity] = claim
		}
		storage[claim] = store
		// Only a template's key must be remembered: it stays with its claim when others come to match.
		if !slices.Contains(templateKeys(claim), at.Key) {
			at.Key = ""
		}
		if store.Folder && !slices.Contains(at.Folders, store.Source) {
			at.Folders = append(at.Folders, store.Source)
		}
		in.Lock.Claims[ID(claim)] = at
	}
	return storage, nil
}

// identities names the store's data in each way in which two stores could have the same.
func (s Store) identities(project string) []string {
	if s.Folder {
		return []string{"the folder " + s.Source}
	}
	identities := []string{"the volume " + model.VolumeName(project, s.Source, s.Settings)}
	if options, _ := s.Settings["driver_opts"].(map[string]any); options["device"] != nil && options["type"] != "tmpfs" {
		identities = append(identities, fmt.Sprintf("the device %v (%v)", options["device"], options["o"]))
	}
	return identities
}

// Entries gives the volumes of a first dekube.yaml.
func (s Storage) Entries() map[string]config.Volume {
	entries := map[string]config.Volume{}
	for claim, store := range s {
		switch {
		case !store.Folder:
			entries[store.name] = config.Volume{Settings: store.Settings}
		case store.name == claim.Name:
			entries[claim.Name] = config.Volume{HostPath: store.name}
		default:
			entries[ID(claim)] = config.Volume{HostPath: store.name}
		}
	}
	return entries
}

// ID names a claim in the lock and in messages.
func ID(claim *kube.Claim) string { return claim.Namespace + "/" + claim.Name }

// placeClaims names each claim, finds its entry in dekube.yaml, and reports the entries that are left.
// A name or a template's entry that one claim has had is never given to another.
func placeClaims(in Input) map[*kube.Claim]lock.Claim {
	saved, claims, cfg := in.Lock.Claims, in.Cluster.Claims, in.Config
	taken, held, matches := map[string]bool{}, map[string]bool{}, map[string]int{}
	for _, p := range saved {
		taken[p.Name], held[p.Key] = true, true
		for _, folder := range p.Folders {
			taken[folder] = true
		}
	}
	for _, claim := range claims {
		for _, key := range templateKeys(claim) {
			matches[key]++
		}
	}
	placed, used := map[*kube.Claim]lock.Claim{}, map[string]bool{}
	for _, claim := range claims {
		p, known := saved[ID(claim)]
		if !known {
			// An entry under a name that nothing has had is meant for this claim, wherever it points.
			_, listed := cfg.Volumes[claim.Name]
			for p.Name = claim.Name; taken[p.Name] || taken[cfg.Folder(p.Name)] && !listed; listed = false {
				p.Name += "_" + claim.Namespace
			}
			taken[p.Name] = true
		}
		keys := []string{ID(claim), p.Name}
		for _, key := range templateKeys(claim) {
			if matches[key] == 1 && !held[key] || key == p.Key {
				keys = append(keys, key)
			}
		}
		p.Key = ""
		if i := slices.IndexFunc(keys, func(key string) bool { _, ok := cfg.Volumes[key]; return ok }); i >= 0 {
			p.Key = keys[i]
		}
		placed[claim], used[p.Key] = p, true
	}
	reportUnused(in, used, matches)
	return placed
}

// templateKeys are the other keys that may stand for a StatefulSet's claim.
func templateKeys(claim *kube.Claim) []string {
	if claim.Template == "" {
		return nil
	}
	if first := claim.Template + "-" + claim.Owner; claim.Name == first+"-0" {
		return []string{first, claim.Template}
	}
	return []string{claim.Template}
}

func reportUnused(in Input, used map[string]bool, matches map[string]int) {
	for _, service := range override.Given(in.Config) {
		for _, m := range service.Volumes {
			used[m.Source] = true
		}
	}
	for key := range in.Config.Volumes {
		switch {
		case used[key]:
		case matches[key] > 1:
			in.Report.Add(ambiguousKey, in.Config.At("volumes", key), "volumes."+key, "%d claims come from a template of that name", matches[key])
		default:
			in.Report.Add(staleKey, in.Config.At("volumes", key), "volumes."+key, "")
		}
	}
}
