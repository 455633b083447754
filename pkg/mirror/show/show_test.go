package show_test

import (
	"regexp"
	"strings"
	"testing"

	"dekube/pkg/mirror"
	"dekube/pkg/mirror/apply"
	mt "dekube/pkg/mirror/internal/mirrortest"
	"dekube/pkg/mirror/show"
	"dekube/pkg/report"
)

func once(t *testing.T, w *mt.World, run mt.Run) []apply.Result {
	t.Helper()
	results, err := w.Job(run).Once(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func TestBareStatusShowsEveryOrigin(t *testing.T) {
	w, account := mt.New(t), mt.CoreKind("ServiceAccount")
	for _, name := range []string{"changed", "gone", "same"} {
		w.Source(mirror.Secret, name)
		once(t, w, mt.Run{Source: name, To: "a"})
	}
	w.Source(account, "robot")
	once(t, w, mt.Run{Kinds: []mirror.Kind{account}, Source: "robot", To: "a"})
	once(t, w, mt.Run{Source: "same", To: "b", Name: "twin"})
	once(t, w, mt.Run{Source: "same", To: "c", Rules: "[{path: data.A, value: b}]"})
	w.Annotate("src/changed", "note", "new", mirror.KeySync, "true", mirror.KeyTargets, "b")
	w.Annotated("broken", "a", mirror.KeyMaxTargets, "few")
	w.Annotated("idle", "")
	w.Delete(mt.Key("src/gone"))
	w.Writes()

	results, err := w.Job(mt.Run{}).Status(t.Context(), []mirror.Kind{mirror.Secret, account})
	var table, list strings.Builder
	if rows := show.Status(results); err != nil || show.Table(&table, rows) != nil || show.JSON(&list, rows) != nil || w.Writes() != nil {
		t.Fatalf("it failed with %v, or wrote", err)
	}
	const want = `KIND SOURCE TARGET STATE ORIGIN REASON
secret src/broken - refused annotation kubemirror.raczylo.com/max-targets is "few": write a whole number
secret src/changed a outdated adhoc the copy differs from what its source gives
secret src/changed b missing annotation no run has made the copy yet
secret src/gone a orphaned adhoc the source was deleted
secret src/idle - idle annotation the source names no namespace in kubemirror.raczylo.com/target-namespaces
secret src/same a synced adhoc 
secret src/same b/twin synced adhoc 
secret src/same c unchecked adhoc give status the arguments of the run that made the copy
serviceaccount src/robot a synced adhoc 
`
	if got := regexp.MustCompile(" +").ReplaceAllString(table.String(), " "); got != want {
		t.Errorf("got\n%s", got)
	}
	if !strings.Contains(list.String(), `"targetName": "twin"`) {
		t.Errorf("got %s", list.String())
	}
}

func TestDryRunIsAMaskedDiff(t *testing.T) {
	w := mt.New(t)
	w.Source(mirror.Secret, "db", "dsn", "postgres://app:"+mt.Password+"@db")
	once(t, w, mt.Run{Source: "db", To: "a,b"})
	results := once(t, w, mt.Run{Source: "db", To: "b,c", Rules: "[{path: data.PASSWORD, value: new}]", Prune: mirror.PruneAll, Mode: apply.Preview})
	var out strings.Builder
	if err := show.Changes(&out, results, true); err != nil || strings.Contains(out.String(), mt.Password) {
		t.Fatalf("got %v and\n%s", err, out.String())
	}
	for _, want := range []string{"# secret a/db would be deleted", "+  PASSWORD: '*** (after)'", "# secret c/db would be created", "app:***@db"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, out.String())
		}
	}
	if got := show.Summary(results, true); got != "Dry run, nothing was changed. 1 source: 1 created, 1 updated, 1 deleted." {
		t.Error(got)
	}
}

func TestOnlyFaultsAreErrors(t *testing.T) {
	w := mt.New(t)
	w.Source(mirror.Secret, "db")
	once(t, w, mt.Run{Source: "db", To: "a"})
	for targets, fails := range map[string]bool{"b": false, "z*": false, "typo": true} {
		var r report.Report
		if show.Diagnose(once(t, w, mt.Run{Source: "db", To: targets}), &r); r.Reaches(report.Error) != fails || !r.Reaches(report.Note) {
			t.Errorf("%s: %v", targets, r.Diagnostics())
		}
	}
}
