// Package builtin lists what plugs into the pipeline of each target.
package builtin

import (
	"time"

	"dekube/pkg/convert"
	"dekube/pkg/ingress"
	"dekube/pkg/ingress/caddy"
	"dekube/pkg/ingress/rewriters"
	"dekube/pkg/ingress/traefik"
	"dekube/pkg/operators/certmanager"
	"dekube/pkg/operators/cnpg"
	"dekube/pkg/operators/externalsecrets"
	"dekube/pkg/operators/keycloak"
	"dekube/pkg/operators/operator"
	"dekube/pkg/operators/prometheus"
	"dekube/pkg/operators/rollouts"
	"dekube/pkg/operators/trustmanager"
	"dekube/pkg/plugin"
	"dekube/pkg/targets"
	"dekube/pkg/targets/compose"
	"dekube/pkg/targets/swarm"
	"dekube/pkg/transforms/flatten"
	"dekube/pkg/transforms/permissions"
	"dekube/pkg/transforms/publish"
	"dekube/pkg/transforms/remap"
	"dekube/pkg/transforms/waiter"
)

type transform struct {
	name     string
	priority int
	apply    func(*plugin.Draft) error
}

func (t transform) Name() string                    { return t.name }
func (t transform) Priority() int                   { return t.priority }
func (t transform) Transform(d *plugin.Draft) error { return t.apply(d) }

type optional struct{ transform }

func (optional) Optional() {}

// publishing comes first, so that other transforms see the ports.
var publishing = transform{"publish", 1, publish.Transform}

func pipeline(target targets.Target, proxy ingress.Provider, transforms ...plugin.Transform) *convert.Pipeline {
	return &convert.Pipeline{
		Target: target, Ingress: proxy, Transforms: transforms,
		// Keycloak's Ingress may ask for a certificate, and a trust bundle for the CA of a database.
		Operators: []operator.Operator{
			rollouts.New(), keycloak.New(), certmanager.New(time.Now), cnpg.New(time.Now), trustmanager.New(), prometheus.New(), externalsecrets.New(),
		},
		Rewriters: rewriters.All(),
	}
}

// Compose is the pipeline for Docker Compose on one host.
func Compose() *convert.Pipeline {
	return pipeline(compose.Target{}, &caddy.Provider{},
		publishing,
		// remap-ports needs the names that flatten-internal-urls removes. Both follow scripts, which may write such names.
		optional{transform{"remap-ports", 1500, remap.Transform}}, optional{transform{"flatten-internal-urls", 2000, flatten.Transform}},
		// These follow whatever may change a user, or add a one-shot.
		transform{"fix-permissions", 8000, permissions.Transform}, transform{"wait-for-jobs", 9000, waiter.Transform})
}

// Swarm is the pipeline for a stack on Docker Swarm.
func Swarm() *convert.Pipeline {
	return pipeline(swarm.Target{}, &traefik.Provider{}, publishing)
}

// Targets gives the pipeline for each value of --target.
func Targets() map[string]*convert.Pipeline {
	return map[string]*convert.Pipeline{"compose": Compose(), "swarm": Swarm()}
}
