// Package cnpg stands in for CloudNativePG: a Cluster becomes one PostgreSQL instance with the
// operator's Services and Secrets, and a Pooler becomes PgBouncer in front of it.
package cnpg

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dekube/pkg/manifest"
	"dekube/pkg/operators/operator"
	"dekube/pkg/pki"
)

const (
	group       = "postgresql.cnpg.io"
	clusterKind = "Cluster." + group
	poolerKind  = "Pooler." + group
	port        = 5432
)

// New returns a stand-in that tells by a clock when certificates are due for renewal.
func New(now func() time.Time) operator.Operator {
	return operator.New("cnpg", clock(now).reconcile, clusterKind, poolerKind, "ImageCatalog."+group, "ClusterImageCatalog."+group)
}

type clock func() time.Time

type clusterID struct{ namespace, name string }

func (now clock) reconcile(ctx *operator.Input, objects []*manifest.Object) error {
	clusters, poolers := operator.Only(objects, clusterKind), operator.Only(objects, poolerKind)
	pooled := map[clusterID]bool{}
	for _, o := range poolers {
		var pooler struct {
			Spec poolerSpec `json:"spec"`
		}
		_ = o.Decode(&pooler) // Its own conversion reports a fault.
		pooled[clusterID{o.Namespace, pooler.Spec.Cluster.Name}] = true
	}
	var options options
	if err := ctx.Config.Settings("cnpg", &options); err != nil {
		return err
	}
	made := madeInCluster(ctx)
	converted := map[clusterID]*cluster{}
	err := operator.Each(ctx, clusters, func(r *operator.Resource) error {
		id := clusterID{r.Namespace, r.Name}
		c := &cluster{Resource: r, store: pki.Store{State: ctx.State, Now: now()}, pooled: pooled[id], private: map[string][]byte{}}
		r.Replace(made[id]...)
		if field := dataSource(r); field != "" && !options.StartEmpty {
			ctx.Report.Add(wouldStartEmpty, r.Subject(), field, "")
			return nil
		}
		err := c.convert()
		if err == nil {
			converted[id] = c
		}
		return err
	})
	if err != nil {
		return err
	}
	return operator.Each(ctx, poolers, func(r *operator.Resource) error {
		r.Replace(made[clusterID{r.Namespace, r.Name}]...)
		return convertPooler(r, converted)
	})
}

// madeInCluster finds the operator's own pods and Services by their labels, since an export drops
// their owners. A Pooler never has the name of a Cluster.
func madeInCluster(ctx *operator.Input) map[clusterID][]*manifest.Object {
	made := map[clusterID][]*manifest.Object{}
	for _, o := range ctx.Objects.Of("Pod", "Deployment", "Service") {
		owner := cmp.Or(o.Labels["cnpg.io/poolerName"], o.Labels["cnpg.io/cluster"])
		if owner != "" && (o.Labels["cnpg.io/podRole"] != "" || o.Kind == "Service" && slices.Contains([]string{"", "-rw", "-r", "-ro"}, strings.TrimPrefix(o.Name, owner))) {
			id := clusterID{o.Namespace, owner}
			made[id] = append(made[id], o)
		}
	}
	return made
}
