package mirror

import (
	"slices"

	"helm.sh/helm/v3/pkg/releaseutil"
)

// Rank is the kind's position in the order in which Helm installs. Kinds that Helm does not list come last.
func (k Kind) Rank() int {
	if rank := slices.Index(releaseutil.InstallOrder, k.Kind); rank >= 0 {
		return rank
	}
	return len(releaseutil.InstallOrder)
}
