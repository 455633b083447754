package run

import (
	"maps"
	"slices"
	"strings"
	"time"

	"dekube/pkg/convert"
	"dekube/pkg/inventory"
	"dekube/pkg/kube"
	"dekube/pkg/manifest"
	"dekube/pkg/model"
	"dekube/pkg/output"
	"dekube/pkg/passwords"
	"dekube/pkg/report"
	"dekube/pkg/source/generated"
)

// takeInventory describes a result for the commands that run it, and follows the last description.
func (r *running) takeInventory(folder *output.Folder, in convert.Input, result *convert.Result, objects []*manifest.Object, addresses []report.Address) (*inventory.Inventory, error) {
	last, err := inventory.Load(folder.State)
	if err != nil {
		return nil, err
	}
	inv := inventory.New(inventory.Input{Plan: result.Plan, Project: result.Project, Config: in.Config, Objects: in.Objects, Revision: result.Revision})
	if inv.Addresses = addresses; !result.Plan.OneHost {
		inv.Deploy = r.Pipeline.Target.Up(result.Project, &r.secrets)
	}
	// Before there was an inventory, dekube made all the folders under volume_root.
	inv.Follow(last, func(source string) bool {
		underRoot := strings.HasPrefix(source, in.Config.VolumeRoot+"/") && strings.Trim(in.Config.VolumeRoot, "./") != ""
		ours := underRoot && (last == nil && !folder.State.IsNew() || !folder.HasData(source)) || strings.HasPrefix(source, "./"+model.StateFolder+"/")
		return !ours && folder.Exists(source)
	})
	made, err := generated.Passwords(folder.State)
	if err != nil {
		return nil, err
	}
	for i, secret := range inv.Secrets {
		for _, key := range slices.Sorted(maps.Keys(secret.Data)) {
			if made[string(secret.Data[key])] {
				inv.Secrets[i].Generated = append(inv.Secrets[i].Generated, key)
			}
		}
	}
	inv.Hidden = slices.Sorted(maps.Keys(made))
	if inv.Untried, err = passwords.UntriedVolumes(folder.State); err != nil {
		return nil, err
	}
	byRelease := map[*manifest.Release][]*manifest.Object{}
	for _, o := range objects {
		byRelease[o.Release] = append(byRelease[o.Release], o)
	}
	for i, order := range result.Plan.Install {
		release, own := inv.Releases[i], byRelease[order.Release]
		release.Digest = releaseDigest(order.Release, own, inv.PodsOf(release.Name))
		if order.Release != nil {
			release.Rendered = inventory.Rendered{Revision: 1, Objects: inventory.Keep(own), Notes: r.mask(order.Release.Notes)}
		}
		switch old := last.Release(release.Name); {
		case old != nil && old.Digest == release.Digest:
			release.Changed, release.Previous = old.Changed, old.Previous
		case old != nil:
			release.Changed, release.Previous = time.Now(), old.Rendered
		case last == nil && result.Plan.LastChartVersion != "" && result.Plan.LastChartVersion != result.Plan.ChartVersion:
			release.Changed = time.Now()
		}
	}
	return inv, nil
}

// releaseDigest holds only what the user has given, so that an update of dekube is no upgrade.
func releaseDigest(release *manifest.Release, objects []*manifest.Object, pods []*inventory.Pod) string {
	var parts []string
	for _, o := range objects {
		parts = append(parts, kube.Hash(32, o.Namespace, string(o.JSON())))
	}
	for _, pod := range pods {
		parts = append(parts, pod.Service+" "+pod.Revision)
	}
	if slices.Sort(parts); release != nil {
		parts = append(parts, release.ChartVersion, release.Digest)
	}
	return kube.Hash(32, parts...)
}
