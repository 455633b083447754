package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"time"

	"dekube/pkg/docker"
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
	// The engine's clock need not be this machine's, and a volume's age lacks the parts of a second.
	now, err := u.Engine.Now(ctx)
	if err != nil {
		return err
	}
	ahead := time.Until(now)
	var stack []docker.StackService
	if u.Deploy != "" {
		stack, _ = u.Engine.StackServices(ctx, u.Name) // The deployment says so if this is no manager.
	}
	for _, v := range untried {
		older := func(made time.Time) bool { return made.Add(time.Second).Before(v.Since.Add(ahead)) }
		volume, here := view.volumes[v.Volume]
		// A stack may have its volume on another node.
		filled := !here && slices.ContainsFunc(stack, func(s docker.StackService) bool { return older(s.CreatedAt) && s.Mounts(v.Volume) })
		if here && older(volume.CreatedAt) {
			if filled, err = u.findsFile(ctx, []docker.Mount{{Type: "volume", Source: v.Volume, Target: storeTarget}}); err != nil {
				return fmt.Errorf("looking for data in the volume %s: %w", v.Volume, err)
			}
		}
		if filled {
			return v.Refusal()
		}
		u.record.Tried[v.Volume] = v.Since
	}
	return nil
}
