package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dekube/pkg/config"
	"dekube/pkg/convert"
	"dekube/pkg/lock"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/plan"
	"dekube/pkg/report"
)

var (
	dataLeft = report.Code{
		ID: "data-left-behind", Severity: report.Warning,
		Title:  "A claim was renamed or moved, so its pods start without the data that they had",
		Remedy: "To keep the data, take the project down, give the claim that entry under volumes in dekube.yaml, and convert again.",
	}
	dataUnused = report.Code{
		ID: "data-unused", Severity: report.Note,
		Title: "A claim is no longer used; its data is kept, for if it comes back",
	}
)

// storesEntry holds where each claim was in this copy's last run. The lock may have moved on since, with a pull.
const storesEntry = "stores"

// checkData tells of data that this run no longer mounts, and refuses to take a folder of the user's.
func (r *running) checkData(folder *output.Folder, cfg *config.Config, storage plan.Storage, known map[string]lock.Claim) error {
	var last map[string]string
	found, err := folder.State.Get(storesEntry, &last)
	if err != nil {
		return err
	}
	if !found && !folder.State.IsNew() {
		last = map[string]string{}
		for id, claim := range folder.Lock.Claims {
			if _, old := known[id]; old && len(claim.Folders) > 0 {
				last[id] = folder.AsLastMounted(claim.Folders[0], cfg.VolumeRoot)
			}
		}
	}
	now, mounted := map[string]string{}, map[string]bool{}
	var added []string
	for claim, store := range storage {
		id := plan.ID(claim)
		now[id], mounted[store.Source] = store.Source, true
		if last[id] == "" {
			added = append(added, id)
		}
		if _, old := known[id]; !old && !folder.Lock.Fresh && store.Folder && store.Key == "" && cfg.VolumeRoot == config.Default().VolumeRoot &&
			folder.IsForeign(cfg.VolumeRoot) && folder.HasData(store.Source) {
			return fmt.Errorf("the new claim %s would take over %s, which holds files that dekube did not put there: set volume_root to another folder in %s or, to use those files, give the claim that host_path under volumes",
				id, store.Source, cfg.File)
		}
	}
	slices.Sort(added)
	for id, source := range last {
		if mounted[source] || model.IsBind(source) && !folder.HasData(source) {
			continue
		}
		where, entry := "the folder "+source, "{host_path: "+source+"}"
		if !model.IsBind(source) {
			where, entry = "the volume "+cfg.Name+"_"+source, "{name: "+cfg.Name+"_"+source+"}"
		}
		switch subject := (report.Subject{Kind: "PersistentVolumeClaim", Name: id}); {
		case now[id] != "":
			r.report.Add(dataLeft, subject, "", "it is now in %s, and its data is in %s; the entry is %s: %s", now[id], where, id, entry)
		case len(added) > 0:
			r.report.Add(dataLeft, subject, "", "it is gone, and its data is in %s; if it is now %s, the entry is %s: %s", where, strings.Join(added[:min(len(added), 3)], " or "), added[0], entry)
		default:
			r.report.Add(dataUnused, subject, "", "in %s", where)
		}
	}
	return folder.State.Put(storesEntry, now)
}

// adoptClaims moves the claims that format version 1 kept in the state to the lock.
func adoptClaims(in convert.Input) error {
	var old map[string]lock.Claim
	if _, err := in.State.Get("claims", &old); old == nil || err != nil {
		return err
	}
	for id, claim := range old {
		if _, known := in.Lock.Claims[id]; known {
			continue
		}
		volume, listed := config.Volume{}, false
		for _, key := range []string{id, claim.Name, claim.Key} {
			if !listed {
				volume, listed = in.Config.Volumes[key]
			}
		}
		if !listed || volume.HostPath != "" {
			claim.Folders = []string{in.Config.Folder(cmp.Or(volume.HostPath, claim.Name))}
		}
		in.Lock.Claims[id] = claim
	}
	return in.State.Put("claims", nil)
}
