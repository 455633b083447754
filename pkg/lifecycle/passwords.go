package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dekube/pkg/passwords"
)

// checkUntried refuses to give new passwords to a named volume whose data is older than they are.
func (u *upper) checkUntried(ctx context.Context) error {
	untried := slices.DeleteFunc(slices.Clone(u.Untried), func(v passwords.Untried) bool { return u.record.Tried[v.Volume].Equal(v.Since) })
	if len(untried) == 0 || u.Copy != "" {
		return nil
	}
	view, err := u.lookAtStores(ctx)
	if err != nil {
		return err
	}
	for _, v := range untried {
		if volume, exists := view.volumes[v.Volume]; exists {
			// The engine's clock need not be this machine's, and it leaves out parts of a second.
			now, err := u.Engine.Now(ctx)
			filled := false
			if err == nil && now.Sub(volume.CreatedAt)-time.Second > time.Since(v.Since) {
				filled, err = u.Engine.HoldsFile(ctx, u.Busybox, v.Volume)
			}
			if err != nil {
				return fmt.Errorf("looking for data in the volume %s: %w", v.Volume, err)
			} else if filled {
				return v.Refusal()
			}
		}
		u.record.Tried[v.Volume] = v.Since
	}
	return nil
}
