package show

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/report"
)

// Row is the status of one source in one target, or of a source that has none.
type Row struct {
	Kind       string        `json:"kind"`
	Namespace  string        `json:"namespace"`
	Name       string        `json:"name"`
	Target     string        `json:"target,omitempty"`
	State      string        `json:"state"`
	TargetName string        `json:"targetName,omitempty"`
	Origin     mirror.Origin `json:"origin"`
	Reason     string        `json:"reason,omitempty"`
}

// pending turns what a run would do into the state that a copy is in now.
var pending = map[apply.State]struct{ state, reason string }{
	apply.Unchanged: {"synced", ""},
	apply.Created:   {"missing", "no run has made the copy yet"},
	apply.Updated:   {"outdated", "the copy differs from what its source gives"},
	apply.Recreated: {"outdated", "the copy is immutable, and is to be made anew"},
	apply.Deleted:   {"orphaned", ""},
}

// Status gives the rows for the results of a run that wrote nothing, sorted by source and target.
func Status(results []apply.Result) []Row {
	rows := []Row{}
	for _, result := range results {
		source := result.Plan.Source
		row := Row{Kind: source.Kind.String(), Namespace: source.Namespace, Name: source.Name, Origin: source.Origin()}
		switch whole := row; {
		case result.Plan.Refusal != nil:
			whole.State, whole.Reason = "refused", result.Plan.Refusal.Error()
			rows = append(rows, whole)
		case len(result.Outcomes) == 0 && !source.Gone:
			whole.State, whole.Reason = "idle", idleReason(source)
			rows = append(rows, whole)
		}
		for _, o := range result.Outcomes {
			var reasons []string
			if reason := cmp.Or(o.Reason, pending[o.State].reason); reason != "" {
				reasons = append(reasons, reason)
			}
			for _, failure := range o.Skipped {
				reasons = append(reasons, "skipped "+failure.Error())
			}
			row.Target, row.TargetName, row.Origin = o.At.Namespace, o.At.Name, cmp.Or(o.Origin, source.Origin())
			row.State, row.Reason = cmp.Or(pending[o.State].state, string(o.State)), strings.Join(reasons, "; ")
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return slices.Compare([]string{a.Kind, a.Namespace, a.Name, a.Target, a.TargetName}, []string{b.Kind, b.Namespace, b.Name, b.Target, b.TargetName})
	})
	return rows
}

// Table writes rows for people.
func Table(w io.Writer, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "KIND\tSOURCE\tTARGET\tSTATE\tORIGIN\tREASON")
	for _, r := range rows {
		target := cmp.Or(r.Target, "-")
		if r.TargetName != "" && r.TargetName != r.Name {
			target += "/" + r.TargetName
		}
		// Whoever can write in a target can choose the marks of an object there.
		source, origin := report.Printable(r.Namespace+"/"+r.Name), report.Printable(string(r.Origin))
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", r.Kind, source, target, r.State, origin, report.Printable(r.Reason))
	}
	return table.Flush()
}

// JSON writes rows for programs.
func JSON(w io.Writer, rows []Row) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(rows)
}
