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
	"dekube/pkg/operators/keycloak"
	"dekube/pkg/operators/operator"
	"dekube/pkg/operators/prometheus"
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

func pipeline(target targets.Target, proxy ingress.Provider, transforms ...plugin.Transform) *convert.Pipeline {
	return &convert.Pipeline{
		Target: target, Ingress: proxy, Transforms: transforms,
		// Keycloak's Ingress may ask for a certificate, and a trust bundle for the CA of a database.
		Operators: []operator.Operator{keycloak.New(), certmanager.New(time.Now), cnpg.New(time.Now), trustmanager.New(), prometheus.New()},
		Rewriters: []ingress.Rewriter{rewriters.Nginx{}, rewriters.Traefik{}, rewriters.HAProxy{}},
	}
}

// Compose is the pipeline for Docker Compose on one host.
func Compose() *convert.Pipeline {
	return pipeline(compose.Target{}, &caddy.Provider{},
		publish.Transform{}, remap.Transform{}, flatten.Transform{}, permissions.Transform{}, waiter.Transform{})
}

// Swarm is the pipeline for a stack on Docker Swarm.
func Swarm() *convert.Pipeline {
	return pipeline(swarm.Target{}, &traefik.Provider{}, publish.Transform{})
}

// Targets gives the pipeline for each value of --target.
func Targets() map[string]*convert.Pipeline {
	return map[string]*convert.Pipeline{"compose": Compose(), "swarm": Swarm()}
}
