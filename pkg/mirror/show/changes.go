// Package show words the results of one mirroring run: as changes and diagnostics, or as a status.
package show

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	"dekube/pkg/report"
)

var (
	conflict = report.Code{
		ID: "mirror-conflict", Severity: report.Error,
		Title: "A conflict: another object has the name of a copy, and was left alone",
	}
	blocked = report.Code{
		ID: "mirror-blocked", Severity: report.Error,
		Title: "A copy is blocked, and what was in its place stays as it is",
	}
	failed = report.Code{
		ID: "mirror-failed", Severity: report.Error,
		Title:  "A target namespace could not be brought in line",
		Remedy: "Run again once the cause is gone. The other targets were not held up.",
	}
	stopped = report.Code{
		ID: "mirror-stopped", Severity: report.Note,
		Title: "A source is to have no copies",
	}
	kept = report.Code{
		ID: "mirror-kept", Severity: report.Note,
		Title: "A copy was not deleted",
	}
	returning = report.Code{
		ID: "mirror-still-annotated", Severity: report.Note,
		Title:  "The source's annotations still ask for a deleted copy, so the next run makes it again",
		Remedy: "Take the namespace out of target-namespaces, or annotate the source with exclude.",
	}
	foreseen = report.Code{
		ID: "mirror-would-fail", Severity: report.Warning,
		Title: "The API server would refuse a planned write, if you were the one to make it",
	}
)

var faults = map[apply.State]report.Code{apply.Conflict: conflict, apply.Blocked: blocked, apply.Failed: failed, apply.Unavailable: failed}

// Diagnose adds what went wrong to a report.
func Diagnose(results []apply.Result, r *report.Report) {
	for _, result := range results {
		source := result.Plan.Source
		switch {
		case result.Plan.Refusal != nil:
			r.Add(mirror.Refused, source.Subject(), "", "%v", result.Plan.Refusal)
		case !source.Gone && len(result.Plan.Targets) == 0:
			r.Add(stopped, source.Subject(), "", "%s", idleReason(source))
		}
		diagnoseTargets(result, r)
	}
}

func idleReason(source *mirror.Source) string {
	switch {
	case source.Stopped != "":
		return source.Stopped
	case source.Targets.Empty():
		return "the source names no namespace in " + mirror.KeyTargets
	}
	return "no other namespace matches its targets"
}

// DiagnoseDeletion is Diagnose for the results of mirror delete.
func DiagnoseDeletion(results []apply.Result, r *report.Report) {
	for _, result := range results {
		diagnoseTargets(result, r)
		if slices.ContainsFunc(result.Outcomes, func(o apply.Outcome) bool {
			return o.State == apply.Deleted && o.Origin.Annotated() && result.Plan.Verdict(o.At) == mirror.Wanted
		}) {
			r.Add(returning, result.Plan.Source.Subject(), "", "")
		}
	}
}

// diagnoseTargets gives one diagnostic for all the targets that have the same thing to report.
func diagnoseTargets(result apply.Result, r *report.Report) {
	type finding struct {
		code   report.Code
		reason string
	}
	targets := map[finding][]string{}
	for _, o := range result.Outcomes {
		add := func(f finding) { targets[f] = append(targets[f], o.Target()) }
		for _, failure := range o.Skipped {
			add(finding{mirror.RuleSkipped, failure.Error()})
		}
		switch {
		case o.State.Faulty():
			add(finding{faults[o.State], o.Reason})
		case o.State == apply.Kept:
			add(finding{kept, o.Reason})
		case o.State.Wrote() && o.State != apply.Deleted && o.Reason != "":
			add(finding{foreseen, o.Reason})
		}
	}
	const shown = 10
	for f, names := range targets {
		list := strings.Join(names[:min(len(names), shown)], ", ")
		if len(names) > shown {
			list += fmt.Sprintf(" and %d more", len(names)-shown)
		}
		r.Add(f.code, result.Plan.Source.Subject(), "", "to %s: %s", list, f.reason)
	}
}

// Changes writes a line for each change, and its diff if it has one.
func Changes(w io.Writer, results []apply.Result, dryRun bool) error {
	var out strings.Builder
	for _, result := range results {
		for _, o := range result.Outcomes {
			if !o.State.Wrote() {
				continue
			}
			if dryRun {
				fmt.Fprintf(&out, "# %s would be %s\n%s", o.At, o.State, o.Diff)
			} else {
				fmt.Fprintf(&out, "%s %s\n", o.At, o.State)
			}
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// Summary counts the sources and the outcomes, in one line.
func Summary(results []apply.Result, dryRun bool) string {
	sources, refused, states := 0, 0, map[apply.State]int{}
	for _, result := range results {
		if !result.Plan.Source.Gone {
			sources++
		}
		if result.Plan.Refusal != nil {
			refused++
		}
		for _, o := range result.Outcomes {
			states[o.State]++
		}
	}
	var counts []string
	for _, state := range apply.States {
		if states[state] > 0 {
			counts = append(counts, fmt.Sprint(states[state], " ", state))
		}
	}
	line := report.Count(sources, "source")
	if refused > 0 {
		line += fmt.Sprintf(" (%d refused)", refused)
	}
	line += ": " + cmp.Or(strings.Join(counts, ", "), "nothing to do") + "."
	if dryRun {
		line = "Dry run, nothing was changed. " + line
	}
	return line
}
