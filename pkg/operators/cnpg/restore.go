package cnpg

import (
	"dekube/pkg/operators/operator"
	"dekube/pkg/report"
)

var wouldStartEmpty = report.Code{
	ID: "database-not-restored", Severity: report.Error,
	Title:  "A Cluster is left out, since it takes its data from elsewhere and here it would start empty",
	Remedy: "Set extensions.cnpg.start_empty: true in dekube.yaml, and load a dump into it. Data that its claim already has is used.",
}

// options are those under extensions.cnpg.
type options struct {
	StartEmpty bool `yaml:"start_empty"`
}

// dataSource gives the field by which a Cluster takes its data from a backup or another server, if any.
func dataSource(r *operator.Resource) string {
	var cluster struct {
		Spec struct {
			Bootstrap struct {
				Recovery   any `json:"recovery"`
				BaseBackup any `json:"pg_basebackup"`
				InitDB     struct {
					Import any `json:"import"`
				} `json:"initdb"`
			} `json:"bootstrap"`
		} `json:"spec"`
	}
	_ = r.Decode(&cluster) // Its own conversion reports a fault.
	switch bootstrap := cluster.Spec.Bootstrap; {
	case bootstrap.Recovery != nil:
		return "spec.bootstrap.recovery"
	case bootstrap.BaseBackup != nil:
		return "spec.bootstrap.pg_basebackup"
	case bootstrap.InitDB.Import != nil:
		return "spec.bootstrap.initdb.import"
	}
	return ""
}
